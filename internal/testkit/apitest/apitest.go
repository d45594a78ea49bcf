// Package apitest runs the real API for a test, on throw-away tables.
package apitest

import (
	"bytes"
	"context"
	"iter"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/app"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/ids"
	"letsrealty.io/api/internal/platform/telemetry"
	"letsrealty.io/api/internal/testkit/testdb"
	"letsrealty.io/api/pkg/dynamotest"
)

// OwnersBody is the body of the manual's first example.
const OwnersBody = `{ "source": "CRM anterior", "type": "registration", "person": { "name": "Luis", "phone": "8888 0000" } }`

// A Deployment is a set of tables that any number of instances serve.
type Deployment struct {
	*testdb.DB
	Accounts *accounts.Store
	// LocalWebhooks lets the instances that are built from now on accept webhooks on this machine.
	LocalWebhooks bool
	t             testing.TB
	now           func() time.Time
	mu            sync.Mutex
	log           bytes.Buffer
}

// New returns a deployment on db whose instances tell the time by now.
func New(t testing.TB, db *testdb.DB, now func() time.Time) *Deployment {
	d := &Deployment{DB: db, t: t, now: now}
	d.Accounts = app.NewAccounts(d.Config())
	return d
}

// NewAgency adds an agency in Costa Rica, and returns its first key.
func (d *Deployment) NewAgency() accounts.NewKey {
	d.t.Helper()
	agency, err := d.Accounts.CreateAgency(d.t.Context(), "Test agency", "CR")
	if err != nil {
		d.t.Fatal(err)
	}
	return d.NewKey(agency.ID)
}

// NewKey adds a key to an agency.
func (d *Deployment) NewKey(agencyID string) accounts.NewKey {
	d.t.Helper()
	return d.NewKeyWith(agencyID, accounts.KeyOptions{Name: "test key"})
}

// NewKeyWith adds a key with the given options, such as a scope or a source.
func (d *Deployment) NewKeyWith(agencyID string, options accounts.KeyOptions) accounts.NewKey {
	d.t.Helper()
	key, err := d.Accounts.CreateKey(d.t.Context(), agencyID, options)
	if err != nil {
		d.t.Fatal(err)
	}
	return key
}

// Config returns the configuration of a new instance, whose DynamoDB calls go through the interceptors.
func (d *Deployment) Config(interceptors ...dynamotest.Interceptor) app.Config {
	logger := telemetry.NewLogger(&d.log, "test")
	return app.Config{
		DB: d.Client(interceptors...), Tables: d.Tables, Now: d.now, LocalWebhooks: d.LocalWebhooks,
		Log: func(ctx context.Context, r telemetry.Request) {
			d.mu.Lock()
			defer d.mu.Unlock()
			logger.Log(ctx, r)
		},
	}
}

// App builds a new instance's stores. Unlike Handler and Worker, it is not held to the permissions in the template.
func (d *Deployment) App(interceptors ...dynamotest.Interceptor) *app.App {
	d.t.Helper()
	service, err := app.New(d.Config(interceptors...))
	if err != nil {
		d.t.Fatal(err)
	}
	return service
}

// Handler returns a new instance, held to the permissions in the template.
func (d *Deployment) Handler(interceptors ...dynamotest.Interceptor) http.Handler {
	d.t.Helper()
	return d.underIAM(func(iam dynamotest.Interceptor) http.Handler {
		handler, err := d.App(append([]dynamotest.Interceptor{iam}, interceptors...)...).Handler()
		if err != nil {
			d.t.Fatal(err)
		}
		return handler
	})
}

// Serve starts a new instance on a socket, and returns its URL.
func (d *Deployment) Serve(interceptors ...dynamotest.Interceptor) string {
	d.t.Helper()
	server := httptest.NewServer(d.Handler(interceptors...))
	d.t.Cleanup(server.Close)
	return server.URL
}

// Log returns all that the instances have logged.
func (d *Deployment) Log() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.log.String()
}

// Stored returns an agency's leads and activities, read without spending its quota.
func (d *Deployment) Stored(agencyID string) (all []lead.Lead, activities []lead.Activity) {
	d.t.Helper()
	store := d.Leads(agencyID)
	all = collect(d.t, store.AllLeads(d.t.Context()))
	for _, lead := range all {
		activities = append(activities, collect(d.t, store.AllActivities(d.t.Context(), lead))...)
	}
	return all, activities
}

func collect[T any](t testing.TB, items iter.Seq2[T, error]) (all []T) {
	t.Helper()
	for item, err := range items {
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, item)
	}
	return all
}

// AbandonErasure begins to erase a lead, on an instance that dies before it has swept the activities.
func (d *Deployment) AbandonErasure(key accounts.NewKey, leadID string) {
	d.t.Helper()
	w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodDelete, "/v1/leads/"+leadID, nil)
	r.Header.Set("Authorization", "Bearer "+key.Secret)
	d.Handler(dynamotest.Die(dynamotest.Death{Op: "BatchWriteItem"})).ServeHTTP(w, r)
	if w.Code != http.StatusServiceUnavailable {
		d.t.Fatalf("the erasure was not cut short: %d %s", w.Code, w.Body)
	}
}

// AddActivities stores notes under a lead's id directly, which is much quicker than a request for each.
func (d *Deployment) AddActivities(agencyID, leadID string, count int) {
	d.t.Helper()
	source := ids.NewSource()
	var requests []types.WriteRequest
	for range count {
		id := source.New(ids.Activity, d.now())
		requests = append(requests, types.WriteRequest{PutRequest: &types.PutRequest{Item: dynamo.Item{
			"pk": dynamo.Text(agencyID), "sk": dynamo.Text("activity#" + leadID + "#" + id),
			"id": dynamo.Text(id), "lead_id": dynamo.Text(leadID), "type": dynamo.Text(lead.TypeNote),
		}}})
	}
	for batch := range slices.Chunk(requests, 25) {
		input := &dynamodb.BatchWriteItemInput{RequestItems: map[string][]types.WriteRequest{d.Tables.Leads: batch}}
		if _, err := d.Client().BatchWriteItem(d.t.Context(), input); err != nil {
			d.t.Fatal(err)
		}
	}
}
