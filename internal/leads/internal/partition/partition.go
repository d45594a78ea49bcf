// Package partition makes the DynamoDB calls on the leads table, one partition key at a time. It knows nothing about
// leads: package item defines what is stored. Every read is strongly consistent.
//
// The operations on leads write only through [letsrealty.io/api/internal/leads/internal/table.Agency.Writes]. The feed,
// the audit and the migration work on single items, and use this package directly.
package partition

import (
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"letsrealty.io/api/internal/platform/dynamo"
)

// Client is the SDK's DynamoDB client. The alias spares the other packages of the leads an import of the SDK.
type Client = dynamodb.Client

// A Partition is the items of a table that have one partition key. No read through it can reach another key's items,
// which is what keeps agencies apart.
type Partition struct {
	DB    *Client
	Table string
	Key   string
}

// In returns another partition of the same table.
func (p Partition) In(key string) Partition {
	p.Key = key
	return p
}

// DynamoDB's limits for one call.
const (
	// MaxActions is the most items that one transaction can read or write.
	MaxActions    = 100
	maxBatchReads = 100
)

func (p Partition) keyOf(sortKey string) dynamo.Item {
	return dynamo.Item{"pk": dynamo.Text(p.Key), "sk": dynamo.Text(sortKey)}
}

// SortKeyOf returns an item's sort key.
func SortKeyOf(item dynamo.Item) string { return dynamo.TextOf(item["sk"]) }
