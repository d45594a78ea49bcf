package migrate

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"time"

	"letsrealty.io/api/internal/leads/internal/table"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/ids"
)

// leaveReceipts gives a receipt to the erasures that the feed still has, so that a restore repeats them too.
func (m migration) leaveReceipts(ctx context.Context) error {
	erasedAt := map[string]time.Time{}
	for _, keys := range []table.KeyRange{table.Under(string(ids.Pending)), table.Under(table.RunPrefix)} {
		keys.Descending = true
		for item, err := range table.Walk[table.FeedItem](ctx, m.Partition, keys) {
			for _, c := range slices.Backward(item.Changes) {
				at, isErased := erasedAt[c.MergedInto]
				// A change that names its key is of today's format, which leaves its own receipts.
				if c.Type == table.LeadErased && c.KeyID == "" {
					at, isErased = c.At, true
				}
				if isErased && err == nil {
					erasedAt[c.LeadID] = at
					err = m.leaveReceipt(ctx, c.LeadID, at)
				}
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (m migration) leaveReceipt(ctx context.Context, id string, at time.Time) error {
	// An id whose merge was undone lives on.
	if found, err := m.ReadAtOnce(ctx, []string{id, table.FormerKey(id)}); err != nil || len(found) > 0 {
		return err
	}
	return m.commit(
		ctx,
		func(t *table.Transaction) { t.Put(table.FormerKey(id), table.FormerItem{ErasedAt: &at}, table.Always) },
	)
}

type keptResponse struct {
	Record    string `dynamodbav:"pk"`
	Body      []byte `dynamodbav:"body"`
	ExpiresAt int64  `dynamodbav:"expires_at"`
}

type keptProgress struct {
	After  string `dynamodbav:"after,omitempty"`
	IsDone bool   `dynamodbav:"done,omitempty"`
}

// shownLead finds the lead that a response shows, and none that it only mentions.
var shownLead = regexp.MustCompile(`"(?:lead_)?id":"(lead_\w{26})"`)

// ListKeptResponses lists under its lead each response that an earlier release kept, so that an erasure reaches it. It
// goes on where it was cut short, and does nothing once it has finished.
func ListKeptResponses(ctx context.Context, leads *table.Table, keptTable string, retention time.Duration) error {
	m := migration{Partition: leads.Partition(progressKey)}
	saved, err := table.ReadItems[keptProgress](ctx, m.Partition, []string{"kept"})
	for progress := saved["kept"]; err == nil && !progress.IsDone; {
		var items []dynamo.Item
		// One transaction has a page's entries and the progress.
		items, progress.After, err = leads.ScanOther(ctx, keptTable, progress.After, table.MaxActions-1)
		responses, unreadable := table.Decode[keptResponse](items)
		if err = cmp.Or(err, unreadable); err != nil {
			return err
		}
		progress.IsDone = progress.After == ""
		err = m.commit(ctx, func(t *table.Transaction) {
			for _, r := range responses {
				if shown := shownLead.FindSubmatch(r.Body); shown != nil {
					t.ListKept(string(shown[1]), table.Kept{Record: r.Record, RanAt: r.ExpiresAt - int64(retention.Seconds())})
				}
			}
			t.Put("kept", progress, table.Always)
		})
	}
	return err
}
