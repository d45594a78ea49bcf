package migrate

import (
	"cmp"
	"context"
	"slices"

	"letsrealty.io/api/internal/leads/internal/item"
	"letsrealty.io/api/internal/leads/internal/partition"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/dynamo"
)

// completeMerges gives each absorbed lead what is needed to undo its merge, both in the history and in the table. It
// uses a transaction of its own, because a lead can have absorbed 50 others.
func (m migration) completeMerges(ctx context.Context, l lead.Lead, history lead.History) error {
	if len(l.Merged) == 0 {
		return nil
	}
	if err := m.findAbsorbers(ctx, history.Absorbed); err != nil {
		return err
	}
	unchanged := partition.AsRead(dynamo.Item{"revision": dynamo.Number(l.Revision)}, "revision")
	writes := partition.Writes{m.items.Check(l.ID, unchanged)}
	for i := range history.Absorbed {
		a := &history.Absorbed[i]
		a.By = cmp.Or(a.By, l.ID)
		// The revision only has to be higher than any that the lead had, and the clock's seconds are.
		a.Revision = cmp.Or(a.Revision, int(m.table.Now().Unix()))
		if a.Contacts == nil {
			a.Contacts = history.ContactsOf(l, a.ID)
		}
		writes = append(writes, m.items.Put(item.FormerKey(a.ID), item.FromAbsorbed(*a, l.ID), partition.Always))
	}
	return dynamo.UntilDone(ctx, func() (done bool, err error) {
		done, err = m.items.Commit(ctx, writes)
		if done || err != nil {
			return done, err
		}
		// If another run has migrated the lead, there is nothing left to do: this run's rewrite will fail its condition.
		current, err := partition.Read[oldLead](ctx, m.items, []string{l.ID})
		return current[l.ID].Revision != l.Revision, err
	})
}

// findAbsorbers fills in By from the feed, for the merges of the second release. It cannot do so for a merge that has
// left the feed, or that is further back than it reads.
func (m migration) findAbsorbers(ctx context.Context, absorbed []lead.Absorbed) error {
	const maxChanges = 50_000
	isUnknown := func(a lead.Absorbed) bool { return a.By == "" }
	// The first lead can only have been absorbed by the survivor itself.
	isDone := func() bool { return !slices.ContainsFunc(absorbed[1:], isUnknown) }
	if isDone() {
		return nil
	}
	read := 0
	for c, err := range m.changesNewestFirst(ctx) {
		if err != nil {
			return err
		}
		i := slices.IndexFunc(absorbed, func(a lead.Absorbed) bool { return a.ID == c.LeadID && isUnknown(a) })
		if i >= 0 && c.Type == lead.LeadMerged {
			absorbed[i].By = c.MergedInto
		}
		read++
		if read == maxChanges || isDone() {
			break
		}
	}
	return nil
}
