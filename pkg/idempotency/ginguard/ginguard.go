// Package ginguard mounts an idempotency guard as gin's middleware. It holds the response back until the commit, and
// commits nothing for a handler that calls c.Error.
//
//	guard, err := idempotency.New(idempotency.Config{
//		Client: db,
//		Table:  "idempotency",
//		Scope:  ginguard.Scope(func(c *gin.Context) string { return c.GetString("customer") }),
//	})
//	engine.Use(authenticate, ginguard.Middleware(guard))
//
// Give c.Request.Context() to Stage and Once.
package ginguard

import (
	"context"
	"net/http"

	"github.com/gin-gonic/gin"

	"letsrealty.io/api/pkg/idempotency"
)

type contextKey struct{}

// Scope makes a Config.Scope of a function of gin's context. Outside [Middleware] it gives the empty scope.
func Scope(scope func(*gin.Context) string) func(*http.Request) string {
	return func(r *http.Request) string {
		if c, ok := r.Context().Value(contextKey{}).(*gin.Context); ok {
			return scope(c)
		}
		return ""
	}
}

// Middleware guards the handlers after it. If they add an error and write no error response, the response is left to
// earlier middleware, and is a bare 500 if that writes none.
func Middleware(guard *idempotency.Guard) gin.HandlerFunc {
	return func(c *gin.Context) {
		writer, request, hasRun := c.Writer, c.Request, false
		defer func() { c.Writer, c.Request = writer, request }()
		carrier := request.WithContext(context.WithValue(request.Context(), contextKey{}, c))
		err := guard.Serve(writer, carrier, func(w http.ResponseWriter, r *http.Request) error {
			hasRun = true
			if w == writer { // the method is not guarded
				c.Next()
				return nil
			}
			held, earlierErrors := &heldWriter{ResponseWriter: writer, to: w, status: writer.Status()}, len(c.Errors)
			c.Writer, c.Request = held, r
			c.Next()
			// A chain that was aborted with no status has not succeeded, though gin would send a 200.
			if !c.IsAborted() || held.hasStatus {
				held.WriteHeaderNow()
			}
			if len(c.Errors) > earlierErrors {
				return c.Errors.Last()
			}
			return nil
		})
		if err != nil {
			writer.WriteHeader(http.StatusInternalServerError) // gin sends it last, so it can still be replaced
		}
		if !hasRun {
			c.Abort()
		}
	}
}
