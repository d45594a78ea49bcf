package lead

import "slices"

// Retract returns the lead without what only one activity gave, or nil if that was its last. It also returns the absorbed
// leads to store again. It fails with ErrNoActivity.
func (h History) Retract(l Lead, activityID string, isErased bool) (after *Lead, changed []Absorbed, err error) {
	rest := History{Absorbed: h.Absorbed}
	rest.Activities = slices.DeleteFunc(
		slices.Clone(h.Activities),
		func(a ActivitySummary) bool { return a.ID == activityID },
	)
	switch len(rest.Activities) {
	case len(h.Activities):
		return nil, nil, ErrNoActivity
	case 0:
		return nil, nil, nil
	}
	settled, given, changed := rest.settle(l)
	settled.Source = given.Source
	if !rest.hasEvents() && !isErased {
		settled, _ = rest.Explain(l)
	}
	return &settled, changed, nil
}
