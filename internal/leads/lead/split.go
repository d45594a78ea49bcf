package lead

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"letsrealty.io/api/internal/leads/match"
	"letsrealty.io/api/internal/platform/ids"
)

const (
	// MaxSplitActivities is the most activities that one split can name. Each takes up to three actions of the
	// transaction.
	MaxSplitActivities = 25
	// maxReturnedActivities is the most activities that a lead can take back when its merge is undone. The feed lists
	// their ids in one transaction.
	maxReturnedActivities = 100_000
)

// A Split is a request to undo a wrong match or a wrong merge. It has either ActivityIDs or LeadID.
type Split struct {
	// ActivityIDs are the activities that move to a new lead.
	ActivityIDs []string
	// LeadID is the absorbed lead that comes back.
	LeadID string
	// Name, Phones and Emails, if set, replace the values that the history gives the leaving lead.
	Name           *string
	Phones, Emails *[]string
}

// Validate checks what can be checked without the lead. It fails with an *[InvalidError].
func (s Split) Validate() error {
	switch {
	case (len(s.ActivityIDs) == 0) == (s.LeadID == ""):
		return invalidField("activity_ids", errors.New("or lead_id is required, but not both"))
	case len(s.ActivityIDs) > MaxSplitActivities:
		return invalidField("activity_ids", fmt.Errorf("must have at most %d entries", MaxSplitActivities))
	}
	return nil
}

// A SplitPlan is a split that has divided the lead's history but not yet its contacts, because that depends on which
// other leads have them. [SplitPlan.Decide] completes it.
type SplitPlan struct {
	request Request
	// before is the lead as it was. It becomes rest, and leaving is split off.
	before, rest, leaving Lead
	// history is that of the leaving lead.
	history History
	// wanted are the contacts that the leaving lead should have, in order.
	wanted []wantedContact
	// moved are the activities that get the leaving lead's id. Undoing a merge moves none, because the activities are
	// still stored under that id.
	moved []ActivityEdit
	// changed are the absorbed leads, of either side, that lose a value.
	changed []Absorbed
	// shownIn are the revisions at which responses showed the leaving person as part of the other lead.
	shownIn []Span
}

// PlanSplit divides a lead's history between the lead and the lead that leaves it. The activities that the split names
// must be among the history's Wanted. It parses phones in the country, and fails with an *[InvalidError].
func (h History) PlanSplit(r Request, l Lead, s Split, country string) (SplitPlan, error) {
	p := SplitPlan{request: r, before: l, rest: l}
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
	p.leaving.Source = l.Source
	leaving, given, changedLeaving := p.history.settle(p.leaving)
	rest, _, changedRest := staying.settle(p.rest)
	rest.forget(given.Names())

	stated, _, err := Correction{Name: s.Name, Phones: s.Phones, Emails: s.Emails}.applyTo(leaving, country)
	if err != nil {
		return SplitPlan{}, err
	}
	leaving.Name, leaving.KnownAs = stated.Name, stated.KnownAs
	p.rest, p.leaving = rest, leaving
	p.changed = slices.Concat(changedRest, changedLeaving)
	p.wanted = wantedContacts(given, held, stated, s)
	return p, nil
}

// moveActivities gives the activities to a new lead, and returns the history that stays.
func (p *SplitPlan) moveActivities(h History, activityIDs []string) (staying History, err error) {
	var f faults
	for i, id := range activityIDs {
		if _, exists := h.wanted(id); !exists {
			f.check(fmt.Sprintf("activity_ids[%d]", i), errors.New("is not an activity of this lead"))
		}
	}
	if len(f) > 0 {
		return History{}, &InvalidError{Faults: f}
	}
	p.leaving = Lead{ID: p.request.NewLeadID, CreatedAt: p.request.At}
	staying.Absorbed = h.Absorbed
	for _, summary := range h.Activities {
		if !slices.Contains(activityIDs, summary.ID) {
			staying.Activities = append(staying.Activities, summary)
			continue
		}
		activity, _ := h.wanted(summary.ID)
		p.moved = append(p.moved, ActivityEdit{Before: &activity, After: new(activity.movedTo(p.leaving.ID))})
		p.history.Activities = append(p.history.Activities, summary.movedTo(p.leaving.ID))
		p.shownIn = append(p.shownIn, h.shownSince(p.before, activity.LeadID, activity.Revision)...)
	}
	if len(staying.Activities) == 0 {
		return History{}, invalidField("activity_ids", errors.New("must leave the lead at least one activity"))
	}
	// The spans of one id all end together, so the earliest covers the others.
	slices.SortFunc(p.shownIn, func(a, b Span) int { return cmp.Or(cmp.Compare(a.LeadID, b.LeadID), a.From-b.From) })
	p.shownIn = slices.CompactFunc(p.shownIn, func(a, b Span) bool { return a.LeadID == b.LeadID })
	return staying, nil
}

