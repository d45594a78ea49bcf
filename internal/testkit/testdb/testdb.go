// Package testdb gives a test its own copy of the API's four tables, and the production client to reach them.
package testdb

import (
	"context"
	"crypto/rand"
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/pkg/dynamotest"
	"letsrealty.io/api/pkg/dynamotest/engine"
)

// EndpointVariable is the environment variable that gives [New] the URL of another engine. An https:// URL is taken
// to be AWS, and is the only case in which tests use the machine's credentials.
const EndpointVariable = "LETSREALTY_TEST_ENDPOINT"

// A DB is a set of throw-away tables.
type DB struct {
	Tables    dynamo.Tables
	config    aws.Config
	transport http.RoundTripper
}

// New creates tables on the engine that [EndpointVariable] names, or on an embedded engine if it is not set.
func New(t testing.TB) *DB {
	t.Helper()
	endpoint := os.Getenv(EndpointVariable)
	if endpoint == "" {
		return Embedded(t)
	}
	cfg := dynamo.LocalConfig(endpoint)
	if !dynamo.IsLocal(endpoint) {
		var err error
		cfg, err = config.LoadDefaultConfig(t.Context(), config.WithBaseEndpoint(endpoint))
		if err != nil {
			t.Fatal(err)
		}
	}
	prefix := "letsrealty-test-" + rand.Text()[:10] + "-"
	db := &DB{config: cfg, transport: http.DefaultTransport, Tables: dynamo.Tables{
		Keys: prefix + "keys", Leads: prefix + "leads", Limits: prefix + "limits", Idempotency: prefix + "idempotency",
	}}
	t.Cleanup(func() {
		for _, table := range db.Tables.Definitions() {
			if _, err := db.Client().DeleteTable(context.Background(),
				&dynamodb.DeleteTableInput{TableName: table.TableName}); err != nil {
				t.Errorf("table %s is left behind: %v", *table.TableName, err)
			}
		}
	})
	db.create(t)
	return db
}

// Embedded returns tables on a new embedded engine. It uses no socket, so it works in a synctest bubble.
func Embedded(t testing.TB) *DB {
	t.Helper()
	db := &DB{
		Tables:    dynamo.LocalTables(),
		config:    dynamo.LocalConfig("http://127.0.0.1:8000"),
		transport: dynamotest.InProcess(engine.Handler()),
	}
	// The engine checks no signature, and signing is a twentieth of a test's work.
	db.config.Credentials = aws.AnonymousCredentials{}
	db.create(t)
	return db
}

func (db *DB) create(t testing.TB) {
	t.Helper()
	if err := dynamo.CreateTables(t.Context(), db.Client(), db.definitions()); err != nil {
		t.Fatal(err)
	}
}

// Client returns the production client, with interceptors, outermost first, in its HTTP client.
func (db *DB) Client(interceptors ...dynamotest.Interceptor) *dynamodb.Client {
	cfg := db.config
	cfg.HTTPClient = &http.Client{
		Timeout:   dynamo.AttemptTimeout,
		Transport: dynamotest.Intercept(db.transport, interceptors...),
	}
	return dynamo.NewClient(cfg)
}

// QuickClient is Client without the wait between retries, for a test that loses many replies on the real clock.
func (db *DB) QuickClient(interceptors ...dynamotest.Interceptor) *dynamodb.Client {
	return dynamodb.New(db.Client(interceptors...).Options(), func(o *dynamodb.Options) {
		o.Retryer = retry.NewStandard(func(s *retry.StandardOptions) {
			s.RateLimiter = ratelimit.None
			s.Backoff = retry.BackoffDelayerFunc(func(int, error) (time.Duration, error) { return 0, nil })
		})
	})
}

// Items returns all the items of a table.
func (db *DB) Items(t testing.TB, table string) []dynamo.Item {
	t.Helper()
	return dynamotest.Scan(t, db.Client(), table)
}
