package compat

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
	"time"

	"letsrealty.io/api/internal/migrate"
	"letsrealty.io/api/internal/testkit/apitest"
	"letsrealty.io/api/internal/testkit/frozen"
	"letsrealty.io/api/internal/testkit/testdb"
	"letsrealty.io/api/pkg/dynamotest"
)

var snapshots = []string{
	"tables-v1", "tables-v2", "tables-v3", "tables-v4", "tables-v1-v2", "tables-v1-v3", "tables-v2-v3",
}

// servedUnmigrated lists the snapshots that the API must also serve before `letsrealty migrate` has run.
var servedUnmigrated = []string{"tables-v4"}

// An upgrade is today's code on a snapshot's tables, a little after it was taken.
type upgrade struct {
	*apitest.Deployment
	frozen.Snapshot
	handler http.Handler
}

func load(t *testing.T, name string) *upgrade {
	db := testdb.Embedded(t)
	u := &upgrade{Snapshot: frozen.Load(t, db.Client(), name)}
	u.Deployment = apitest.New(t, db, func() time.Time { return u.At })
	u.handler = u.Handler()
	return u
}

func (u *upgrade) migration(faults ...dynamotest.Interceptor) migrate.Deployment {
	return u.App(faults...).Migrator()
}

func (u *upgrade) migrate(t *testing.T) {
	t.Helper()
	if _, err := u.migration().All(t.Context()); err != nil {
		t.Fatal(err)
	}
}

// forEachUpgrade runs the test on every snapshot after its migration, and on those in servedUnmigrated before it too.
func forEachUpgrade(t *testing.T, test func(*testing.T, *upgrade)) {
	for _, name := range snapshots {
		t.Run(name, func(t *testing.T) {
			u := load(t, name)
			u.migrate(t)
			test(t, u)
		})
	}
	for _, name := range servedUnmigrated {
		t.Run(name+" unmigrated", func(t *testing.T) {
			u := load(t, name)
			// The migration finishes abandoned erasures. Without it, the schedule does.
			if _, err := u.App().Leads.FinishErasures(t.Context(), 0); err != nil {
				t.Fatal(err)
			}
			test(t, u)
		})
	}
}

// forEachAgency runs the test on the named scenario of every snapshot that has it. An empty name means all scenarios.
func forEachAgency(t *testing.T, scenario string, test func(*testing.T, caller)) {
	t.Parallel()
	ran := 0
	forEachUpgrade(t, func(t *testing.T, u *upgrade) {
		for _, a := range u.Agencies {
			if scenario == "" || a.Name == scenario {
				ran++
				t.Run(a.Name, func(t *testing.T) { test(t, caller{t: t, upgrade: u, Agency: a}) })
			}
		}
	})
	if ran == 0 {
		t.Errorf("no snapshot has the scenario %q", scenario)
	}
}

// A caller sends requests as one agency of a snapshot.
type caller struct {
	t *testing.T
	*upgrade
	frozen.Agency
}

// send makes the request, and fails the test unless the response has r.Status.
func (c caller) send(r frozen.Request) *httptest.ResponseRecorder {
	c.t.Helper()
	c.At = c.At.Add(time.Second)
	w := httptest.NewRecorder()
	req := httptest.NewRequest(r.Method, r.Path, strings.NewReader(r.Body))
	req.Header = http.Header{
		"Authorization": {"Bearer " + cmp.Or(r.Secret, c.Secret)},
		"Content-Type":  {"application/json"},
	}
	if r.Key != "" {
		req.Header.Set("Idempotency-Key", r.Key)
	}
	c.handler.ServeHTTP(w, req)
	if w.Code != r.Status {
		c.t.Fatalf("%s %s %s: status %d, want %d: %s", r.Method, r.Path, r.Body, w.Code, r.Status, w.Body)
	}
	return w
}

func call[T any](c caller, method, path, body string, status int) (value T) {
	c.t.Helper()
	w := c.send(frozen.Request{Method: method, Path: path, Body: body, Status: status})
	if err := json.Unmarshal(w.Body.Bytes(), &value); err != nil {
		c.t.Fatal(err)
	}
	return value
}

// includes tells whether the JSON value got has everything in want. It may have new members.
func includes(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		members, _ := got.(map[string]any)
		for name, value := range want {
			if member, ok := members[name]; !ok || !includes(member, value) {
				return false
			}
		}
		return true
	case []any:
		elements, _ := got.([]any)
		for i := range min(len(want), len(elements)) {
			if !includes(elements[i], want[i]) {
				return false
			}
		}
		return len(elements) == len(want)
	}
	return reflect.DeepEqual(got, want)
}
