package partition

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/each"
)

// Decode converts an item to the struct T. A nil item gives the zero value.
func Decode[T any](item dynamo.Item) (value T, err error) {
	if err := attributevalue.UnmarshalMap(item, &value); err != nil {
		return value, fmt.Errorf("decode a %T: %w", value, err)
	}
	return value, nil
}

// DecodeAll converts each item to the struct T.
func DecodeAll[T any](items []dynamo.Item) (values []T, err error) {
	err = attributevalue.UnmarshalListOfMaps(items, &values)
	return values, err
}

// Get reads one item as the struct T. A missing item gives the zero value.
func Get[T any](ctx context.Context, p Partition, sortKey string) (value T, err error) {
	out, err := p.DB.GetItem(ctx, &dynamodb.GetItemInput{
		TableName:      &p.Table,
		Key:            p.keyOf(sortKey),
		ConsistentRead: aws.Bool(true),
	})
	if err != nil {
		return value, fmt.Errorf("read an item: %w", err)
	}
	return Decode[T](out.Item)
}

// Read returns the items that exist, by sort key, each as the struct T. It uses [Partition.ReadBatch].
func Read[T any](ctx context.Context, p Partition, sortKeys []string) (map[string]T, error) {
	stored, err := p.ReadBatch(ctx, sortKeys)
	if err != nil {
		return nil, err
	}
	values := map[string]T{}
	for sortKey, item := range stored {
		values[sortKey], err = Decode[T](item)
		if err != nil {
			return nil, err
		}
	}
	return values, nil
}

// ReadBatch returns the items that exist, by sort key. It can see some of a transaction's writes and miss others.
func (p Partition) ReadBatch(ctx context.Context, sortKeys []string) (map[string]dynamo.Item, error) {
	found := map[string]dynamo.Item{}
	distinct := slices.Compact(slices.Sorted(slices.Values(sortKeys)))
	for chunk := range slices.Chunk(distinct, maxBatchReads) {
		keys := each.Map(chunk, p.keyOf)
		err := dynamo.UntilNoneLeft(ctx, len(keys), func() (left int, err error) {
			out, err := p.DB.BatchGetItem(ctx, &dynamodb.BatchGetItemInput{
				RequestItems: map[string]types.KeysAndAttributes{p.Table: {Keys: keys, ConsistentRead: aws.Bool(true)}},
			})
			if err != nil {
				return 0, err
			}
			for _, item := range out.Responses[p.Table] {
				found[SortKeyOf(item)] = item
			}
			keys = out.UnprocessedKeys[p.Table].Keys
			return len(keys), nil
		})
		if err != nil {
			return nil, fmt.Errorf("read items: %w", err)
		}
	}
	return found, nil
}

// ReadAtOnce returns the items that exist, by sort key, as they all were at one instant. It takes up to [MaxActions]
// distinct keys, and costs twice as much as [Partition.ReadBatch].
func (p Partition) ReadAtOnce(ctx context.Context, sortKeys []string) (map[string]dynamo.Item, error) {
	gets := each.Map(sortKeys, func(sortKey string) types.TransactGetItem {
		return types.TransactGetItem{Get: &types.Get{TableName: &p.Table, Key: p.keyOf(sortKey)}}
	})
	found := map[string]dynamo.Item{}
	err := dynamo.UntilDone(ctx, func() (done bool, err error) {
		out, err := p.DB.TransactGetItems(ctx, &dynamodb.TransactGetItemsInput{TransactItems: gets})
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

// Scan returns one page of a whole table whose only key is "pk", starting after the given key. next is the key to pass
// for the following page, or empty after the last page.
func Scan(ctx context.Context, db *Client, table, after string, limit int32) ([]dynamo.Item, string, error) {
	input := &dynamodb.ScanInput{TableName: &table, Limit: &limit, ConsistentRead: aws.Bool(true)}
	if after != "" {
		input.ExclusiveStartKey = dynamo.Item{"pk": dynamo.Text(after)}
	}
	out, err := db.Scan(ctx, input)
	if err != nil {
		return nil, "", fmt.Errorf("scan table %s: %w", table, err)
	}
	next := dynamo.TextOf(out.LastEvaluatedKey["pk"])
	return out.Items, next, nil
}
