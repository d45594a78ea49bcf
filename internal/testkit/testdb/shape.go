package testdb

import (
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/pkg/dynamotest"
)

// isAdoptersShape is written only between runs of the tests.
var isAdoptersShape bool

// OnBothShapes runs a library's tests twice, and returns their exit code. In the second run the limits and idempotency
// tables have keys like an adopter's own.
func OnBothShapes(run func() int) int {
	code := run()
	isAdoptersShape = true
	return max(code, run())
}

// Shape returns the key and TTL attributes of the libraries' tables in this run of [OnBothShapes].
func Shape() (partitionKey, sortKey, ttlAttribute string) {
	if isAdoptersShape {
		return "PK", "SK", "ttl"
	}
	return "", "", ""
}

func (db *DB) definitions() []*dynamodb.CreateTableInput {
	tables := db.Tables.Definitions()
	for i, table := range tables {
		if name := *table.TableName; isAdoptersShape && (name == db.Tables.Limits || name == db.Tables.Idempotency) {
			tables[i] = dynamotest.Table(name, "PK", "SK")
		}
	}
	return tables
}

// KeyOf returns the key of an item in the limits or the idempotency table.
func (db *DB) KeyOf(item dynamo.Item) dynamo.Item {
	if isAdoptersShape {
		return dynamo.Item{"PK": item["PK"], "SK": item["SK"]}
	}
	return dynamo.Item{"pk": item["pk"]}
}
