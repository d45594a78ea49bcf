// Package engine runs the embedded, in-memory DynamoDB engine of local runs and tests.
// It wraps github.com/truora/minidyn, and production code should never import it.
//
// minidyn evaluates every request, but it copies or scans whole tables to do so, which is slow for a large table. So
// this package stores the items itself, in key order. For each request it loads into minidyn only the items that the
// request can touch, and then stores what minidyn made of them.
package engine

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/truora/minidyn/server"
)

// An Engine is an in-memory database that serves DynamoDB's HTTP protocol. It is safe for concurrent use.
type Engine struct {
	mu sync.Mutex
	// scratch is the minidyn in which requests run. It has every table's definition, but no items between requests.
	scratch *server.Client
	tables  map[string]*table
	watch   func(Change)
}

// New returns an empty engine.
func New() *Engine { return &Engine{scratch: server.NewClient(), tables: map[string]*table{}} }

// Handler returns a new, empty engine as an http.Handler.
func Handler() http.Handler { return New() }

// ServeHTTP answers one DynamoDB request. Requests run one at a time, but the body is read and the reply is written
// outside the lock, so that a stalled client cannot block the others.
func (e *Engine) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		http.Error(w, "incomplete request", http.StatusBadRequest)
		return
	}
	_, operation, _ := strings.Cut(r.Header.Get("X-Amz-Target"), ".")
	reply, err := e.call(r.Context(), operation, body)
	w.Header().Set("Content-Type", "application/x-amz-json-1.0")
	if err != nil {
		w.WriteHeader(http.StatusBadRequest)
		reply = exceptionOf(err)
	}
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(reply) // fails only if the caller has gone
}

func (e *Engine) call(ctx context.Context, operation string, body []byte) (any, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	defer e.scratch.ClearAllTables()
	switch operation {
	case "CreateTable":
		return decoded(ctx, body, e.createTable)
	case "UpdateTable":
		return decoded(ctx, body, e.scratch.UpdateTable)
	case "DeleteTable":
		return decoded(ctx, body, e.deleteTable)
	case "DescribeTable":
		return decoded(ctx, body, e.describeTable)
	case "GetItem":
		return decoded(ctx, body, e.getItem)
	case "BatchGetItem":
		return decoded(ctx, body, e.batchGetItem)
	case "TransactGetItems":
		return decoded(ctx, body, e.transactGetItems)
	case "Query":
		return decoded(ctx, body, e.query)
	case "Scan":
		return decoded(ctx, body, e.scan)
	case "PutItem":
		return decoded(ctx, body, e.putItem)
	case "UpdateItem":
		return decoded(ctx, body, e.updateItem)
	case "DeleteItem":
		return decoded(ctx, body, e.deleteItem)
	case "BatchWriteItem":
		return decoded(ctx, body, e.batchWriteItem)
	case "TransactWriteItems":
		return decoded(ctx, body, e.transactWriteItems)
	}
	return nil, &exception{Type: "UnknownOperationException", Message: "unsupported operation " + operation}
}

func decoded[In, Out any](ctx context.Context, body []byte, run func(context.Context, *In) (*Out, error)) (any, error) {
	var input In
	if err := json.Unmarshal(body, &input); err != nil {
		return nil, &exception{Type: "SerializationException", Message: err.Error()}
	}
	return run(ctx, &input)
}

// Serve runs an engine, or a handler that wraps one, on the listener until stop is called.
func Serve(listener net.Listener, engine http.Handler) (stop func()) {
	srv := &http.Server{Handler: engine, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = srv.Serve(listener) }() // ends when closed
	return func() { _ = srv.Close() }
}
