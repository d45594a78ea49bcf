package api

import (
	"context"

	"letsrealty.io/api/internal/leads"
	"letsrealty.io/api/internal/platform/telemetry"
)

// FinishErasures is the work of the api function's schedule. An erasure is abandoned once its request must have ended.
func FinishErasures(ctx context.Context, cfg Config) telemetry.Erasures {
	ctx, cancel := context.WithTimeout(ctx, Timeout-answerTime)
	defer cancel()
	result, err := leads.NewStore(cfg.DB, cfg.Tables.Leads, cfg.Now).FinishErasures(ctx, Timeout)
	return telemetry.Erasures{Start: cfg.Now(), Finished: result.Finished, Overdue: result.Overdue, Error: err}
}
