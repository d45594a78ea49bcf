package api

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"letsrealty.io/api/internal/accounts"
)

// A route declares one operation. The mux, the Allow header of a 405, the OpenAPI document, authentication, the
// rate limit and the idempotency guard all follow from it.
type route struct {
	id, method, path     string
	summary, description string
	// open routes need no API key, and have no rate limit.
	open bool
	// scopes replaces the scopes that follow from the method. See allowedScopes.
	scopes []accounts.Scope
	// readsNoLeads lets a route serve an agency whose data is still to be migrated.
	readsNoLeads bool
	// body is an example of the type that the handler reads with decode, or nil if the route takes no body.
	body any
	// successes lists the responses below 400. The first has the status that the handler gets by default.
	successes []success
	// codes are the errors of the handler itself. allCodes adds those of the steps before it.
	codes   []code
	handler handler
}

// A success documents one successful response of a route.
type success struct {
	status      int
	description string
	// body is an example, or nil if the response has no body. Its type gives the schema.
	body any
}

// A handler registers a typed function with huma, which reads the parameters from its input type and documents
// the response from its output type.
type handler func(*server, huma.API, huma.Operation)

func handle[In, Out any](serve func(*server, context.Context, *In) (*Out, error)) handler {
	return func(s *server, api huma.API, op huma.Operation) {
		huma.Register(api, op, func(ctx context.Context, in *In) (*Out, error) {
			out, err := serve(s, ctx, in)
			if err != nil {
				return nil, toProblem(ctx, err)
			}
			return out, nil
		})
	}
}

func (r route) pattern() string { return r.method + " " + r.path }

// writes tells that the route can change data. Such a route runs under the idempotency guard.
func (r route) writes() bool { return r.method != http.MethodGet }

func (r route) budget() budgetName {
	if r.path == IngestPath {
		return IngestBudget
	}
	return GeneralBudget
}

// allowedScopes returns the scopes of the keys that may use the route.
func (r route) allowedScopes() []accounts.Scope {
	switch {
	case r.scopes != nil:
		return r.scopes
	case r.writes():
		return fullKeys
	}
	return readingKeys
}

// check refuses a declaration that would break one of the API's promises.
func (r route) check() error {
	switch {
	case r.writes() && slices.Contains(r.allowedScopes(), accounts.Read):
		return fmt.Errorf("%s writes, so it cannot admit a read key", r.pattern())
	case r.open && (r.writes() || strings.HasPrefix(r.path, "/v1/")):
		return fmt.Errorf("%s must need an API key", r.pattern())
	}
	return nil
}

// allCodes lists every error that the route can answer.
func (r route) allCodes() []code {
	codes := append([]code{codeInternal}, r.codes...)
	if !r.open {
		codes = append(codes, codeUnauthorized, codeAgencySuspended, codeRateLimited, codeUnavailable, codeValidationFailed)
	}
	if !r.open && len(r.allowedScopes()) < len(allKeys) {
		codes = append(codes, codeForbidden)
	}
	if r.writes() {
		codes = append(codes, codeInvalidKey, codeKeyInFlight, codeKeyReused)
		codes = append(codes, codeUnreadableBody, codeLengthRequired, codeBodyTooLarge)
	}
	if r.body != nil {
		codes = append(codes, codeUnsupportedMediaType)
	}
	return codes
}

// add serves and documents a route.
func (s *server) add(r route) error {
	if err := r.check(); err != nil {
		return err
	}
	adapter := &routeAdapter{API: s.api, server: s, route: r}
	r.handler(s, adapter, huma.Operation{
		OperationID: r.id, Method: r.method, Path: r.path, Summary: r.summary, Description: r.description,
		DefaultStatus: r.successes[0].status,
	})
	s.document(r, adapter.operation)
	s.routes = append(s.routes, r)
	return nil
}

// routeAdapter receives the handler that huma builds for one route, and mounts it behind the pipeline.
type routeAdapter struct {
	huma.API
	server    *server
	route     route
	operation *huma.Operation
}

func (a *routeAdapter) Adapter() huma.Adapter { return a }

func (a *routeAdapter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a.server.mux.ServeHTTP(w, r)
}

func (a *routeAdapter) Handle(op *huma.Operation, serve func(huma.Context)) {
	a.operation = op
	s := a.server
	route := a.route
	var handler http.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		serve(humago.NewContext(op, r, w))
	})
	// Each step wraps the one that runs after it, so a request meets them from the bottom up.
	if !route.open {
		if !route.readsNoLeads {
			handler = onceMigrated(handler)
		}
		handler = checkedQuery(queryParameters(op), handler)
	}
	if route.writes() {
		handler = s.guard.WrapWithReruns(handler.ServeHTTP)
	}
	if !route.open {
		handler = s.authenticated(s.budgets[route.budget()], withinScope(route.allowedScopes(), handler))
	}
	s.mux.HandleFunc(route.pattern(), func(w http.ResponseWriter, r *http.Request) {
		stateOf(r.Context()).log.Route = route.pattern()
		handler.ServeHTTP(w, r)
	})
}

// allowedMethods lists the methods of the routes whose path matches the request's.
func (s *server) allowedMethods(r *http.Request) []string {
	var allowed []string
	for _, route := range s.routes {
		if _, pattern := s.mux.Handler(&http.Request{Method: route.method, URL: r.URL}); pattern != route.pattern() {
			continue
		}
		allowed = append(allowed, route.method)
		if route.method == http.MethodGet {
			allowed = append(allowed, http.MethodHead)
		}
	}
	return allowed
}
