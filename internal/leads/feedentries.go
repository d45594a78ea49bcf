package leads

import (
	"context"
	"fmt"
)

// describe reads the leads and activities of the changes as they are now.
func (b Book) describe(ctx context.Context, numbered []numberedChange) ([]Change, error) {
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
	lookups, err := b.resolve(ctx, leadIDs...)
	if err != nil {
		return nil, err
	}
	// A survivor outlives the lead that it absorbed only if the merge was undone. It also seems to when it was read
	// just before their erasure, and the other just after.
	var outliving []string
	for _, c := range numbered {
		if c.Type == LeadMerged && lookups[c.LeadID].lead == nil && lookups[c.MergedInto].lead != nil {
			outliving = append(outliving, c.MergedInto)
		}
	}
	again, err := b.resolve(ctx, outliving...)
	if err != nil {
		return nil, err
	}
	for _, id := range outliving {
		lookups[id] = again[id]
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
			changes[i].MergedInto = mergeTarget(c.changeItem, lead, lookups[c.MergedInto].lead)
		}
	}
	return changes, nil
}

// mergeTarget is where a copy should move the activities of a merged lead. If the merge has been undone, and that lead
// has absorbed others since, a late reader already has their activities under it. Those must stay with it.
func mergeTarget(c changeItem, absorbed, survivor *Lead) string {
	switch {
	case absorbed == nil && survivor != nil:
		return c.LeadID
	case absorbed != nil && len(absorbed.Merged) > 0 && (survivor == nil || survivor.ID != absorbed.ID):
		return absorbed.ID
	}
	return c.MergedInto
}
