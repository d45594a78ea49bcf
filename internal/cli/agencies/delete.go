// Package agencies deletes an agency with all of its data, for `letsrealty agencies delete` and `letsrealty restore`.
package agencies

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"golang.org/x/time/rate"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/app"
	"letsrealty.io/api/internal/leads/lead"
)

// settleTime is how long an agency's data can still be written after its deletion has begun. An instance can accept a
// cached key until the revocation delay has passed, and that request can then run until its time-out.
const settleTime = accounts.RevocationDelay + api.Timeout

// A Deleter deletes agencies from one deployment's tables. All of its fields are required.
type Deleter struct {
	App *app.App
	// DB and IdempotencyTable let the Deleter scan the stored responses.
	DB               *dynamodb.Client
	IdempotencyTable string
	Now              func() time.Time
	// Progress gets a line of text for each stage.
	Progress io.Writer
}

// Delete removes agencies with their keys, webhook endpoints and leads, and empties their stored responses. All that
// stays of an agency is its [accounts.Deletion], which Delete returns.
//
// Delete can be interrupted at any point, and a second call finishes the work. It can run beside requests and
// deliveries, because it locks the agencies out and waits for that to take effect before it removes their leads.
func (d Deleter) Delete(ctx context.Context, agencyIDs ...string) ([]accounts.Deletion, error) {
	if len(agencyIDs) == 0 {
		return nil, nil
	}
	deletions, settledAt, err := d.lockOut(ctx, agencyIDs)
	if err != nil {
		return nil, err
	}
	if err := d.waitUntil(ctx, settledAt); err != nil {
		return nil, err
	}
	for _, id := range agencyIDs {
		// A request with a cached key can have added an endpoint during the wait.
		if err := d.App.Webhooks.DeleteAgency(ctx, id); err != nil {
			return nil, fmt.Errorf("delete the webhook endpoints of %s: %w", id, err)
		}
		if err := d.deleteLeads(ctx, id); err != nil {
			return nil, fmt.Errorf("delete the leads of %s: %w", id, err)
		}
	}
	if err := d.emptyWebhookResponses(ctx, agencyIDs); err != nil {
		return nil, fmt.Errorf("empty the stored responses: %w", err)
	}
	for _, deletion := range deletions {
		if err := d.App.Accounts.FinishDeletion(ctx, deletion); err != nil {
			return nil, fmt.Errorf("delete the keys of %s: %w", deletion.AgencyID, err)
		}
	}
	return deletions, nil
}

// lockOut marks the agencies as deleted and stops their webhooks. After settledAt, nothing writes their data any more.
func (d Deleter) lockOut(ctx context.Context, ids []string) (_ []accounts.Deletion, settledAt time.Time, _ error) {
	var deletions []accounts.Deletion
	for _, id := range ids {
		if err := d.checkMigrated(ctx, id); err != nil {
			return nil, settledAt, err
		}
		deletion, err := d.App.Accounts.BeginDeletion(ctx, id)
		if err != nil {
			return nil, settledAt, err
		}
		deletions = append(deletions, deletion)
		if err := d.App.Webhooks.DeleteAgency(ctx, id); err != nil {
			return nil, settledAt, fmt.Errorf("delete the webhook endpoints of %s: %w", id, err)
		}
		// An agency without keys has never had a request, or an earlier run has waited and then removed its keys.
		hasKeys, err := d.App.Accounts.HasKeys(ctx, id)
		if err != nil {
			return nil, settledAt, err
		}
		if end := deletion.BeganAt.Add(settleTime); hasKeys && end.After(settledAt) {
			settledAt = end
		}
	}
	return deletions, settledAt, nil
}

// checkMigrated refuses an agency in an old format, because only the migration finds that agency's stored responses.
func (d Deleter) checkMigrated(ctx context.Context, id string) error {
	agency, err := d.App.Accounts.Agency(ctx, id)
	if errors.Is(err, accounts.ErrNotFound) {
		return nil // its deletion has begun already, or BeginDeletion will report the wrong id
	}
	if err == nil && !agency.IsMigrated() {
		return fmt.Errorf("%s: %w", id, lead.ErrNotMigrated)
	}
	return err
}

func (d Deleter) waitUntil(ctx context.Context, settledAt time.Time) error {
	wait := settledAt.Sub(d.Now())
	if wait <= 0 {
		return nil
	}
	fmt.Fprintf(d.Progress, "waiting %s, until every instance refuses the keys and running requests have ended\n",
		wait.Round(time.Second))
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (d Deleter) deleteLeads(ctx context.Context, agencyID string) error {
	removed := 0
	showProgress := rate.Sometimes{Interval: 2 * time.Second}
	return d.App.Leads.Agency(agencyID, "").Delete(ctx, func(items int) {
		removed += items
		showProgress.Do(func() {
			fmt.Fprintf(d.Progress, "deleting the leads of %s: %d items so far\n", agencyID, removed)
		})
	})
}
