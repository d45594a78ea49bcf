// Package datadir makes the embedded engine's tables outlive its process. The engine has no storage of its own, so
// this package logs what each request changes, and loads the log at the next start.
package datadir

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"letsrealty.io/api/pkg/dynamotest/engine"
)

// A Dir is an open data folder, and the engine that holds its tables.
type Dir struct {
	// CutEntry is the number of the log's last line if a crash left it incomplete, so that Open dropped it. Otherwise it
	// is 0.
	CutEntry int

	lock    *flock.Flock
	logPath string
	engine  *engine.Engine
	// compacting lets one compaction run at a time.
	compacting sync.Mutex

	mu  sync.Mutex
	log *os.File
	// tables has the request that created each table.
	tables map[string]json.RawMessage
	// changes collects what the current request has written.
	changes []engine.Change
	// needsCompaction is true while the log still has the text of an item that has been deleted or has expired.
	needsCompaction bool
	// failure is set when a write could not be logged. The engine and the log then differ, so every request fails.
	failure error
}

// Open locks the folder, which it creates if need be, and restores its tables without the items that have expired.
// If it fails, it has changed nothing.
func Open(ctx context.Context, path string, now time.Time) (*Dir, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	d := &Dir{
		lock: flock.New(filepath.Join(path, "lock")), logPath: filepath.Join(path, "tables.jsonl"),
		engine: engine.New(), tables: map[string]json.RawMessage{},
	}
	if locked, err := d.lock.TryLock(); !locked {
		return nil, cmp.Or(err, errors.New("another `letsrealty dev` is using this folder: stop it, or choose another"))
	}
	if err := d.load(ctx); err != nil {
		return nil, errors.Join(err, d.lock.Unlock())
	}
	d.DropExpired(now)
	d.engine.Watch(func(c engine.Change) { d.changes = append(d.changes, c) })
	return d, nil
}

// Close compacts the log and unlocks the folder. It cannot lose anything, because every write has been synced.
func (d *Dir) Close() error {
	err := d.Compact()
	d.mu.Lock()
	defer d.mu.Unlock()
	return errors.Join(err, d.log.Close(), d.lock.Unlock())
}

// ServeHTTP answers DynamoDB requests as the engine does, but confirms a write only after it is on disk.
func (d *Dir) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		http.Error(w, "incomplete request", http.StatusBadRequest)
		return
	}
	_, operation, _ := strings.Cut(r.Header.Get("X-Amz-Target"), ".")
	reply, err := d.call(operation, body)
	if err != nil {
		http.Error(w, fmt.Sprintf(`{"__type":"InternalServerError","message":%q}`, err), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", reply.Header().Get("Content-Type"))
	w.WriteHeader(reply.Code)
	_, _ = reply.Body.WriteTo(w) // fails only if the caller has gone
}

func (d *Dir) call(operation string, body []byte) (*httptest.ResponseRecorder, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.failure != nil {
		return nil, d.failure
	}
	d.changes = nil
	reply := d.send(operation, body)
	var err error
	switch {
	case len(d.changes) > 0:
		for _, c := range d.changes {
			d.noteDeletion(c)
		}
		err = appendLine(d.log, entryOf(d.changes...))
	case reply.Code == http.StatusOK && (operation == "CreateTable" || operation == "DeleteTable"):
		err = appendLine(d.log, entry[json.RawMessage]{Operation: operation, Body: body})
	}
	if err != nil {
		d.failure = fmt.Errorf("the data folder cannot be written, so restart `letsrealty dev` once it can: %w", err)
	}
	return reply, d.failure
}

// send passes a request to the engine, and keeps track of the tables.
func (d *Dir) send(operation string, body []byte) *httptest.ResponseRecorder {
	r, _ := http.NewRequest(http.MethodPost, "/", bytes.NewReader(body)) // a constant method and URL
	r.Header.Set("X-Amz-Target", "DynamoDB_20120810."+operation)
	reply := httptest.NewRecorder()
	d.engine.ServeHTTP(reply, r)
	if reply.Code == http.StatusOK && strings.HasSuffix(operation, "Table") {
		var request struct{ TableName string }
		_ = json.Unmarshal(body, &request) // the engine has read it
		switch operation {
		case "CreateTable":
			d.tables[request.TableName] = body
		case "DeleteTable":
			delete(d.tables, request.TableName)
		}
	}
	return reply
}
