package lead

import (
	"cmp"
	"slices"

	"letsrealty.io/api/internal/leads/contact"
)

// Retract decides what undoing one activity does to its lead. Whatever only that activity gave leaves the lead, and a
// lead with no activity left is deleted. If only notes are left, the lead keeps its name, source and contacts, so that
// the notes still belong to someone.
//
// The activity must be among the history's Wanted. Retract fails with [ErrNoActivity].
func (h History) Retract(r Request, l Lead, activityID string) (Change, error) {
	return h.retract(r, l, activityID, true)
}

// RetractErased is [History.Retract] for an activity of a person who has been erased. The lead keeps nothing that the
// activity gave, even if only notes are left.
func (h History) RetractErased(r Request, l Lead, activityID string) (Change, error) {
	return h.retract(r, l, activityID, false)
}

func (h History) retract(r Request, l Lead, activityID string, notesKeepValues bool) (Change, error) {
	activity, exists := h.wanted(activityID)
	if !exists {
		return Change{}, ErrNoActivity
	}
	existed := h.shownSince(l, activity.LeadID, activity.Revision)
	c := Change{
		Request:     r,
		Activities:  []ActivityEdit{{Before: &activity, Existed: existed}},
		Feed:        []FeedEntry{activity.feedEntry(ActivityRetracted)},
		UsesHistory: true,
	}
	rest := h.without(activityID)
	if len(rest.Activities) == 0 {
		c.Leads = []Edit{{Before: l}}
		c.Feed = append(c.Feed, FeedEntry{Type: LeadErased, LeadID: l.ID})
		return c, nil
	}

	after, given, changed := rest.settle(l)
	after.Source = given.Source
	if notesKeepValues && !rest.hasEvents() {
		// No activity gives the values any more, so they become corrections.
		after, _ = rest.Explain(l)
	}
	c.Leads = []Edit{r.Revise(l, after)}
	c.Absorbed = changed
	if !after.SameValues(l) {
		c.Feed = append(c.Feed, FeedEntry{Type: LeadUpdated, LeadID: l.ID})
	}

	// Later responses have shown the values that the activity brought to the lead.
	name, contacts := h.firstGivenBy(l, activityID)
	nameLeaves := name != "" && name != after.Name
	contactLeaves := slices.ContainsFunc(contacts, func(c contact.Contact) bool { return !after.has(c) })
	switch {
	case nameLeaves || contactLeaves:
		c.Withdrawn = slices.Clone(existed)
		// The activity's revision is the one before it. A lead's first activities have 0, which nothing comes before.
		if activity.Revision > 0 {
			c.Withdrawn[0].From++
		}
	case name != "" || len(contacts) > 0:
		// The values stay, because something later gave them too. If that is removed in turn, nothing else would
		// remember since when the lead has shown them.
		c.Inherited = Inheritance{LeadID: l.ID, Revision: c.Leads[0].After.Revision, Spans: existed}
	}
	return c, nil
}

// firstGivenBy returns the name and contacts that an activity was the first to give the lead id under which it is
// stored. name is empty if the activity's name has never been the lead's.
func (h History) firstGivenBy(l Lead, activityID string) (name string, contacts []contact.Contact) {
	i := slices.IndexFunc(h.Activities, func(a ActivitySummary) bool { return a.ID == activityID })
	activity := h.Activities[i]
	name = activity.name
	var earlier values
	for _, a := range h.Activities {
		isEarlier := cmp.Or(cmp.Compare(a.revision, activity.revision), cmp.Compare(a.ID, activity.ID)) < 0
		if a.LeadID != activity.LeadID || !isEarlier {
			continue
		}
		earlier.add(a.given()...)
		// A later name only becomes the lead's if a correction has removed the earlier name.
		if a.name == name || (a.name != "" && name != l.Name) {
			name = ""
		}
	}
	return name, slices.DeleteFunc(activity.given(), earlier.gave)
}

func (h History) without(activityID string) History {
	isRetracted := func(a ActivitySummary) bool { return a.ID == activityID }
	return History{Absorbed: h.Absorbed, Activities: slices.DeleteFunc(slices.Clone(h.Activities), isRetracted)}
}
