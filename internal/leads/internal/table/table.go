// Package table has the keys, the items and the calls of the leads table. Every read is strongly consistent.
package table

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/each"
	"letsrealty.io/api/internal/platform/ids"
)

// A Table is the leads table.
type Table struct {
	Now    func() time.Time
	IDs    ids.Source
	db     *dynamodb.Client
	forget Forget
	name   string
}

// Client is the SDK's, which no other package of the leads names.
type Client = dynamodb.Client

// New returns the table of that name.
func New(db *Client, name string, now func() time.Time, forget Forget) *Table {
	return &Table{db: db, name: name, Now: now, forget: forget, IDs: ids.NewSource()}
}

// A Partition is one agency's part of the table, so no read through it can reach another agency.
type Partition struct {
	*Table
	AgencyID string
	// KeyID is the API key behind the writes, and Record names the response that will be kept with them. Either can be empty.
	KeyID, Record string
}

// Partition returns an agency's part.
func (t *Table) Partition(agencyID string) Partition { return Partition{Table: t, AgencyID: agencyID} }

func (p Partition) key(sortKey string) dynamo.Item {
	return dynamo.Item{"pk": dynamo.Text(p.AgencyID), "sk": dynamo.Text(sortKey)}
}

// SortKeyOf returns an item's sort key.
func SortKeyOf(item dynamo.Item) string { return dynamo.TextOf(item["sk"]) }

// DynamoDB's limits for one call.
const (
	MaxActions     = 100
	maxBatchReads  = 100
	maxBatchWrites = 25
)

// ReadItems returns the items that exist, by sort key.
func ReadItems[T any](ctx context.Context, p Partition, sortKeys []string) (map[string]T, error) {
	stored, err := p.ReadBatch(ctx, sortKeys)
	if err != nil {
		return nil, err
	}
	return DecodeItems[T](stored, sortKeys)
}

// DecodeItems decodes those of the sort keys that were found.
func DecodeItems[T any](stored map[string]dynamo.Item, sortKeys []string) (map[string]T, error) {
	found := map[string]T{}
	for _, sortKey := range sortKeys {
		if item, ok := stored[sortKey]; ok {
			var value T
			if err := attributevalue.UnmarshalMap(item, &value); err != nil {
				return nil, fmt.Errorf("read %s: %w", KindOfKey(sortKey), err)
			}
			found[sortKey] = value
		}
	}
	return found, nil
}

// KindOfKey returns the start of a sort key, without the id or the hash.
func KindOfKey(sortKey string) string {
	if end := strings.IndexAny(sortKey, "#_"); end >= 0 {
		return sortKey[:end]
	}
	return sortKey
}

// ReadAtOnce is ReadBatch for up to MaxActions distinct keys, and never sees part of a transaction.
func (p Partition) ReadAtOnce(ctx context.Context, sortKeys []string) (map[string]dynamo.Item, error) {
	input := &dynamodb.TransactGetItemsInput{TransactItems: each.Map(sortKeys, func(sortKey string) types.TransactGetItem {
		return types.TransactGetItem{Get: &types.Get{TableName: &p.name, Key: p.key(sortKey)}}
	})}
	found := map[string]dynamo.Item{}
	err := dynamo.UntilDone(ctx, func() (done bool, err error) {
		out, err := p.db.TransactGetItems(ctx, input)
		if _, cancelled := errors.AsType[*types.TransactionCanceledException](err); cancelled {
			return false, nil
		}
		if err != nil {
			return false, fmt.Errorf("read items at once: %w", err)
		}
		for _, response := range out.Responses {
			if len(response.Item) > 0 {
				found[SortKeyOf(response.Item)] = response.Item
			}
		}
		return true, nil
	})
	return found, err
}

// ReadBatch returns the items that exist, by sort key. It can see part of a transaction.
func (p Partition) ReadBatch(ctx context.Context, sortKeys []string) (map[string]dynamo.Item, error) {
	found := map[string]dynamo.Item{}
	for chunk := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(sortKeys))), maxBatchReads) {
		var keys []dynamo.Item
		for _, sortKey := range chunk {
			keys = append(keys, p.key(sortKey))
		}
		err := dynamo.UntilNoneLeft(ctx, len(keys), func() (left int, err error) {
			out, err := p.db.BatchGetItem(ctx, &dynamodb.BatchGetItemInput{
				RequestItems: map[string]types.KeysAndAttributes{p.name: {Keys: keys, ConsistentRead: aws.Bool(true)}},
			})
			if err != nil {
				return 0, err
			}
			for _, item := range out.Responses[p.name] {
				found[SortKeyOf(item)] = item
			}
			keys = out.UnprocessedKeys[p.name].Keys
			return len(keys), nil
		})
		if err != nil {
			return nil, fmt.Errorf("read items: %w", err)
		}
	}
	return found, nil
}
