package table

import (
	"cmp"
	"context"
	"slices"

	"letsrealty.io/api/internal/leads/internal/item"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/ids"
)

// forgetRetracted empties the stored responses that show an activity which the change removes, or a value that goes
// with that activity.
func (a Agency) forgetRetracted(ctx context.Context, c lead.Change) error {
	for _, e := range c.Activities {
		if e.After != nil {
			continue
		}
		others, err := a.otherResponsesShowing(ctx, c, e)
		if err != nil {
			return err
		}
		removed := item.FromActivity(*e.Before)
		removed.Record = cmp.Or(removed.Record, removed.IDOnlyRecord)
		own := a.responsesOf([]item.Activity{removed})
		if err := a.forgetAll(ctx, slices.Concat(own, others)); err != nil {
			return err
		}
	}
	return nil
}

// otherResponsesShowing returns the responses to empty for a removed activity, besides the response that made it.
func (a Agency) otherResponsesShowing(
	ctx context.Context,
	c lead.Change,
	removed lead.ActivityEdit,
) ([]item.ResponseEntry, error) {
	if e := c.Leads[0]; e.After == nil {
		return a.listedResponses(ctx, e.Before.IDs()...)
	}
	ofValues, err := a.responsesShowingLead(ctx, c.Withdrawn)
	if err != nil {
		return nil, err
	}
	ofActivity, err := a.responsesShowingActivity(ctx, removed)
	return slices.Concat(ofValues, ofActivity), err
}

// responsesShowingLead returns the responses that show a lead at a revision in the spans.
func (a Agency) responsesShowingLead(ctx context.Context, spans []lead.Span) ([]item.ResponseEntry, error) {
	listed, err := a.readLists(ctx, spans...)
	if err != nil {
		return nil, err
	}
	activities, err := a.recentActivities(ctx, slices.Concat(spans, listed.inherited))
	// The response to a note has only the note.
	events := slices.DeleteFunc(activities, func(a item.Activity) bool { return a.Type == lead.TypeNote })
	return slices.Concat(listed.responses, a.responsesOf(events)), err
}

// responsesShowingActivity returns the listed responses that have an activity in them. Those are the answers to repeats
// of its external id. An activity from before format 4, which has no key id, also has its own response in a list.
func (a Agency) responsesShowingActivity(ctx context.Context, removed lead.ActivityEdit) ([]item.ResponseEntry, error) {
	activity := removed.Before
	if activity.ExternalID == "" && activity.KeyID != "" {
		return nil, nil
	}
	listed, err := a.readLists(ctx, removed.Existed...)
	return thatMayShow(listed.responses, activity.ID), err
}

// thatMayShow keeps the responses that show an activity. An entry of an earlier release does not say what it shows, so
// it is kept unless it is older than the activity.
func thatMayShow(responses []item.ResponseEntry, activityID string) []item.ResponseEntry {
	createdAt := ids.Activity.TimeOf(activityID).Unix()
	return slices.DeleteFunc(responses, func(r item.ResponseEntry) bool {
		if r.Shows == "" {
			return r.RanAt < createdAt-clockSkewSeconds
		}
		return r.Shows != activityID
	})
}

// clockSkewSeconds is more than the clocks of two instances differ by.
const clockSkewSeconds = 2

// ForgetEarlierRetraction empties the responses that a retraction of an earlier release left behind. Those are the
// responses that show the activity, and if the lead is gone, all that show the lead.
func (a Agency) ForgetEarlierRetraction(ctx context.Context, leadID, activityID string) error {
	lookups, err := a.Resolve(ctx, leadID)
	if err != nil {
		return err
	}
	responses, err := a.listedResponses(ctx, leadID)
	if err != nil {
		return err
	}
	if lookups[leadID].Lead != nil {
		responses = thatMayShow(responses, activityID)
	}
	return a.forgetAll(ctx, responses)
}
