// Package skipped lets a guard tell the limiters around it that it has answered a request in the handler's place,
// without either library importing the other.
package skipped

import "context"

type listenerKey struct{}

// Listen returns a context on which Report calls f.
func Listen(ctx context.Context, f func()) context.Context {
	return context.WithValue(ctx, listenerKey{}, f)
}

// Report calls the function given to Listen, to say that the request's handler will not run.
func Report(ctx context.Context) {
	if f, ok := ctx.Value(listenerKey{}).(func()); ok {
		f()
	}
}
