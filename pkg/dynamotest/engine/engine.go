// Package engine runs the embedded, in-memory DynamoDB engine of local runs and tests.
// It wraps github.com/truora/minidyn, and production code should never import it.
package engine

import (
	"bytes"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"

	"github.com/truora/minidyn/server"
)

// Handler returns a new, empty engine.
func Handler() http.Handler {
	var mu sync.Mutex // minidyn crashes on concurrent CreateTable
	db := server.NewServer()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The network stays outside the lock, so that a stalled client holds up no other.
		body, err := io.ReadAll(r.Body)
		if err != nil {
			http.Error(w, "incomplete request", http.StatusBadRequest)
			return
		}
		r = r.WithContext(r.Context())
		r.Body = io.NopCloser(bytes.NewReader(body))
		reply := httptest.NewRecorder()
		func() {
			mu.Lock()
			defer mu.Unlock()
			db.ServeHTTP(reply, r)
		}()
		w.Header().Set("Content-Type", reply.Header().Get("Content-Type"))
		w.WriteHeader(reply.Code)
		_, _ = reply.Body.WriteTo(w)
	})
}

// Serve runs a new engine on the listener until stop is called.
func Serve(listener net.Listener) (stop func()) { return ServeHandler(listener, Handler()) }

// ServeHandler is Serve for an engine that already exists, or for a handler that wraps one.
func ServeHandler(listener net.Listener, engine http.Handler) (stop func()) {
	srv := &http.Server{Handler: engine, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = srv.Serve(listener) }() // ends when closed
	return func() { _ = srv.Close() }
}
