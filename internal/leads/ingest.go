package leads

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"letsrealty.io/api/internal/leads/match"
	"letsrealty.io/api/internal/platform/ids"
)

// Ingested is the result of an event.
type Ingested struct {
	Lead     Lead
	Activity Activity
	Created  bool
	// PossibleDuplicates are the ids of the other leads that have one of the event's contacts.
	PossibleDuplicates []string
	// Ignored are the contacts that the lead could not take.
	Ignored []FieldError
}

// Ingest records an event as an activity of its person's lead, which it creates or fills in as needed. Set verifyCopies
// when the writes of an earlier call for the same event were cancelled: it then makes one more read.
func (b Agency) Ingest(ctx context.Context, event ValidEvent, verifyCopies bool) (Ingested, Writes, error) {
	known, err := b.lookUp(ctx, identifying(event.contacts), verifyCopies)
	if err != nil {
		return Ingested{}, nil, err
	}
	t := b.begin()
	blank := Lead{ID: b.ids.New(ids.Lead, t.at), Source: strings.TrimSpace(event.Source), CreatedAt: t.at}
	before, result := event.decide(known, blank)
	if len(known.leads) == 0 && !result.Lead.hasContacts() {
		return Ingested{}, nil, &InvalidError{Faults: result.Ignored}
	}
	result.Activity = event.activity(b.ids.New(ids.Activity, t.at), result.Lead.ID, t.at)
	t.record(known, before, &result)
	return result, t.writes, t.err
}

// decide chooses the event's lead among those that are known, or takes the blank one, and adds what the event says.
func (e ValidEvent) decide(known contactIndex, blank Lead) (before Lead, result Ingested) {
	sent := match.Event{Name: strings.TrimSpace(e.Person.Name), Contacts: identifying(e.contacts)}
	holders := known.holders(sent.Contacts...)
	candidates := make([]match.Candidate, len(holders))
	for i, lead := range holders {
		candidates[i] = match.Candidate{Names: lead.names(), Owned: lead.owned(), Shared: lead.Shared}
	}
	before = blank
	if i, found := match.Choose(sent, candidates); found {
		before = holders[i]
	}
	result = Ingested{Lead: before, Created: before.ID == blank.ID}
	result.Lead.learn(sent.Name)
	for _, c := range e.contacts {
		switch {
		case c.unusable == nil:
			(*faults)(&result.Ignored).check(c.field, known.give(&result.Lead, c.Contact))
		case !result.Lead.has(c.Contact):
			(*faults)(&result.Ignored).check(c.field, c.unusable)
		}
	}
	for _, other := range holders {
		if other.ID != before.ID {
			result.PossibleDuplicates = append(result.PossibleDuplicates, other.ID)
		}
	}
	return before, result
}

// record writes the activity, and the lead if it has changed.
func (t *transaction) record(known contactIndex, before Lead, result *Ingested) {
	lead := &result.Lead
	changes := []changeItem{{Type: ActivityCreated, LeadID: lead.ID, ActivityID: result.Activity.ID}}
	switch {
	case result.Created:
		changes = slices.Insert(changes, 0, changeItem{Type: LeadCreated, LeadID: lead.ID})
	case !lead.sameValues(before) || before.rewritten:
		changes = slices.Insert(changes, 0, changeItem{Type: LeadUpdated, LeadID: lead.ID})
	}
	lastChange := t.announce(before.lastChange, changes...)
	if len(changes) > 1 || !slices.Equal(lead.knownAs, before.knownAs) {
		lead.lastChange = lastChange
		t.apply(known, edit{before: before, after: lead})
	} else {
		t.check(lead.ID, unchanged(before))
	}
	t.addActivity(result.Activity)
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
func (b Agency) AddNote(ctx context.Context, leadID, text string) (Activity, Writes, error) {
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
