package lead

import "slices"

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
	c := Change{
		Request:     r,
		Activities:  []ActivityEdit{{Before: &activity}},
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
	return c, nil
}

func (h History) without(activityID string) History {
	isRetracted := func(a ActivitySummary) bool { return a.ID == activityID }
	return History{Absorbed: h.Absorbed, Activities: slices.DeleteFunc(slices.Clone(h.Activities), isRetracted)}
}
