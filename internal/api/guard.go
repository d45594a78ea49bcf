package api

import (
	"context"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"letsrealty.io/api/internal/leads"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/webhooks"
	"letsrealty.io/api/pkg/idempotency"
)

// Retention is how long a response is kept for replay.
const Retention = 24 * time.Hour

// NewLeads returns the store of leads, whose erasures reach the kept responses too.
func NewLeads(db *dynamodb.Client, tables dynamo.Tables, now func() time.Time) *leads.Store {
	guard, err := newGuard(Config{DB: db, Tables: tables, Now: now})
	return leads.NewStore(db, tables.Leads, now, func(ctx context.Context, record string, ranAt time.Time) error {
		if err != nil {
			return err
		}
		return guard.Forget(ctx, record, ranAt)
	})
}

// NewWebhooks returns the store of endpoints.
func NewWebhooks(db *dynamodb.Client, tables dynamo.Tables, now func() time.Time) *webhooks.Store {
	return webhooks.NewStore(db, tables.Leads, NewLeads(db, tables, now), now)
}

func newGuard(cfg Config) (*idempotency.Guard, error) {
	return idempotency.New(idempotency.Config{
		Client:       cfg.DB,
		Table:        cfg.Tables.Idempotency,
		Now:          cfg.Now,
		Retention:    Retention,
		Timeout:      Timeout,
		MaxBodyBytes: MaxBodyBytes,
		Scope:        func(r *http.Request) string { return callerOf(r.Context()).Key.ID },
		WriteError: func(w http.ResponseWriter, _ *http.Request, e *idempotency.Error) {
			if e.Status == http.StatusInternalServerError {
				internalError().write(w)
				return
			}
			newProblem(code{name: e.Code, status: e.Status}, e.Detail).write(w)
		},
		Observe: func(r *http.Request, report idempotency.Report) {
			stateOf(r.Context()).log.Idempotency = report
			noteFailure(r.Context(), report.Err)
		},
	})
}
