package leads

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"letsrealty.io/api/internal/platform/dynamo"
)

// loadChanges reads the leads and activities of the changes as they are now.
func (b Agency) loadChanges(ctx context.Context, numbered []numberedChange) ([]Change, error) {
	var leadIDs, activityKeys []string
	for _, c := range numbered {
		leadIDs = append(leadIDs, c.LeadID, c.MergedInto)
		if c.ActivityID != "" {
			activityKeys = append(activityKeys, activityPrefix(c.LeadID)+c.ActivityID)
		}
	}
	// An erasure deletes the lead before its activities. Read in the opposite order, an activity that it has swept never
	// seems to belong to a living lead, which would leave the activity in a copy for good.
	activities, err := readItems[activityItem](ctx, b, activityKeys)
	if err != nil {
		return nil, err
	}
	lookups, err := b.resolveTogether(ctx, leadIDs)
	if err != nil {
		return nil, err
	}
	changes := make([]Change, len(numbered))
	for i, c := range numbered {
		lead := lookups[c.LeadID].lead
		changes[i] = Change{
			ID: fmt.Sprintf("chg_%012d", c.number), Type: c.Type, LeadID: c.LeadID, MergedInto: c.MergedInto, At: c.At,
			Lead: lead, before: positionBefore(numbered, i),
		}
		if item, ok := activities[activityPrefix(c.LeadID)+c.ActivityID]; ok && lead != nil {
			changes[i].Activity = new(item.activity(lead.ID))
		}
		if c.MovedTo != "" && lead == nil {
			// A copy has this activity under its former lead, where the erasure of the new one would miss it.
			changes[i].Activity = &Activity{
				ID:         c.ActivityID,
				LeadID:     c.MovedTo,
				Type:       "other",
				OccurredAt: c.At,
				CreatedAt:  c.At,
			}
		}
		if c.Type == LeadMerged {
			changes[i].MergedInto = mergeTarget(c.changeItem, lookups[c.LeadID], lookups[c.MergedInto])
		}
	}
	return changes, nil
}

// resolveTogether is resolve for lookups that must not contradict each other, as those from either side of a merge, a
// split or an erasure can. It accepts a contradiction that lasts, so that damaged data does not stop the feed.
func (b Agency) resolveTogether(ctx context.Context, leadIDs []string) (lookups map[string]lookup, err error) {
	err = dynamo.UntilDone(ctx, func() (done bool, err error) {
		earlier := lookups
		lookups, err = b.resolve(ctx, leadIDs...)
		return agree(leadIDs, lookups) || maps.EqualFunc(earlier, lookups, lookup.hasSameLead), err
	})
	return lookups, err
}

// agree tells whether each of the ids that a lead lists as its own was found to belong to it.
func agree(leadIDs []string, lookups map[string]lookup) bool {
	for _, found := range lookups {
		if found.lead == nil {
			continue
		}
		for _, id := range found.lead.ids() {
			if !found.hasSameLead(lookups[id]) && slices.Contains(leadIDs, id) {
				return false
			}
		}
	}
	return true
}

func (l lookup) hasSameLead(other lookup) bool {
	if l.lead == nil || other.lead == nil {
		return l.lead == other.lead
	}
	return l.lead.ID == other.lead.ID
}

// mergeTarget is where a copy should move what it has under a merged lead. That is the lead that absorbed it, unless
// the merge has been undone. A late reader may then have activities there that came after the undoing, of leads that it
// absorbed in turn. No later change would bring those back.
func mergeTarget(c changeItem, absorbed, survivor lookup) string {
	switch {
	case absorbed.lead == nil && survivor.lead != nil:
		return c.LeadID // undone and erased: the erasure must find them
	case absorbed.lead == nil || len(absorbed.lead.Merged) == 0:
		return c.MergedInto
	}
	// The second format does not say which lead absorbed an id, but its release cannot undo a merge either.
	if absorbed.lead.ID == c.LeadID || cmp.Or(absorbed.absorbedBy, c.MergedInto) != c.MergedInto {
		return absorbed.lead.ID
	}
	return c.MergedInto
}
