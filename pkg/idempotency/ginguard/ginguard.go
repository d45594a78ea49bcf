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
// Handlers give Stage and Once either c or c.Request.Context(). Only the second has the request's deadline.
package ginguard

import (
	"context"
	"net/http"

	"github.com/gin-gonic/gin"

	"letsrealty.io/api/pkg/idempotency"
	"letsrealty.io/api/pkg/internal/runkey"
)

type contextKey struct{}

// Scope turns a function that reads gin's context into a Config.Scope. The result works only under [Middleware], and
// returns the empty scope anywhere else.
func Scope(scope func(*gin.Context) string) func(*http.Request) string {
	return func(r *http.Request) string {
		if c, ok := r.Context().Value(contextKey{}).(*gin.Context); ok {
			return scope(c)
		}
		return ""
	}
}

// Middleware guards the handlers after it. If a handler calls c.Error and writes no error response, earlier middleware
// can write the response. If none does, the answer is a 500 without a body.
func Middleware(guard *idempotency.Guard) gin.HandlerFunc {
	return func(c *gin.Context) {
		writer, request := c.Writer, c.Request
		defer func() { c.Writer, c.Request = writer, request }()
		carrier := request.WithContext(context.WithValue(request.Context(), contextKey{}, c))
		hasRun := false
		err := guard.Serve(writer, carrier, func(w http.ResponseWriter, r *http.Request) error {
			hasRun = true
			if w == writer { // the guard is passing the request through
				c.Next()
				return nil
			}
			return runHandlers(c, w, r)
		})
		if err != nil {
			writer.WriteHeader(http.StatusInternalServerError) // gin sends it last, so it can still be replaced
		}
		if !hasRun {
			c.Abort()
		}
	}
}

// runHandlers runs the rest of gin's chain on the guard's writer and request, and returns the error that it added.
func runHandlers(c *gin.Context, w http.ResponseWriter, r *http.Request) error {
	held := &heldWriter{ResponseWriter: c.Writer, to: w, status: c.Writer.Status()}
	c.Writer, c.Request = held, r
	// By default, gin's context does not look up values in its request's context.
	c.Set(runkey.Key, r.Context().Value(runkey.Key))
	earlierErrors := len(c.Errors)
	c.Next()
	// A chain that was aborted with no status has not succeeded, though gin would send a 200.
	if !c.IsAborted() || held.hasStatus {
		held.WriteHeaderNow()
	}
	if len(c.Errors) > earlierErrors {
		return c.Errors.Last()
	}
	return nil
}
