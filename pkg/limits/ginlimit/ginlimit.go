// Package ginlimit mounts a [limits.Middleware] in gin.
//
//	engine.Use(authenticate, ginlimit.Middleware(limits.Middleware{
//		Limiter: limiter,
//		Key:     ginlimit.FromContext(func(c *gin.Context) string { return c.GetString("customer") }),
//	}))
//
// Do not use gin.WrapH for this. It cannot stop gin's chain, so the handler would run after a 429.
//
// Pass c.Request.Context() to [limits.ReportUse]. With the *gin.Context itself, it returns an error.
package ginlimit

import (
	"context"
	"net/http"

	"github.com/gin-gonic/gin"

	"letsrealty.io/api/pkg/limits"
)

// A call carries gin's context through the limiter, in the request's context.
type call struct {
	gin      *gin.Context
	admitted bool
}

type callKey struct{}

func callOf(r *http.Request) *call {
	c, _ := r.Context().Value(callKey{}).(*call)
	return c
}

// Middleware returns gin middleware that runs the later handlers only if m admits the request.
// It panics if m lacks a required field.
func Middleware(m limits.Middleware) gin.HandlerFunc {
	limited := m.Wrap(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		current := callOf(r)
		current.admitted = true
		current.gin.Request = r
		current.gin.Next()
	}))
	return func(c *gin.Context) {
		current := &call{gin: c}
		ctx := context.WithValue(c.Request.Context(), callKey{}, current)
		limited.ServeHTTP(c.Writer, c.Request.WithContext(ctx))
		if !current.admitted {
			c.Abort()
		}
	}
}

// FromContext turns a function of gin's context into a Key, Cost or Estimate for a [limits.Middleware].
// The result panics unless that middleware is mounted with [Middleware].
func FromContext[T any](f func(*gin.Context) T) func(*http.Request) T {
	return func(r *http.Request) T {
		current := callOf(r)
		if current == nil {
			panic("ginlimit: FromContext works only under ginlimit.Middleware")
		}
		return f(current.gin)
	}
}
