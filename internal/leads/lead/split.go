package lead

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"letsrealty.io/api/internal/leads/match"
	"letsrealty.io/api/internal/platform/ids"
)

// MaxSplitActivities is the most activities that one split can name. Each takes two actions of its transaction.
const MaxSplitActivities = 25

// A Split has either ActivityIDs or LeadID. Name, Phones and Emails replace what the activities say.
type Split struct {
	ActivityIDs    []string
	LeadID         string
	Name           *string
	Phones, Emails *[]string
}

// Validate checks what needs no lead.
func (s Split) Validate() error {
	switch {
	case (len(s.ActivityIDs) == 0) == (s.LeadID == ""):
		return invalidField("activity_ids", errors.New("or lead_id is required, but not both"))
	case len(s.ActivityIDs) > MaxSplitActivities:
		return invalidField("activity_ids", fmt.Errorf("must have at most %d entries", MaxSplitActivities))
	}
	return nil
}

// A SplitPlan has shared out a lead's history. Sharing out its contacts needs to know who else has them.
type SplitPlan struct {
	SplitResult
	before  Lead
	history History
	// wanted are the contacts of the lead that leaves, in order.
	wanted []wantedContact
}

// A SplitResult is both sides of a split.
type SplitResult struct {
	Rest, Lead Lead
	// Activities are those of Lead, oldest first, each with the id under which it was stored.
	Activities []ActivitySummary
	// Changed are the absorbed leads, of either side, to store again.
	Changed []Absorbed
}

// PlanSplit divides the history of a lead. A new lead gets blank's id and date. It reads phones in the country, and fails
// with an *InvalidError.
func (h History) PlanSplit(l Lead, s Split, blank Lead, country string) (SplitPlan, error) {
	p := SplitPlan{before: l, SplitResult: SplitResult{Rest: l, Lead: blank}}
	var staying History
	var held []HeldContact
	var err error
	if s.LeadID != "" {
		staying, held, err = p.undoMerge(h, s.LeadID)
	} else {
		staying, err = p.moveActivities(h, s.ActivityIDs)
	}
	if err != nil {
		return SplitPlan{}, err
	}
	slices.SortFunc(p.Activities, func(a, b ActivitySummary) int { return cmp.Compare(a.ID, b.ID) })
	p.Lead.Source = l.Source
	var given values
	var changed []Absorbed
	p.Lead, given, changed = p.history.settle(p.Lead)
	p.Rest, _, p.Changed = staying.settle(p.Rest)
	p.Changed = append(p.Changed, changed...)
	p.Rest.forget(given.Names())

	stated, _, err := Correction{Name: s.Name, Phones: s.Phones, Emails: s.Emails}.applyTo(p.Lead, country)
	p.Lead.Name, p.Lead.KnownAs = stated.Name, stated.KnownAs
	p.wanted = wantedContacts(given, held, stated, s)
	return p, err
}

func (p *SplitPlan) moveActivities(h History, activityIDs []string) (staying History, err error) {
	staying.Absorbed = h.Absorbed
	for _, a := range h.Activities {
		if !slices.Contains(activityIDs, a.ID) {
			staying.Activities = append(staying.Activities, a)
			continue
		}
		p.Activities = append(p.Activities, a)
		// On the new lead it is among the first, and all its contacts count.
		a.LeadID, a.revision, a.leftOut = p.Lead.ID, 0, nil
		p.history.Activities = append(p.history.Activities, a)
	}
	var f faults
	for i, id := range activityIDs {
		if !slices.ContainsFunc(p.Activities, func(a ActivitySummary) bool { return a.ID == id }) {
			f.check(fmt.Sprintf("activity_ids[%d]", i), errors.New("is not an activity of this lead"))
		}
	}
	if len(f) == 0 && len(staying.Activities) == 0 {
		f.check("activity_ids", errors.New("must leave the lead at least one activity"))
	}
	if len(f) > 0 {
		return History{}, &InvalidError{Faults: f}
	}
	return staying, nil
}

// undoMerge takes out an absorbed lead, with those that it had absorbed itself.
func (p *SplitPlan) undoMerge(h History, id string) (staying History, held []HeldContact, err error) {
	if !slices.Contains(p.before.Merged, id) {
		return History{}, nil, invalidField("lead_id", errors.New("must be one of this lead's merged_ids"))
	}
	leaving := h.within(p.before.ID, id)
	p.Rest.Merged = nil
	for _, a := range h.Absorbed {
		switch {
		case a.ID == id:
			// It goes on from its last revision, so that no request or ETag from before the merge holds for it.
			p.Lead, held = Lead{
				ID:          id,
				CreatedAt:   ids.Lead.TimeOf(id),
				Revision:    a.Revision,
				Corrections: a.Corrections,
			}, a.Contacts
		case slices.Contains(leaving, a.ID):
			p.Lead.Merged, p.history.Absorbed = append(p.Lead.Merged, a.ID), append(p.history.Absorbed, a)
		default:
			p.Rest.Merged, staying.Absorbed = append(p.Rest.Merged, a.ID), append(staying.Absorbed, a)
		}
	}
	for _, a := range h.Activities {
		if slices.Contains(leaving, a.LeadID) {
			p.Activities = append(p.Activities, a)
		} else {
			staying.Activities = append(staying.Activities, a)
		}
	}
	p.history.Activities = p.Activities
	return staying, held, nil
}

// forget drops the names of the person who leaves, unless they agree with the lead's own. Some of that person's
// activities can stay, such as those sent during a wrong merge, and must not draw their next events back.
func (l *Lead) forget(theirs []string) {
	l.setNames(slices.DeleteFunc(slices.Clone(l.Names()), func(name string) bool {
		return match.CompareAll([]string{name}, theirs) == match.Agree && match.Compare(name, l.Name) == match.Differ
	}))
}
