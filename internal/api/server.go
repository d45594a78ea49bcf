// Package api serves the LetsRealty routes as a plain http.Handler:
//
//	request id, log, recover -> route -> auth -> limits -> idempotency -> handler
package api

import (
	"context"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/danielgtaylor/huma/v2"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/leads"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/ids"
	"letsrealty.io/api/internal/platform/telemetry"
	"letsrealty.io/api/pkg/idempotency"
)

const (
	// Timeout is the functions' time-out, and the deadline of a request anywhere else.
	Timeout = 10 * time.Second
	// MaxBodyBytes is the largest body that a request may have.
	MaxBodyBytes = 64 << 10
	// IngestPath is the one path whose POSTs have their own budget and function.
	IngestPath = "/v1/leads:ingest"
)

// Config is what a handler needs. All of it is required.
type Config struct {
	DB     *dynamodb.Client
	Tables dynamo.Tables
	Now    func() time.Time
	// Log is called once for each request, when it has been answered.
	Log func(context.Context, telemetry.Request)
}

type server struct {
	cfg     Config
	ids     ids.Source
	auth    *accounts.Authenticator
	leads   *leads.Store
	guard   *idempotency.Guard
	general budget
	ingest  budget
	mux     *http.ServeMux
	api     huma.API
}

// New returns the handler of every route.
func New(cfg Config) (http.Handler, error) {
	return build(cfg, (*server).addIngestRoute, (*server).addLeadRoutes, (*server).addServiceRoutes)
}

// NewIngest returns the handler of the ingest route alone.
func NewIngest(cfg Config) (http.Handler, error) {
	return build(cfg, (*server).addIngestRoute)
}

func build(cfg Config, routes ...func(*server)) (http.Handler, error) {
	s := &server{
		cfg:   cfg,
		ids:   ids.NewSource(),
		auth:  accounts.NewAuthenticator(accounts.NewStore(cfg.DB, cfg.Tables.Keys, cfg.Now)),
		leads: leads.NewStore(cfg.DB, cfg.Tables.Leads, cfg.Now),
		mux:   http.NewServeMux(),
	}
	var err error
	if s.general, err = newBudget(cfg, "general", generalPolicies); err != nil {
		return nil, err
	}
	if s.ingest, err = newBudget(cfg, "ingest", ingestPolicies); err != nil {
		return nil, err
	}
	if s.guard, err = newGuard(cfg); err != nil {
		return nil, err
	}
	s.api = huma.NewAPI(humaConfig(), adapter{s})
	for _, add := range routes {
		add(s)
	}
	unmatched := s.authenticated(s.general, http.HandlerFunc(s.serveUnmatched))
	s.mux.Handle("/", unmatched)

	return s.observed(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The mux would redirect these, with neither the limit's headers nor a problem.
		if r.URL.Path != path.Clean("/"+r.URL.Path) {
			unmatched.ServeHTTP(w, r)
			return
		}
		s.mux.ServeHTTP(w, r)
	})), nil
}

func (s *server) serveUnmatched(w http.ResponseWriter, r *http.Request) {
	methods := []string{http.MethodGet, http.MethodHead, http.MethodPost}
	allowed := slices.DeleteFunc(methods, func(method string) bool {
		_, pattern := s.mux.Handler(&http.Request{Method: method, URL: r.URL})
		return !strings.HasPrefix(pattern, "GET ") && !strings.HasPrefix(pattern, "POST ")
	})
	if len(allowed) == 0 || r.URL.Path != path.Clean(r.URL.Path) {
		newProblem(http.StatusNotFound, "route_not_found", "There is no such route. GET /openapi.json lists them.").write(w)
		return
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	newProblem(http.StatusMethodNotAllowed, "method_not_allowed", "Use "+strings.Join(allowed, " or ")+" on this path.").write(w)
}
