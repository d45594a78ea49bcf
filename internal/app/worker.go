package app

import (
	"context"
	"net/http"

	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/platform/telemetry"
	"letsrealty.io/api/internal/webhooks"
	"letsrealty.io/api/internal/worker"
)

// Worker builds the runner of background jobs. It sends webhooks through the transport, and logs each attempt.
func (a *App) Worker(transport http.RoundTripper, log func(context.Context, telemetry.Delivery)) worker.Worker {
	return worker.Worker{
		Deliverer: webhooks.Deliverer{
			Store:     a.Webhooks,
			Accounts:  a.Accounts,
			Transport: transport,
			Encode:    api.EncodeChange,
			Log:       log,
		},
		Leads: a.Leads,
		Migrate: func(ctx context.Context) (leads int, err error) {
			report, err := a.Migrator().Remaining(ctx)
			return report.Leads, err
		},
		RequestTimeout: api.Timeout,
		Now:            a.cfg.Now,
	}
}
