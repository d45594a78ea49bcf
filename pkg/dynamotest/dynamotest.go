// Package dynamotest helps to test code that uses DynamoDB, without an AWS account, a container or a socket. It has
// an in-memory engine, a fake clock, and interceptors that record chosen calls or make them fail.
//
//	db := dynamotest.New(t, idempotency.TableDefinition("idempotency"), ordersTable)
//	client := db.Client(dynamotest.Once("TransactWriteItems", dynamotest.LoseReply))
//
// Interceptors sit in the SDK's HTTP client, so the SDK's own retries run as they do in production.
//
// The engine wraps github.com/truora/minidyn. It keeps everything in memory, and never deletes expired items. It has
// DynamoDB's limits on expressions, transactions and the size of an item. Import this package from tests
// only: the libraries themselves do not link it.
package dynamotest

import (
	"context"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/pkg/dynamotest/engine"
)

// A DB is an embedded engine with its tables. It uses no socket, so it works inside a testing/synctest bubble.
type DB struct{ transport http.RoundTripper }

// New starts an engine and creates the tables in it. It fails the test if a table cannot be created.
func New(t testing.TB, tables ...*dynamodb.CreateTableInput) *DB {
	t.Helper()
	db, err := start(tables)
	if err != nil {
		t.Fatal(err)
	}
	return db
}

// Table describes a table with string keys, such as one that holds all of a service's items. sortKey may be empty.
func Table(name, partitionKey, sortKey string) *dynamodb.CreateTableInput {
	table := &dynamodb.CreateTableInput{TableName: &name, BillingMode: types.BillingModePayPerRequest}
	for i, role := range []types.KeyType{types.KeyTypeHash, types.KeyTypeRange} {
		if key := []string{partitionKey, sortKey}[i]; key != "" {
			table.KeySchema = append(table.KeySchema, types.KeySchemaElement{AttributeName: &key, KeyType: role})
			table.AttributeDefinitions = append(table.AttributeDefinitions,
				types.AttributeDefinition{AttributeName: &key, AttributeType: types.ScalarAttributeTypeS})
		}
	}
	return table
}

// Start is like [New], for examples and demos that have no testing.TB.
// It panics if a table cannot be created.
func Start(tables ...*dynamodb.CreateTableInput) *DB {
	db, err := start(tables)
	if err != nil {
		panic(err)
	}
	return db
}

// Example is short for Start(tables...).Client().
func Example(tables ...*dynamodb.CreateTableInput) *dynamodb.Client { return Start(tables...).Client() }

func start(tables []*dynamodb.CreateTableInput) (*DB, error) {
	db := &DB{transport: InProcess(engine.Handler())}
	for _, table := range tables {
		if _, err := db.Client().CreateTable(context.Background(), table); err != nil {
			return nil, fmt.Errorf("dynamotest: create table %s: %w", aws.ToString(table.TableName), err)
		}
	}
	return db, nil
}

// Client returns a client whose calls pass through the interceptors, outermost first. Like the SDK's default
// client it tries a call three times, but it waits only a millisecond in between.
func (db *DB) Client(interceptors ...Interceptor) *dynamodb.Client {
	return dynamodb.New(dynamodb.Options{
		Region:       "us-east-1",
		BaseEndpoint: aws.String("http://127.0.0.1:8000"),
		Credentials:  credentials.NewStaticCredentialsProvider("local", "local", ""),
		HTTPClient:   &http.Client{Transport: Intercept(db.transport, interceptors...)},
		Retryer: retry.NewStandard(func(o *retry.StandardOptions) {
			o.RateLimiter = ratelimit.None
			o.Backoff = retry.BackoffDelayerFunc(func(int, error) (time.Duration, error) { return time.Millisecond, nil })
		}),
	})
}

// Items returns all the items of a table.
func (db *DB) Items(t testing.TB, table string) []map[string]types.AttributeValue {
	t.Helper()
	return Scan(t, db.Client(), table)
}

// Scan returns all the items of a table, through a client of any engine.
func Scan(t testing.TB, client *dynamodb.Client, table string) []map[string]types.AttributeValue {
	t.Helper()
	var items []map[string]types.AttributeValue
	pages := dynamodb.NewScanPaginator(client, &dynamodb.ScanInput{TableName: &table, ConsistentRead: aws.Bool(true)})
	for pages.HasMorePages() {
		page, err := pages.NextPage(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		items = append(items, page.Items...)
	}
	return items
}
