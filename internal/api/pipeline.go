package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/platform/telemetry"
	"letsrealty.io/api/pkg/idempotency"
	"letsrealty.io/api/pkg/limits"
)

var (
	generalPolicies = []limits.Policy{
		{Name: "burst", Quota: 10, Window: time.Second},
		{Name: "minute", Quota: 300, Window: time.Minute},
	}
	ingestPolicies = []limits.Policy{{Name: "ingest", Quota: 60, Window: time.Minute}}
)

// adapter is the only way in which an operation reaches the mux. So no route under /v1/
// can be without a key and a budget, and no POST without idempotency.
type adapter struct{ *server }

func (a adapter) Handle(op *huma.Operation, handle func(huma.Context)) {
	var handler http.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handle(humago.NewContext(op, r, w))
	})
	if op.Method == http.MethodPost {
		handler = a.guard.Wrap(handler)
	}
	switch {
	case op.Method == http.MethodPost && op.Path == IngestPath:
		handler = a.authenticated(a.ingest, handler)
	case needsKey(op):
		handler = a.authenticated(a.general, handler)
	}
	route := op.Method + " " + op.Path
	a.mux.HandleFunc(route, func(w http.ResponseWriter, r *http.Request) {
		stateOf(r.Context()).log.Route = route
		handler.ServeHTTP(w, r)
	})
}

func (a adapter) ServeHTTP(w http.ResponseWriter, r *http.Request) { a.mux.ServeHTTP(w, r) }

func needsKey(op *huma.Operation) bool {
	return op.Method != http.MethodGet || strings.HasPrefix(op.Path, "/v1/")
}

// authenticated admits the callers who have a key, and quota left in the budget.
func (s *server) authenticated(b budget, next http.Handler) http.Handler {
	limited := b.Wrap(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		b.Limiter.SetPolicyHeader(w.Header())
		caller, err := s.auth.Authenticate(r.Context(), bearerToken(r))
		switch {
		case errors.Is(err, accounts.ErrBadKey):
			w.Header().Set("WWW-Authenticate", "Bearer")
			newProblem(http.StatusUnauthorized, "unauthorized", "Send a live API key in the header Authorization: Bearer <key>.").write(w)
		case err != nil:
			unavailable(r.Context(), err).write(w)
		default:
			state := stateOf(r.Context())
			state.caller, state.log.AgencyID, state.log.KeyID = caller, caller.Agency.ID, caller.Key.ID
			limited.ServeHTTP(w, r)
		}
	})
}

func bearerToken(r *http.Request) string {
	scheme, token, _ := strings.Cut(strings.TrimSpace(r.Header.Get("Authorization")), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

func callerOf(ctx context.Context) accounts.Caller { return stateOf(ctx).caller }

type budget = limits.Middleware

func newBudget(cfg Config, name string, policies []limits.Policy) (budget, error) {
	limiter, err := limits.New(limits.Config{Client: cfg.DB, Table: cfg.Tables.Limits, Budget: name, Policies: policies, Now: cfg.Now})
	return budget{
		Limiter: limiter,
		Key:     func(r *http.Request) string { return callerOf(r.Context()).Agency.ID },
		Refused: func(w http.ResponseWriter, _ *http.Request, d limits.Decision) {
			p := newProblem(http.StatusTooManyRequests, "rate_limited",
				fmt.Sprintf("The agency has spent its %q limit. Retry in %d s.", d.Policy.Name, d.ResetSeconds()))
			p.Type, p.ViolatedPolicies = limits.QuotaExceededType, d.Violated
			p.write(w)
		},
		Unavailable: func(w http.ResponseWriter, r *http.Request, err error) { unavailable(r.Context(), err).write(w) },
		Observe: func(r *http.Request, d limits.Decision, err error) {
			stateOf(r.Context()).log.Limit = limitOutcome(d, err)
		},
	}, err
}

func limitOutcome(d limits.Decision, err error) string {
	switch {
	case err != nil:
		return telemetry.LimitFailed
	case d.Allowed:
		return telemetry.LimitAdmitted
	case d.Remembered:
		return telemetry.LimitRemembered
	}
	return telemetry.LimitRefused
}

func newGuard(cfg Config) (*idempotency.Guard, error) {
	return idempotency.New(idempotency.Config{
		Client:       cfg.DB,
		Table:        cfg.Tables.Idempotency,
		Now:          cfg.Now,
		Timeout:      Timeout,
		MaxBodyBytes: MaxBodyBytes,
		Scope:        func(r *http.Request) string { return callerOf(r.Context()).Key.ID },
		WriteError: func(w http.ResponseWriter, _ *http.Request, e *idempotency.Error) {
			newProblem(e.Status, e.Code, e.Detail).write(w)
		},
		Observe: func(r *http.Request, report idempotency.Report) {
			log := &stateOf(r.Context()).log
			log.Idempotency, log.StoreError = report, cmp.Or(log.StoreError, report.Err)
		},
	})
}
