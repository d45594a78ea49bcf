package api

import (
	"net/http"

	"letsrealty.io/api/pkg/idempotency"
)

func newGuard(cfg Config) (*idempotency.Guard, error) {
	return idempotency.New(idempotency.Config{
		Client:       cfg.DB,
		Table:        cfg.Tables.Idempotency,
		Now:          cfg.Now,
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
