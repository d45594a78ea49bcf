package feed

import (
	"context"
	"maps"
	"slices"

	"letsrealty.io/api/internal/leads/internal/table"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/dynamo"
)

// Load gives the changes their leads and activities, as those are now.
func (r Reader) Load(ctx context.Context, changes []Change) error {
	var leadIDs, activityKeys []string
	for _, change := range changes {
		c := change.stored
		leadIDs = append(leadIDs, c.LeadID, c.MergedInto)
		if c.ActivityID != "" {
			activityKeys = append(activityKeys, table.ActivityPrefix(c.LeadID)+c.ActivityID)
		}
	}
	// An erasure deletes the lead before its activities. Read in the opposite order, an activity that it has swept never
	// seems to belong to a living lead, which would leave the activity in a copy for good.
	activities, err := table.ReadItems[table.ActivityItem](ctx, r.table, activityKeys)
	if err != nil {
		return err
	}
	lookups, err := r.resolveTogether(ctx, leadIDs)
	if err != nil {
		return err
	}
	for i, change := range changes {
		c, owner := change.stored, lookups[change.LeadID].Lead
		changes[i].Lead = owner
		if item, ok := activities[table.ActivityPrefix(c.LeadID)+c.ActivityID]; ok && owner != nil {
			changes[i].Activity = new(item.Activity(owner.ID))
		}
		if c.MovedTo != "" && owner == nil {
			// A copy has this activity under its former lead, where the erasure of the new one would miss it.
			changes[i].Activity = &lead.Activity{
				ID:         c.ActivityID,
				LeadID:     c.MovedTo,
				Type:       "other",
				OccurredAt: c.At,
				CreatedAt:  c.At,
			}
		}
		if c.Type == LeadMerged {
			changes[i].MergedInto = mergeTarget(c, lookups[c.LeadID], lookups[c.MergedInto])
		}
	}
	return nil
}

// resolveTogether is resolve for lookups that must not contradict each other, as those from either side of a merge, a
// split or an erasure can. It accepts a contradiction that lasts, so that damaged data does not stop the feed.
func (r Reader) resolveTogether(ctx context.Context, leadIDs []string) (lookups map[string]table.Lookup, err error) {
	err = dynamo.UntilDone(ctx, func() (done bool, err error) {
		earlier := lookups
		lookups, err = r.table.Resolve(ctx, leadIDs...)
		return agree(leadIDs, lookups) || maps.EqualFunc(earlier, lookups, hasSameLead), err
	})
	return lookups, err
}

// agree tells whether each of the ids that a lead lists as its own was found to belong to it.
func agree(leadIDs []string, lookups map[string]table.Lookup) bool {
	for _, found := range lookups {
		if found.Lead == nil {
			continue
		}
		for _, id := range found.Lead.IDs() {
			if !hasSameLead(found, lookups[id]) && slices.Contains(leadIDs, id) {
				return false
			}
		}
	}
	return true
}

func hasSameLead(l, other table.Lookup) bool {
	if l.Lead == nil || other.Lead == nil {
		return l.Lead == other.Lead
	}
	return l.Lead.ID == other.Lead.ID
}

// mergeTarget is where a copy should move what it has under a merged lead. That is the lead that absorbed it, unless
// the merge has been undone. A late reader may then have activities there that came after the undoing, of leads that it
// absorbed in turn. No later change would bring those back.
func mergeTarget(c table.ChangeItem, absorbed, survivor table.Lookup) string {
	switch {
	case absorbed.Lead == nil && survivor.Lead != nil:
		return c.LeadID // undone and erased: the erasure must find them
	case absorbed.Lead == nil || len(absorbed.Lead.Merged) == 0:
		return c.MergedInto
	}
	if absorbed.Lead.ID == c.LeadID || absorbed.AbsorbedBy != c.MergedInto {
		return absorbed.Lead.ID
	}
	return c.MergedInto
}
