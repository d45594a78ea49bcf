package lead

import (
	"cmp"
	"slices"
	"strings"

	"letsrealty.io/api/internal/leads/contact"
	"letsrealty.io/api/internal/leads/match"
	"letsrealty.io/api/internal/platform/each"
)

// Ingested is the result of ingesting an event.
type Ingested struct {
	Lead     Lead
	Activity Activity
	// Created is set if the event made a new lead.
	Created bool
	// Repeated is set if the event's external id was already in use. Activity is then the stored activity.
	Repeated bool
	// PossibleDuplicates are the ids of the other leads that have one of the event's contacts.
	PossibleDuplicates []string
	// Ignored are the contacts that the lead could not take, each with the reason.
	Ignored []FieldError
}

// Contacts lists the contacts to look up before calling [ValidEvent.Join].
func (e ValidEvent) Contacts() []contact.Contact { return identifying(e.contacts) }

// Unusable returns the fault of each contact, if none of the event's contacts is valid. Join accepts such an event only
// if a stored lead already has one of those contacts.
func (e ValidEvent) Unusable() []FieldError {
	var f faults
	for _, c := range e.contacts {
		if c.unusable == nil {
			return nil
		}
		f.check(c.field, c.unusable)
	}
	return f
}

// Join decides which of the known leads the event belongs to, or that it makes a new lead. The lead gains the event as
// an activity, and any values that it lacks. Join fails with an *[InvalidError].
func (e ValidEvent) Join(r Request, known ContactIndex) (Ingested, Change, error) {
	sent := match.Event{Name: strings.TrimSpace(e.Person.Name), Contacts: e.Contacts()}
	withContact := known.LeadsWith(sent.Contacts...)
	candidates := each.Map(withContact, func(l Lead) match.Candidate {
		return match.Candidate{Names: l.Names(), Owned: l.Owned(), Shared: l.Shared}
	})
	before := Lead{ID: r.NewLeadID, Source: e.Source, CreatedAt: r.At}
	chosen, isKnown := match.Choose(sent, candidates)
	if isKnown {
		before = withContact[chosen]
	}

	after := before
	after.learn(sent.Name)
	after.Source = cmp.Or(after.Source, e.Source)
	var ignored faults
	for _, c := range e.contacts {
		switch {
		case c.unusable == nil:
			ignored.check(c.field, known.give(&after, c.Contact))
		case !after.has(c.Contact):
			ignored.check(c.field, c.unusable)
		}
	}
	if len(known) == 0 && !after.hasContacts() {
		return Ingested{}, Change{}, &InvalidError{Faults: ignored}
	}

	activity := Activity{
		Type:       e.Type,
		Source:     e.Source,
		Person:     &e.Person,
		Message:    e.Message,
		OccurredAt: *cmp.Or(e.occurred, &r.At),
		ExternalID: e.ExternalID,
		ImportID:   e.ImportID,
		LeftOut:    each.Map(ignored, func(f FieldError) string { return f.Field }),
	}
	if len(e.Metadata) > 0 {
		activity.Metadata = e.Metadata
	}
	change := r.addActivity(before, after, activity)
	result := Ingested{Lead: change.Result, Activity: *change.AddedActivity(), Created: !isKnown, Ignored: ignored}
	for _, other := range withContact {
		if other.ID != before.ID {
			result.PossibleDuplicates = append(result.PossibleDuplicates, other.ID)
		}
	}
	return result, change, nil
}

// AddNote decides that the lead gains a note. [Change.AddedActivity] returns the note.
func (l Lead) AddNote(r Request, text string) Change {
	return r.addActivity(l, l, Activity{Type: TypeNote, Text: text, OccurredAt: r.At})
}

// addActivity returns the change that adds an activity to a lead. after has the values that the activity gives. A lead
// that gains no value keeps its revision, which saves rewriting it and its copies.
func (r Request) addActivity(before, after Lead, a Activity) Change {
	a.ID = r.NewActivityID
	a.LeadID = before.ID
	a.Revision = before.Revision
	a.CreatedAt = r.At
	a.KeyID = r.KeyID
	a.Record = r.Record
	a.IDOnlyRecord = r.IDOnlyRecord
	after.see(a.OccurredAt)

	var feed []FeedEntry
	switch {
	case before.Revision == 0:
		feed = append(feed, FeedEntry{Type: LeadCreated, LeadID: before.ID, ImportID: a.ImportID})
	case !after.SameValues(before):
		feed = append(feed, FeedEntry{Type: LeadUpdated, LeadID: before.ID, ImportID: a.ImportID})
	}
	edit := Keep(before)
	if len(feed) > 0 || !slices.Equal(after.KnownAs, before.KnownAs) {
		edit = r.Revise(before, after)
		edit.After.LastActivity = a.ID
	}
	return Change{
		Request:    r,
		Leads:      []Edit{edit},
		Activities: []ActivityEdit{{After: &a}},
		Feed:       append(feed, a.feedEntry(ActivityCreated)),
		Result:     *edit.After,
	}
}
