package lead

import (
	"cmp"
	"strings"
	"time"

	"letsrealty.io/api/internal/leads/contact"
	"letsrealty.io/api/internal/leads/match"
	"letsrealty.io/api/internal/platform/each"
)

// Ingested is the result of an event.
type Ingested struct {
	Lead     Lead
	Activity Activity
	Created  bool
	// Repeated tells that the external id had had its effect, and Activity is the stored one.
	Repeated bool
	// PossibleDuplicates are the ids of the other leads that have one of the event's contacts.
	PossibleDuplicates []string
	// Ignored are the contacts that the lead could not take.
	Ignored []FieldError
}

// Contacts lists those whose holders Join needs to know.
func (e ValidEvent) Contacts() []contact.Contact { return identifying(e.contacts) }

// Unusable returns the faults of an event that has only digits which cannot be a number. Join takes such an event only
// if a stored lead has them.
func (e ValidEvent) Unusable() (all []FieldError) {
	for _, c := range e.contacts {
		if c.unusable == nil {
			return nil
		}
		(*faults)(&all).check(c.field, c.unusable)
	}
	return all
}

// Join chooses the event's lead among those that are known, or makes one with the id, and adds what the event says. It
// also returns that lead as it was. It fails with an *InvalidError.
func (e ValidEvent) Join(known ContactIndex, leadID, activityID string, now time.Time) (Lead, Ingested, error) {
	sent := match.Event{Name: strings.TrimSpace(e.Person.Name), Contacts: e.Contacts()}
	holders := known.Holders(sent.Contacts...)
	before := Lead{ID: leadID, Source: e.Source, CreatedAt: now}
	i, found := match.Choose(sent, each.Map(holders, func(l Lead) match.Candidate {
		return match.Candidate{Names: l.Names(), Owned: l.Owned(), Shared: l.Shared}
	}))
	if found {
		before = holders[i]
	}
	after, ignored := before, faults(nil)
	after.learn(sent.Name)
	after.Source = cmp.Or(after.Source, e.Source)
	for _, c := range e.contacts {
		switch {
		case c.unusable == nil:
			ignored.check(c.field, known.give(&after, c.Contact))
		case !after.has(c.Contact):
			ignored.check(c.field, c.unusable)
		}
	}
	if len(known) == 0 && !after.hasContacts() {
		return Lead{}, Ingested{}, &InvalidError{Faults: ignored}
	}
	result := Ingested{Lead: after, Created: !found, Ignored: ignored}
	result.Activity = result.Lead.take(Activity{
		ID: activityID, Type: e.Type, Source: e.Source, Person: &e.Person, Message: e.Message,
		OccurredAt: *cmp.Or(e.occurred, &now), CreatedAt: now, ExternalID: e.ExternalID, ImportID: e.ImportID,
		LeftOut: each.Map(ignored, func(f FieldError) string { return f.Field }),
	})
	if len(e.Metadata) > 0 {
		result.Activity.Metadata = e.Metadata
	}
	for _, other := range holders {
		if other.ID != before.ID {
			result.PossibleDuplicates = append(result.PossibleDuplicates, other.ID)
		}
	}
	return before, result, nil
}

// WithNote returns the lead after a note, and the note.
func (l Lead) WithNote(activityID, text string, now time.Time) (Lead, Activity) {
	note := l.take(Activity{ID: activityID, Type: TypeNote, Text: text, OccurredAt: now, CreatedAt: now})
	return l, note
}

// take makes an activity the lead's.
func (l *Lead) take(a Activity) Activity {
	a.LeadID, a.Revision = l.ID, l.Revision
	l.see(a.OccurredAt)
	return a
}
