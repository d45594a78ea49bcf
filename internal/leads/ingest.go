package leads

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"letsrealty.io/api/internal/leads/contact"
	"letsrealty.io/api/internal/platform/ids"
)

// Ingested is the result of an event.
type Ingested struct {
	Lead     Lead
	Activity Activity
	Created  bool
	// PossibleDuplicates are the ids of the other leads that have one of the event's contacts.
	PossibleDuplicates []string
	// Ignored are the contacts that no lead has, and that the lead could not take.
	Ignored []FieldError
}

// Ingest records an event as an activity of its person's lead, which it creates or fills in as needed. Set verifyCopies
// when the writes of an earlier call for the same event were cancelled: it then makes one more read.
func (b Book) Ingest(ctx context.Context, event ValidEvent, verifyCopies bool) (Ingested, Writes, error) {
	var contacts []contact.Contact
	for _, c := range event.contacts {
		// Matching on 0000 0000 would make one lead of everyone who has no phone.
		if !c.Placeholder {
			contacts = append(contacts, c.Contact)
		}
	}
	candidates, err := b.owners(ctx, contacts, verifyCopies)
	if err != nil {
		return Ingested{}, nil, err
	}
	t := b.begin()
	source, name := strings.TrimSpace(event.Source), strings.TrimSpace(event.Person.Name)
	before := Lead{ID: b.ids.New(ids.Lead, t.at), Source: source, CreatedAt: t.at}
	if i := slices.IndexFunc(candidates, func(l Lead) bool { return !isSomeoneElse(l, name, contacts) }); i >= 0 {
		before = candidates[i]
	}
	result := Ingested{Lead: before, Created: before.Revision == 0}
	lead := &result.Lead
	lead.Name = cmp.Or(lead.Name, name)
	result.Ignored = addFreeContacts(lead, event.contacts, candidates)
	if len(candidates) == 0 && len(lead.contactKeys()) == 0 {
		return Ingested{}, nil, &InvalidError{Faults: result.Ignored}
	}
	for _, other := range candidates {
		if other.ID != lead.ID {
			result.PossibleDuplicates = append(result.PossibleDuplicates, other.ID)
		}
	}

	result.Activity = event.activity(b.ids.New(ids.Activity, t.at), lead.ID, t.at)
	added := changeItem{Type: ActivityCreated, LeadID: lead.ID, ActivityID: result.Activity.ID}
	switch {
	case result.Created:
		lead.lastChange = t.announce("", changeItem{Type: LeadCreated, LeadID: lead.ID}, added)
		t.save(before, lead, nil)
	case !lead.sameValues(before) || before.rewritten:
		lead.lastChange = t.announce(before.lastChange, changeItem{Type: LeadUpdated, LeadID: lead.ID}, added)
		t.save(before, lead, before.contactKeys())
	default:
		t.announce(before.lastChange, added)
		t.check(lead.ID, unchanged(before))
	}
	t.addActivity(result.Activity)
	return result, t.writes, t.err
}

// addFreeContacts gives the lead the contacts that none of the owners has, and returns those that it cannot take.
func addFreeContacts(lead *Lead, contacts []sentContact, owners []Lead) (ignored faults) {
	for _, c := range contacts {
		switch {
		case slices.ContainsFunc(owners, func(owner Lead) bool { return owner.has(c.Contact) }):
		case c.unusable != nil:
			ignored.check(c.field, c.unusable)
		case !lead.add(c.Contact):
			ignored.check(c.field, fmt.Errorf("does not fit: the lead already has %d %ss", MaxContacts, c.Kind))
		}
	}
	return ignored
}

func (e ValidEvent) activity(id, leadID string, now time.Time) Activity {
	activity := Activity{
		ID: id, LeadID: leadID, Type: e.Type, Source: strings.TrimSpace(e.Source),
		Person: &e.Person, Message: e.Message, OccurredAt: *cmp.Or(e.occurred, &now), CreatedAt: now,
	}
	if len(e.Metadata) > 0 {
		activity.Metadata = e.Metadata
	}
	return activity
}

// AddNote adds a note to a lead, or returns ErrNotFound.
func (b Book) AddNote(ctx context.Context, leadID, text string) (Activity, Writes, error) {
	lead, err := b.Get(ctx, leadID)
	if err != nil {
		return Activity{}, nil, err
	}
	t := b.begin()
	note := Activity{
		ID: b.ids.New(ids.Activity, t.at), LeadID: lead.ID, Type: TypeNote, Text: text, OccurredAt: t.at, CreatedAt: t.at,
	}
	t.announce(lead.lastChange, changeItem{Type: ActivityCreated, LeadID: lead.ID, ActivityID: note.ID})
	t.check(lead.ID, present)
	t.addActivity(note)
	return note, t.writes, t.err
}
