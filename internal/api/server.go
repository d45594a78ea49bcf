// Package api serves the LetsRealty routes as a plain http.Handler. A request passes through these stages in order:
//
//	observe.go    gives it an id, logs it, and recovers from a panic
//	route.go      finds its route, which routes.go or webhook_routes.go declares
//	auth.go       finds the API key and its agency
//	budgets.go    charges the agency's rate limits
//	guard.go      replays the stored response, if the Idempotency-Key has one
//	handle_*.go   reads the body, calls the domain, and stages the writes that it returns
package api

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/leads"
	"letsrealty.io/api/internal/platform/ids"
	"letsrealty.io/api/internal/platform/telemetry"
	"letsrealty.io/api/internal/webhooks"
	"letsrealty.io/api/pkg/idempotency"
	"letsrealty.io/api/pkg/limits"
)

const (
	// Timeout is the time-out of the Lambda functions. Requests that are served anywhere else get the same deadline.
	Timeout = 10 * time.Second
	// MaxBodyBytes is the largest body that a request may have.
	MaxBodyBytes = 64 << 10
	// IngestPath is the path that takes in leads. A POST to it has its own rate limit and its own Lambda function.
	IngestPath = "/v1/leads:ingest"
	// FunctionHeader is the response header that names the function which served the request: ingest, api, or dev
	// for a local run.
	FunctionHeader = "X-Letsrealty-Function"
)

// Config holds the stores and the settings that a handler needs. Package app fills it in. Every field but LocalWebhooks
// is required.
type Config struct {
	Accounts *accounts.Store
	Leads    *leads.Store
	Webhooks *webhooks.Store
	// Guard must have been built from [GuardConfig].
	Guard *idempotency.Guard
	// NewLimiter builds a rate limiter. It adds the client, the table and the clock to the settings that it is given.
	NewLimiter func(limits.Config) (*limits.Limiter, error)
	Now        func() time.Time
	// Log is called once for each request, when it has been answered.
	Log func(context.Context, telemetry.Request)
	// LocalWebhooks lets an endpoint's URL be http, and name this machine.
	LocalWebhooks bool
}

type server struct {
	cfg      Config
	ids      ids.Source
	auth     *accounts.Authenticator
	leads    *leads.Store
	webhooks *webhooks.Store
	guard    *idempotency.Guard
	budgets  map[budgetName]rateLimit
	routes   []route
	mux      *http.ServeMux
	api      huma.API
	// openAPI encodes the document once. Huma's own route for it has a data race in its cache.
	openAPI func() ([]byte, error)
}

// New returns a handler that serves every route.
func New(cfg Config) (http.Handler, error) {
	return build(cfg, "api", slices.Concat(routes(), webhookRoutes()))
}

// NewIngest returns a handler that serves only POST /v1/leads:ingest.
func NewIngest(cfg Config) (http.Handler, error) { return build(cfg, "ingest", []route{ingestRoute}) }

func build(cfg Config, function string, routes []route) (http.Handler, error) {
	s := &server{
		cfg:      cfg,
		ids:      ids.NewSource(),
		auth:     accounts.NewAuthenticator(cfg.Accounts),
		leads:    cfg.Leads,
		webhooks: cfg.Webhooks,
		guard:    cfg.Guard,
		mux:      http.NewServeMux(),
	}
	var err error
	if s.budgets, err = newBudgets(cfg); err != nil {
		return nil, err
	}
	s.api = huma.NewAPI(humaConfig(), &routeAdapter{server: s})
	s.openAPI = sync.OnceValues(func() ([]byte, error) { return json.Marshal(s.api.OpenAPI()) })
	for _, r := range routes {
		if err := s.add(r); err != nil {
			return nil, err
		}
	}
	unmatched := s.authenticated(s.budgets[GeneralBudget], http.HandlerFunc(s.serveUnmatched))
	s.mux.Handle("/", unmatched)

	return s.observed(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set(FunctionHeader, cmp.Or(w.Header().Get(FunctionHeader), function))
		// The mux would redirect a path such as //v1/leads, without the rate-limit headers or a problem body.
		if r.URL.Path != path.Clean("/"+r.URL.Path) {
			unmatched.ServeHTTP(w, r)
			return
		}
		s.mux.ServeHTTP(w, r)
	})), nil
}

func (s *server) serveUnmatched(w http.ResponseWriter, r *http.Request) {
	allowed := s.allowedMethods(r)
	if len(allowed) == 0 || r.URL.Path != path.Clean(r.URL.Path) {
		newProblem(codeRouteNotFound, "There is no such route. GET /openapi.json lists them.").write(w)
		return
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	newProblem(codeMethodNotAllowed, "Use "+strings.Join(allowed, " or ")+" on this path.").write(w)
}
