package table

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"letsrealty.io/api/internal/leads/internal/item"
	"letsrealty.io/api/internal/leads/internal/partition"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/each"
	"letsrealty.io/api/internal/platform/ids"
)

// The response to a request with an Idempotency-Key is stored in another table, under a hash. To empty the responses
// that show a person, this table has to remember them:
//
//   - An activity has the record of the response that made it.
//   - Every other response that shows a lead is in that lead's list, with the revision that it shows.
//   - When a split takes a person out of a lead, the new lead's list gets spans: the revisions of the other lead that
//     showed the person. A retraction adds spans too, if the values that the activity brought stay on the lead.

// responseListWrites adds to the leads' lists whatever the change would otherwise make unreachable.
func (a Agency) responseListWrites(c lead.Change) (writes partition.Writes) {
	lists := map[string][]item.ResponseEntry{}
	add := func(leadID string, entry item.ResponseEntry) { lists[leadID] = append(lists[leadID], entry) }

	if c.Record != "" && c.Result.ID != "" && c.AddedActivity() == nil {
		add(c.Result.ID, item.ResponseEntry{
			Revision: c.Result.Revision,
			Record:   c.Record,
			RanAt:    c.At.Unix(),
			Shows:    cmp.Or(c.RepeatedID, c.Result.ID),
		})
	}
	var movedIDs []string
	for _, e := range c.Activities {
		if e.Before == nil || e.After == nil {
			continue
		}
		movedIDs = append(movedIDs, e.Before.ID)
		// The activity's response shows the lead that the activity leaves.
		if e.Before.Record != "" {
			add(e.Before.LeadID, responseOf(*e.Before))
		}
	}
	for i, span := range c.Inherited.Spans {
		entry := item.ResponseEntry{Revision: c.Inherited.Revision, LeadID: span.LeadID, From: span.From, To: span.To}
		if i == 0 {
			entry.Moved = movedIDs
		}
		add(c.Inherited.LeadID, entry)
	}
	for _, leadID := range slices.Sorted(maps.Keys(lists)) {
		key, list := item.NewResponseList(lists[leadID], c.At)
		writes = append(writes, a.responseList(leadID).Put(key, list, partition.Always))
	}
	return writes
}

func (a Agency) responseList(leadID string) partition.Partition {
	return a.Items.In(item.ResponseListPartition(leadID))
}

// wholeList is the range of all the items of a list of responses.
var wholeList = partition.Under("k")

func responseOf(activity lead.Activity) item.ResponseEntry {
	return item.ResponseEntry{
		Revision: activity.Revision,
		Record:   activity.Record,
		RanAt:    activity.CreatedAt.Unix(),
		Shows:    activity.ID,
	}
}

// allRevisions returns the span of a lead id's whole life.
func allRevisions(leadID string) lead.Span { return lead.Span{LeadID: leadID, To: math.MaxInt} }

// A listing is what the lists of responses say about some spans.
type listing struct {
	responses []item.ResponseEntry
	// inherited are the further spans that the lists lead to. Their responses are included.
	inherited []lead.Span
	// movedIDs are the activities that a split brought to the lead of the first span.
	movedIDs []string
}

// readLists reads the entries of the spans, and of the spans that those entries name in turn.
func (a Agency) readLists(ctx context.Context, spans ...lead.Span) (found listing, err error) {
	queue := slices.Clone(spans)
	for i := 0; i < len(queue); i++ {
		span := queue[i]
		for list, err := range partition.Walk[item.ResponseList](ctx, a.responseList(span.LeadID), wholeList) {
			if err != nil {
				return listing{}, err
			}
			for _, entry := range list.Entries {
				if !span.Includes(entry.Revision) {
					continue
				}
				if i == 0 {
					found.movedIDs = append(found.movedIDs, entry.Moved...)
				}
				next := lead.Span{LeadID: entry.LeadID, From: entry.From, To: entry.To}
				if entry.Record != "" {
					found.responses = append(found.responses, entry)
				} else if !slices.Contains(queue, next) {
					queue = append(queue, next)
				}
			}
		}
	}
	found.inherited = queue[len(spans):]
	return found, nil
}

// recentActivities returns the activities in the spans whose responses may still be stored.
func (a Agency) recentActivities(ctx context.Context, spans []lead.Span) (found []item.Activity, err error) {
	oldestID := ids.Activity.FirstAt(a.Now().Add(-item.ResponseListLifetime))
	for _, span := range spans {
		keys := activitiesUnder(span.LeadID)
		keys.Low = item.ActivityKey(span.LeadID, oldestID)
		for activity, err := range partition.Walk[item.Activity](ctx, a.Items, keys) {
			if err != nil {
				return nil, err
			}
			if span.Includes(activity.Revision) {
				found = append(found, activity)
			}
		}
	}
	return found, nil
}

// responsesOf returns the responses of the activities that have one, unless they are long gone.
func (a Agency) responsesOf(activities []item.Activity) (responses []item.ResponseEntry) {
	for _, activity := range activities {
		if activity.Record != "" && a.Now().Sub(activity.CreatedAt) <= item.ResponseListLifetime {
			responses = append(responses, responseOf(activity.Value(activity.LeadID)))
		}
	}
	return responses
}

// listedResponses returns the responses that the lists of some lead ids lead to. It leaves out the responses of those
// ids' own activities.
func (a Agency) listedResponses(ctx context.Context, leadIDs ...string) ([]item.ResponseEntry, error) {
	listed, err := a.readLists(ctx, each.Map(leadIDs, allRevisions)...)
	if err != nil {
		return nil, err
	}
	activities, err := a.recentActivities(ctx, listed.inherited)
	return slices.Concat(listed.responses, a.responsesOf(activities)), err
}

// forgetAll empties the responses. Each takes a call, and one lead can have thousands.
func (a Agency) forgetAll(ctx context.Context, entries []item.ResponseEntry) error {
	type response struct {
		record string
		ranAt  int64
	}
	var unique []response
	isListed := map[response]bool{}
	for _, entry := range entries {
		r := response{record: entry.Record, ranAt: entry.RanAt}
		if !isListed[r] {
			isListed[r] = true
			unique = append(unique, r)
		}
	}
	return inParallel(ctx, unique, func(ctx context.Context, r response) error {
		return a.forget(ctx, r.record, time.Unix(r.ranAt, 0))
	})
}

// MovedActivities lists the activities that a split brought to a lead in the last 37 days, and the lead ids under which
// they may have been stored before.
func (a Agency) MovedActivities(ctx context.Context, leadID string) (activityIDs, formerLeadIDs []string, err error) {
	listed, err := a.readLists(ctx, allRevisions(leadID))
	for _, span := range listed.inherited {
		formerLeadIDs = append(formerLeadIDs, span.LeadID)
	}
	return listed.movedIDs, formerLeadIDs, err
}
