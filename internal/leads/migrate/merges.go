package migrate

import (
	"cmp"
	"context"
	"slices"

	"letsrealty.io/api/internal/leads/internal/table"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/ids"
)

// completeMerges gives each absorbed lead what undoing its merge needs, in the history and in the table. That is a
// transaction of its own, because a lead can have 50.
func (m migration) completeMerges(ctx context.Context, l lead.Lead, history lead.History) error {
	if len(l.Merged) == 0 {
		return nil
	}
	if err := m.findAbsorbers(ctx, history.Absorbed); err != nil {
		return err
	}
	t := m.Begin()
	for i := range history.Absorbed {
		a := &history.Absorbed[i]
		// Where the last revision was not kept, the clock has counted further.
		a.By, a.Revision = cmp.Or(a.By, l.ID), cmp.Or(a.Revision, int(t.At.Unix()))
		if a.Contacts == nil {
			a.Contacts = history.ContactsOf(l, a.ID)
		}
		t.PutAbsorbed(*a, l.ID)
	}
	t.Check(l.ID, table.Unchanged(l))
	return dynamo.UntilDone(ctx, func() (done bool, err error) {
		if done, err = t.Commit(ctx); done || err != nil {
			return done, err
		}
		// If another run has migrated the lead, this one's rewrite fails its condition too.
		current, err := table.ReadItems[oldLeadItem](ctx, m.Partition, []string{l.ID})
		return current[l.ID].Revision != l.Revision, err
	})
}

// findAbsorbers fills in By for the merges of the second release, from the feed. It cannot for those that have left
// it, or that are further back than it reads.
func (m migration) findAbsorbers(ctx context.Context, absorbed []lead.Absorbed) error {
	const maxFeedItems = 5000
	// Only a later id can have come inside another.
	isUnknown := func(a lead.Absorbed) bool { return a.By == "" }
	for _, keys := range []table.KeyRange{table.Under(string(ids.Pending)), table.Under(table.RunPrefix)} {
		read := 0
		keys.Descending = true
		if !slices.ContainsFunc(absorbed[1:], isUnknown) {
			break
		}
		for item, err := range table.Walk[table.FeedItem](ctx, m.Partition, keys) {
			if err != nil {
				return err
			}
			for _, c := range slices.Backward(item.Changes) {
				i := slices.IndexFunc(absorbed, func(a lead.Absorbed) bool { return a.ID == c.LeadID && isUnknown(a) })
				if i >= 0 && c.Type == table.LeadMerged {
					absorbed[i].By = c.MergedInto
				}
			}
			if read++; read == maxFeedItems || !slices.ContainsFunc(absorbed[1:], isUnknown) {
				break
			}
		}
	}
	return nil
}
