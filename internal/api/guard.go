package api

import (
	"net/http"
	"time"

	"letsrealty.io/api/pkg/idempotency"
)

// Retention is how long a response is stored for replay.
const Retention = 24 * time.Hour

// GuardConfig returns the API's settings for its idempotency guard. The caller adds the client, the table and the clock.
func GuardConfig() idempotency.Config {
	return idempotency.Config{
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
	}
}
