package feed

import (
	"context"
	"maps"
	"slices"

	"letsrealty.io/api/internal/leads/internal/item"
	"letsrealty.io/api/internal/leads/internal/partition"
	"letsrealty.io/api/internal/leads/internal/table"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/dynamo"
)

// Load fills in the changes' leads and activities, as they are now.
func (r Reader) Load(ctx context.Context, changes []Change) error {
	var leadIDs, activityKeys []string
	for _, change := range changes {
		c := change.stored
		leadIDs = append(leadIDs, c.LeadID, c.MergedInto)
		if c.ActivityID != "" {
			activityKeys = append(activityKeys, item.ActivityKey(c.LeadID, c.ActivityID))
		}
	}
	// An erasure deletes the lead first, so the activities are read first. In the other order, a deleted activity could
	// seem to belong to a living lead, and a caller's copy of the data would keep that activity for good.
	activities, err := partition.Read[item.Activity](ctx, r.table.Items, activityKeys)
	if err != nil {
		return err
	}
	lookups, err := r.resolveTogether(ctx, leadIDs)
	if err != nil {
		return err
	}
	for i := range changes {
		c := changes[i].stored
		owner := lookups[c.LeadID].Lead
		changes[i].Lead = owner
		if activity, exists := activities[item.ActivityKey(c.LeadID, c.ActivityID)]; exists && owner != nil {
			changes[i].Activity = new(activity.Value(owner.ID))
		}
		if c.MovedTo != "" && owner == nil {
			// A caller's copy has this activity under its former lead, where the erasure of the new lead would miss it.
			// An empty activity moves it there.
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

// resolveTogether resolves the ids until the results are consistent. Results can contradict each other if a merge, a
// split or an erasure commits between their reads. A contradiction that lasts is accepted, so that damaged data does
// not stop the feed.
func (r Reader) resolveTogether(ctx context.Context, leadIDs []string) (lookups map[string]table.Lookup, err error) {
	err = dynamo.UntilDone(ctx, func() (done bool, err error) {
		earlier := lookups
		lookups, err = r.table.Resolve(ctx, leadIDs...)
		return agree(leadIDs, lookups) || maps.EqualFunc(earlier, lookups, hasSameLead), err
	})
	return lookups, err
}

// agree reports whether every id that a lead lists as its own was also resolved to that lead.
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

// mergeTarget returns the lead to which a caller's copy should move the activities of a merged lead.
//
// That is the lead that absorbed it, unless the merge has been undone since. A late reader may then already have
// activities there from after the undoing, which belong to leads that the returned lead absorbed in turn. If those
// moved to the old survivor, no later change would bring them back.
func mergeTarget(c item.Change, absorbed, survivor table.Lookup) string {
	switch {
	case absorbed.Lead == nil && survivor.Lead != nil:
		return c.LeadID // The merge was undone and the lead erased. Its erasure must find the activities.
	case absorbed.Lead == nil || len(absorbed.Lead.Merged) == 0:
		return c.MergedInto
	}
	if absorbed.Lead.ID == c.LeadID || absorbed.AbsorbedBy != c.MergedInto {
		return absorbed.Lead.ID
	}
	return c.MergedInto
}
