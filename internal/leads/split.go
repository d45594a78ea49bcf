package leads

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"letsrealty.io/api/internal/platform/ids"
)

const (
	// MaxSplitActivities is the most activities that one split can name. Each takes two actions of its transaction.
	MaxSplitActivities = 25
	// MaxRestoredActivities is the most activities of a lead whose merge can be undone. One item of the feed lists them.
	MaxRestoredActivities = 1000
)

// A Split has either ActivityIDs or LeadID. Name, Phones and Emails replace what the activities say.
type Split struct {
	ActivityIDs    []string
	LeadID         string
	Name           *string
	Phones, Emails *[]string
}

// A splitResult is the lead that is split off, still without a name or contacts, and its activities, oldest first.
type splitResult struct {
	lead       Lead
	activities []activityItem
}

// Split takes activities, or a lead that was merged, out of the lead id, and returns the lead that they make. It
// reads phones in the country, and fails with ErrNotFound, ErrStale, ErrTooLargeToSplit, an *InvalidError or a
// *ContactTakenError.
func (b Agency) Split(ctx context.Context, id string, s Split, country string, ok Precondition) (Lead, Writes, error) {
	if err := s.validate(); err != nil {
		return Lead{}, nil, err
	}
	before, err := b.Get(ctx, id)
	if err != nil {
		return Lead{}, nil, err
	}
	if !ok(before) {
		return Lead{}, nil, ErrStale
	}
	t, rest := b.begin(), before
	var leaving splitResult
	if s.LeadID != "" {
		leaving, err = t.unmerge(ctx, &rest, s.LeadID)
	} else {
		leaving, err = t.moveActivities(ctx, before, s.ActivityIDs)
	}
	if err != nil {
		return Lead{}, nil, err
	}
	known, err := b.divide(ctx, &rest, &leaving, s, country)
	if err != nil {
		return Lead{}, nil, err
	}

	lead := &leaving.lead
	changes := []changeItem{{Type: LeadUpdated, LeadID: rest.ID}, {Type: LeadCreated, LeadID: lead.ID, SplitFrom: rest.ID}}
	for _, a := range leaving.activities {
		changes = append(changes, changeItem{Type: ActivityCreated, LeadID: a.LeadID, ActivityID: a.ID, MovedTo: lead.ID})
	}
	lead.lastChange = t.announce(before.lastChange, changes...)
	rest.lastChange, rest.UpdatedAt = lead.lastChange, slices.MaxFunc([]time.Time{t.at, rest.UpdatedAt}, time.Time.Compare)
	t.apply(known, edit{before: before, after: &rest}, edit{after: lead})
	// One action is the response's.
	if len(t.writes) >= maxActions {
		return Lead{}, nil, ErrTooLargeToSplit
	}
	return *lead, t.writes, t.err
}

func (s Split) validate() error {
	switch {
	case (len(s.ActivityIDs) == 0) == (s.LeadID == ""):
		return invalidField("activity_ids", errors.New("or lead_id is required, but not both"))
	case len(s.ActivityIDs) > MaxSplitActivities:
		return invalidField("activity_ids", fmt.Errorf("must have at most %d entries", MaxSplitActivities))
	}
	return nil
}

func invalidField(field string, err error) error {
	return &InvalidError{Faults: []FieldError{{Field: field, Message: err.Error()}}}
}

// moveActivities moves activities of a lead to a new one.
func (t *transaction) moveActivities(ctx context.Context, from Lead, activityIDs []string) (splitResult, error) {
	keysOf := func(activityID string) []string {
		if !ids.Activity.Valid(activityID) {
			return nil
		}
		return mapped(from.ids(), func(leadID string) string { return activityPrefix(leadID) + activityID })
	}
	found, err := readItems[activityItem](ctx, t.Agency, slices.Concat(mapped(activityIDs, keysOf)...))
	if err != nil {
		return splitResult{}, err
	}
	d := splitResult{lead: Lead{ID: t.ids.New(ids.Lead, t.at), CreatedAt: t.at}}
	var f faults
	for i, activityID := range activityIDs {
		keys := slices.DeleteFunc(keysOf(activityID), func(key string) bool { return found[key].ID == "" })
		switch {
		case len(keys) == 0:
			f.check(fmt.Sprintf("activity_ids[%d]", i), errors.New("is not an activity of this lead"))
		case !slices.Contains(activityIDs[:i], activityID):
			item := found[keys[0]]
			item.LeadID = d.lead.ID
			t.delete(keys[0], present)
			t.put(activityPrefix(d.lead.ID)+item.ID, item, absent)
			d.activities = append(d.activities, item)
		}
	}
	if len(f) > 0 {
		return splitResult{}, &InvalidError{Faults: f}
	}
	d.finish(from)
	return d, nil
}

// unmerge takes an absorbed lead out of the survivor, with those that it had absorbed itself. Their activities are
// still under their own ids, so none moves.
func (t *transaction) unmerge(ctx context.Context, survivor *Lead, id string) (splitResult, error) {
	position := slices.Index(survivor.Merged, id)
	if position < 0 {
		return splitResult{}, invalidField("lead_id", errors.New("must be one of this lead's merged_ids"))
	}
	// A lead's own absorbed ids follow it in the list.
	later := survivor.Merged[position+1:]
	formers, err := readItems[formerItem](ctx, t.Agency, mapped(survivor.Merged[position:], formerKey))
	if err != nil {
		return splitResult{}, err
	}
	// No request that read the lead before its merge may take the restored one for it, nor any ETag. Where the last
	// revision was not kept, the clock has counted further.
	revision := cmp.Or(formers[formerKey(id)].Revision, int(t.at.Unix())) + 1
	d := splitResult{lead: Lead{ID: id, CreatedAt: ids.Lead.TimeOf(id), Revision: revision}}
	delete(formers, formerKey(id))
	if err := t.findAbsorbers(ctx, formers); err != nil {
		return splitResult{}, err
	}
	for _, other := range later {
		if slices.Contains(d.lead.ids(), formers[formerKey(other)].AbsorbedBy) {
			d.lead.Merged = append(d.lead.Merged, other)
		}
	}
	survivor.Merged = slices.DeleteFunc(slices.Clone(survivor.Merged), func(other string) bool {
		return slices.Contains(d.lead.ids(), other)
	})
	t.delete(formerKey(id), always)
	t.redirect(d.lead.Merged, id, formers)

	for item, err := range t.activityItems(ctx, d.lead) {
		if err != nil {
			return splitResult{}, err
		}
		if len(d.activities) == MaxRestoredActivities {
			return splitResult{}, ErrTooLargeToSplit
		}
		item.Message, item.Text, item.Metadata = "", "", nil
		d.activities = append(d.activities, item)
	}
	d.finish(*survivor)
	return d, nil
}

// finish puts the activities in order, and gives the lead the source of its first event.
func (d *splitResult) finish(from Lead) {
	slices.SortFunc(d.activities, func(a, b activityItem) int { return strings.Compare(a.ID, b.ID) })
	d.lead.Source = cmp.Or(append(mapped(d.activities, func(a activityItem) string { return a.Source }), from.Source)...)
}

// activityItems yields a lead's activities, id by id.
func (b Agency) activityItems(ctx context.Context, lead Lead) iter.Seq2[activityItem, error] {
	return func(yield func(activityItem, error) bool) {
		for _, id := range lead.ids() {
			for item, err := range walk[activityItem](ctx, b, under(activityPrefix(id)+string(ids.Activity))) {
				if !yield(item, err) || err != nil {
					return
				}
			}
		}
	}
}
