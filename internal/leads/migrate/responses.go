package migrate

import (
	"context"
	"regexp"
	"time"

	"letsrealty.io/api/internal/leads/internal/item"
	"letsrealty.io/api/internal/leads/internal/partition"
	"letsrealty.io/api/internal/leads/internal/table"
	"letsrealty.io/api/internal/leads/lead"
)

// A storedResponse is an item of the idempotency table, as the earlier releases wrote it.
type storedResponse struct {
	Record    string `dynamodbav:"pk"`
	Body      []byte `dynamodbav:"body"`
	ExpiresAt int64  `dynamodbav:"expires_at"`
}

// scanProgress records how far ListStoredResponses has come. It is stored under these keys.
const scanProgressPartition, scanProgressKey = "migration", "kept"

type scanProgress struct {
	After  string `dynamodbav:"after,omitempty"`
	IsDone bool   `dynamodbav:"done,omitempty"`
}

// shownLead finds the id of the lead that a response shows, and not of a lead that the response only mentions.
var shownLead = regexp.MustCompile(`"(?:lead_)?id":"(lead_\w{26})"`)

// ListStoredResponses adds each response that formats 1 to 3 stored to the list of the lead that it shows, so that an
// erasure reaches the response. It continues where it was cut short, and does nothing once it has finished.
func ListStoredResponses(
	ctx context.Context,
	leads *table.Table,
	idempotencyTable string,
	retention time.Duration,
) error {
	items := leads.Agency(scanProgressPartition).Items
	saved, err := partition.Read[scanProgress](ctx, items, []string{scanProgressKey})
	if err != nil {
		return err
	}
	progress := saved[scanProgressKey]
	for !progress.IsDone {
		// One transaction holds a page's entries and the progress.
		page, next, err := partition.Scan(ctx, items.DB, idempotencyTable, progress.After, partition.MaxActions-1)
		if err != nil {
			return err
		}
		responses, err := partition.DecodeAll[storedResponse](page)
		if err != nil {
			return err
		}
		progress = scanProgress{After: next, IsDone: next == ""}
		writes := partition.Writes{items.Put(scanProgressKey, progress, partition.Always)}
		for _, r := range responses {
			shown := shownLead.FindSubmatch(r.Body)
			if shown == nil {
				continue
			}
			entry := item.ResponseEntry{Record: r.Record, RanAt: r.ExpiresAt - int64(retention.Seconds())}
			key, list := item.NewResponseList([]item.ResponseEntry{entry}, leads.Now())
			listOfLead := items.In(item.ResponseListPartition(string(shown[1])))
			writes = append(writes, listOfLead.Put(key, list, partition.Always))
		}
		if err := items.Apply(ctx, writes...); err != nil {
			return err
		}
	}
	return nil
}

// responseLifetime is how long a response can stay in its table: one day, and the few days that DynamoDB takes to
// delete it.
const responseLifetime = 7 * 24 * time.Hour

// forgetRetracted empties the stored responses of the recent retractions. The feed does not say which release made a
// retraction, so it takes all of them.
func (m migration) forgetRetracted(ctx context.Context) error {
	for c, err := range m.changesNewestFirst(ctx) {
		if err != nil {
			return err
		}
		if c.Type != lead.ActivityRetracted || m.table.Now().Sub(c.At) > responseLifetime {
			continue
		}
		if err := m.table.ForgetEarlierRetraction(ctx, c.LeadID, c.ActivityID); err != nil {
			return err
		}
	}
	return nil
}
