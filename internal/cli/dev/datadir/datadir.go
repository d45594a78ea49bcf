// Package datadir makes the embedded engine's tables outlive its process. The engine has no storage of its own, so
// this package logs each write that the engine accepts, and replays the log at the next start.
package datadir

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"letsrealty.io/api/pkg/dynamotest/engine"
)

// A Dir is an open data folder, and the engine that holds its tables.
type Dir struct {
	lock   *flock.Flock
	engine http.Handler

	mu  sync.Mutex
	log *os.File
	// failure is a write that the engine took and the log did not. From then on the two differ, so nothing is served.
	failure error
}

// Open locks the folder, which it creates if need be, and restores its tables without the items that have expired.
func Open(path string, now time.Time) (d *Dir, err error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	d = &Dir{lock: flock.New(filepath.Join(path, "lock"))}
	if locked, err := d.lock.TryLock(); !locked {
		return nil, cmp.Or(err, errors.New("another `letsrealty dev` is using this folder: stop it, or choose another"))
	}
	logPath := filepath.Join(path, "tables.jsonl")
	if d.engine, err = restore(logPath, now); err == nil {
		d.log, err = os.OpenFile(logPath, os.O_WRONLY|os.O_APPEND, 0o600)
	}
	if err != nil {
		return nil, errors.Join(err, d.lock.Unlock())
	}
	return d, nil
}

// restore replays the log, and replaces it with one write for each live item. That way a start takes time for what
// is stored and for the last run's writes, but not for all the history.
func restore(logPath string, now time.Time) (http.Handler, error) {
	replayed := newReplay(engine.Handler())
	if err := readLog(logPath, replayed.apply); err != nil {
		return nil, err
	}
	writes, err := replayed.compact(now)
	if err != nil {
		return nil, err
	}
	return replayed.engine, writeLog(logPath, writes)
}

// Close frees the folder. It cannot lose anything, because every write has been synced.
func (d *Dir) Close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	_, _ = d.log.Close(), d.lock.Unlock()
}

var loggedOperations = []string{
	"CreateTable", "DeleteTable", "PutItem", "UpdateItem", "DeleteItem", "BatchWriteItem", "TransactWriteItems",
}

// ServeHTTP is the engine, except that it confirms a write only once that is on disk.
func (d *Dir) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		http.Error(w, "incomplete request", http.StatusBadRequest)
		return
	}
	_, operation, _ := strings.Cut(r.Header.Get("X-Amz-Target"), ".")
	reply, err := d.call(write{Operation: operation, Body: body})
	if err != nil {
		http.Error(w, fmt.Sprintf(`{"__type":"InternalServerError","message":%q}`, err), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", reply.Header().Get("Content-Type"))
	w.WriteHeader(reply.Code)
	_, _ = reply.Body.WriteTo(w) // fails only if the caller has gone
}

func (d *Dir) call(w write) (*httptest.ResponseRecorder, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.failure != nil {
		return nil, d.failure
	}
	reply := send(d.engine, w)
	if reply.Code == http.StatusOK && slices.Contains(loggedOperations, w.Operation) {
		if err := appendLine(d.log, w); err != nil {
			d.failure = fmt.Errorf("the data folder cannot be written, so restart `letsrealty dev` once it can: %w", err)
		}
	}
	return reply, d.failure
}

func send(engine http.Handler, w write) *httptest.ResponseRecorder {
	r, _ := http.NewRequest(http.MethodPost, "/", bytes.NewReader(w.Body)) // a constant method and URL
	r.Header.Set("X-Amz-Target", "DynamoDB_20120810."+w.Operation)
	reply := httptest.NewRecorder()
	engine.ServeHTTP(reply, r)
	return reply
}
