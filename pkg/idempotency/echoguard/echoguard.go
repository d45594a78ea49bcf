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
// Give c.Request().Context() to Stage and Once.
package echoguard

import (
	"context"
	"errors"
	"net/http"

	"github.com/labstack/echo/v4"

	"letsrealty.io/api/pkg/idempotency"
)

type contextKey struct{}

// Scope makes a Config.Scope of a function of echo's context. Outside [Middleware] it gives the empty scope.
func Scope(scope func(echo.Context) string) func(*http.Request) string {
	return func(r *http.Request) string {
		if c, ok := r.Context().Value(contextKey{}).(echo.Context); ok {
			return scope(c)
		}
		return ""
	}
}

// Middleware guards the handlers after it. An *echo.HTTPError is written inside the guard, where Config.KeepStatuses
// can keep it. Any other error goes on to earlier middleware and echo's error handler.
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
				if w == response { // the method is not guarded
					return next(c)
				}
				held := echo.NewResponse(unflushed{w}, c.Echo())
				c.SetResponse(held)
				c.SetRequest(r)
				err := next(c)
				if _, hasStatus := errors.AsType[*echo.HTTPError](err); hasStatus && !held.Committed {
					c.Error(err)
				} else if err == nil && !held.Committed {
					held.WriteHeader(http.StatusOK)
				}
				return err
			})
		}
	}
}

// unflushed keeps echo from panicking when a handler flushes.
type unflushed struct{ http.ResponseWriter }

func (unflushed) Flush() {}