// undoMerge takes out an absorbed lead, with the leads that it had absorbed itself. It returns the history that stays,
// and the contacts that the absorbed lead had.
func (p *SplitPlan) undoMerge(h History, id string) (staying History, held []HeldContact, err error) {
	if !slices.Contains(p.before.Merged, id) {
		return History{}, nil, invalidField("lead_id", errors.New("must be one of this lead's merged_ids"))
	}
	leavingIDs := h.within(p.before.ID, id)
	p.rest.Merged = nil
	for _, a := range h.Absorbed {
		switch {
		case a.ID == id:
			// The lead continues from its last revision, so that no ETag from before the merge matches it.
			p.leaving = Lead{ID: id, CreatedAt: ids.Lead.TimeOf(id), Revision: a.Revision, Corrections: a.Corrections}
			held = a.Contacts
		case slices.Contains(leavingIDs, a.ID):
			p.leaving.Merged = append(p.leaving.Merged, a.ID)
			p.history.Absorbed = append(p.history.Absorbed, a)
		default:
			p.rest.Merged = append(p.rest.Merged, a.ID)
			staying.Absorbed = append(staying.Absorbed, a)
		}
	}
	for _, a := range h.Activities {
		if slices.Contains(leavingIDs, a.LeadID) {
			p.history.Activities = append(p.history.Activities, a)
		} else {
			staying.Activities = append(staying.Activities, a)
		}
	}
	// The first span is the leaving lead's own.
	p.shownIn = h.shownSince(p.before, id, 0)[1:]
	return staying, held, nil
}

// forget drops the names of the person who leaves, unless they agree with the lead's own name. Some of that person's
// activities can stay, such as those sent during a wrong merge. They must not attract the person's next events.
func (l *Lead) forget(leavingNames []string) {
	isOnlyTheirs := func(name string) bool {
		isTheirs := match.CompareAll([]string{name}, leavingNames) == match.Agree
		return isTheirs && match.Compare(name, l.Name) == match.Differ
	}
	l.setNames(slices.DeleteFunc(slices.Clone(l.Names()), isOnlyTheirs))
}

// Decide completes the split. known must cover [SplitPlan.Contacts]. The change's Result is the lead that leaves.
//
// It fails with an *[InvalidError], a *[ContactTakenError] or [ErrTooLargeToSplit].
func (p SplitPlan) Decide(known ContactIndex) (Change, error) {
	if err := p.divideContacts(known); err != nil {
		return Change{}, err
	}
	if len(p.history.Activities) > maxReturnedActivities {
		return Change{}, ErrTooLargeToSplit
	}
	// The values that the request stated, and the contacts that did not fit, become corrections.
	p.leaving, _ = p.history.Explain(p.leaving)
	// Losing activities counts as an update, even if every value stays.
	if p.request.At.After(p.rest.UpdatedAt) {
		p.rest.UpdatedAt = p.request.At
	}
	leaving := p.request.Revise(Lead{}, p.leaving)
	return Change{
		Request:     p.request,
		Leads:       []Edit{p.request.Revise(p.before, p.rest), leaving},
		Activities:  p.moved,
		Absorbed:    p.changed,
		Feed:        p.feed(),
		Result:      *leaving.After,
		Inherited:   Inheritance{LeadID: p.leaving.ID, Revision: p.leaving.Revision, Spans: p.shownIn},
		UsesHistory: true,
	}, nil
}

// feed announces the split with the usual types: the leaving lead and each of its activities are created.
func (p SplitPlan) feed() []FeedEntry {
	var activities []FeedEntry
	for _, a := range p.history.Activities {
		activities = append(activities, FeedEntry{
			Type:       ActivityCreated,
			LeadID:     a.LeadID,
			ActivityID: a.ID,
			ImportID:   a.importID,
			MovedTo:    p.leaving.ID,
		})
	}
	// Neighbours that differ only in their activity are stored together, in a fraction of the space.
	slices.SortFunc(activities, func(a, b FeedEntry) int {
		return cmp.Or(
			cmp.Compare(a.LeadID, b.LeadID),
			cmp.Compare(a.ImportID, b.ImportID),
			cmp.Compare(a.ActivityID, b.ActivityID),
		)
	})
	leads := []FeedEntry{
		{Type: LeadUpdated, LeadID: p.rest.ID},
		{Type: LeadCreated, LeadID: p.leaving.ID, SplitFrom: p.rest.ID},
	}
	return append(leads, activities...)
}
