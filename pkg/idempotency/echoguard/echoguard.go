// Package echoguard mounts an idempotency guard as echo's middleware. It holds the response back until the commit, and
// commits nothing for a handler that returns an error.
//
//	guard, err := idempotency.New(idempotency.Config{
//		Client: db,
//		Table:  "idempotency",
//		Scope:  echoguard.Scope(func(c echo.Context) string { return customerOf(c) }),
//	})
//	e.Use(authenticate, echoguard.Middleware(guard))
//
// Handlers give c.Request().Context() to Stage and Once.
//
// Mount Recover outside the guard, or set its DisableErrorHandler, if you extend echo's context with a type of your own
// outside the guard, or mount the guard with Echo.Pre. Otherwise the guard cannot see a panic that follows the handler's
// first write, and commits the half-written response.
package echoguard

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"reflect"

	"github.com/labstack/echo/v4"

	"letsrealty.io/api/pkg/idempotency"
)

type contextKey struct{}

// Scope turns a function that reads echo's context into a Config.Scope. The result works only under [Middleware], and
// returns the empty scope anywhere else.
func Scope(scope func(echo.Context) string) func(*http.Request) string {
	return func(r *http.Request) string {
		if c, ok := r.Context().Value(contextKey{}).(echo.Context); ok {
			return scope(c)
		}
		return ""
	}
}

// Middleware guards the handlers after it. An *echo.HTTPError is written inside the guard, where Config.KeepStatuses
// can store it. Any other error goes on to earlier middleware and echo's error handler.
func Middleware(guard *idempotency.Guard) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			response, request := c.Response(), c.Request()
			defer func() {
				c.SetResponse(response)
				c.SetRequest(request)
			}()
			carrier := request.WithContext(context.WithValue(request.Context(), contextKey{}, c))
			return guard.Serve(response, carrier, func(w http.ResponseWriter, r *http.Request) error {
				if w == response { // the guard is passing the request through
					return next(c)
				}
				c.SetResponse(echo.NewResponse(w, c.Echo()))
				c.SetRequest(r)
				return runHandler(c, next)
			})
		}
	}
}

func runHandler(c echo.Context, next echo.HandlerFunc) error {
	held := c.Response()
	watched := &watchedContext{Context: c}
	inner := c
	// Handlers assert the type of an extended context, and the router asserts its own type until it has set the path.
	if reflect.TypeOf(c) == plainContext && c.Path() != "" {
		inner = watched
	}
	err := next(inner)
	switch {
	case held.Committed:
	case errors.As(err, new(*echo.HTTPError)):
		c.Error(err)
	case err == nil && watched.err == nil:
		held.WriteHeader(http.StatusOK)
	}
	return cmp.Or(err, watched.err)
}

var plainContext = reflect.TypeOf(echo.New().AcquireContext())

// A watchedContext notes a call of Error. That is all that echo's Recover does about a panic after the first write.
type watchedContext struct {
	echo.Context
	err error
}

func (c *watchedContext) Error(err error) {
	c.err = err
	c.Context.Error(err)
}
