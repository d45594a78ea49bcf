package table

import (
	"strings"

	"letsrealty.io/api/internal/leads/internal/item"
	"letsrealty.io/api/internal/leads/internal/partition"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/ids"
)

// maxFeedBytes leaves room for the other writes in the 4 MB of a transaction.
const maxFeedBytes = 3_300_000

// feedWrites adds the change's entries to the feed as pending items. It returns the key of the last item, which the
// edited leads remember.
//
// The keys sort after the last key of every edited lead, even if this instance's clock is behind. So the changes of one
// lead are numbered in the order in which they were made.
func (a Agency) feedWrites(c lead.Change) (writes partition.Writes, lastKey string, err error) {
	for _, e := range c.Leads {
		lastKey = max(lastKey, e.Before.LastChange)
	}
	bytes := 0
	for _, changes := range splitBySize(changesOf(c)) {
		pending := item.Feed{Changes: compress(changes), ExpiresAt: c.At.Add(item.FeedLifetime).Unix()}
		for _, change := range pending.Changes {
			bytes += change.Size() + len(change.More)
		}
		lastKey = a.ids.NewAfter(ids.Pending, c.At, lastKey)
		writes = append(writes, a.Items.Put(lastKey, pending, partition.Absent))
	}
	if bytes > maxFeedBytes {
		return nil, "", ErrTooLarge
	}
	return writes, lastKey, nil
}

func changesOf(c lead.Change) (changes []item.Change) {
	for _, entry := range c.Feed {
		changes = append(changes, item.Change{
			Type:       entry.Type,
			LeadID:     entry.LeadID,
			ActivityID: entry.ActivityID,
			MergedInto: entry.MergedInto,
			ImportID:   entry.ImportID,
			SplitFrom:  entry.SplitFrom,
			MovedTo:    entry.MovedTo,
			At:         c.At,
			KeyID:      c.KeyID,
		})
	}
	return changes
}

// splitBySize divides changes into parts that each fit in one batch of the feed.
func splitBySize(changes []item.Change) (parts [][]item.Change) {
	start, size := 0, 0
	for i, change := range changes {
		if size+change.Size() > item.MaxFeedItemSize {
			parts = append(parts, changes[start:i])
			start, size = i, 0
		}
		size += change.Size()
	}
	if start < len(changes) {
		parts = append(parts, changes[start:])
	}
	return parts
}

// compress joins neighbouring changes that differ only in their activity. [item.Feed.Expanded] is its inverse.
func compress(changes []item.Change) (compressed []item.Change) {
	for len(changes) > 0 {
		first := changes[0]
		changes = changes[1:]
		var more []string
		for len(changes) > 0 && differOnlyInActivity(first, changes[0]) {
			more = append(more, changes[0].ActivityID)
			changes = changes[1:]
		}
		first.More = strings.Join(more, " ")
		compressed = append(compressed, first)
	}
	return compressed
}

func differOnlyInActivity(a, b item.Change) bool {
	a.ActivityID = b.ActivityID
	return a == b && b.ActivityID != ""
}
