package leads

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/ids"
)

// A Store is the leads table.
type Store struct {
	db    *dynamodb.Client
	table string
	now   func() time.Time
	ids   ids.Source
}

// NewStore returns a Store on the table.
func NewStore(db *dynamodb.Client, table string, now func() time.Time) *Store {
	return &Store{db: db, table: table, now: now, ids: ids.NewSource()}
}

// An Agency is one agency's part of the table. All of it is in one partition, so no read can reach another agency.
// Every read is strongly consistent.
type Agency struct {
	*Store
	agencyID string
}

// Agency returns one agency's part of the table.
func (s *Store) Agency(agencyID string) Agency { return Agency{Store: s, agencyID: agencyID} }

func (s *Store) timestamp() time.Time { return s.now().UTC().Truncate(time.Millisecond) }

func (b Agency) key(sortKey string) dynamo.Item {
	return dynamo.Item{"pk": dynamo.Text(b.agencyID), "sk": dynamo.Text(sortKey)}
}

func sortKeyOf(item dynamo.Item) string { return dynamo.TextOf(item["sk"]) }

// DynamoDB's limits for one call.
const (
	maxActions     = 100
	maxBatchReads  = 100
	maxBatchWrites = 25
)

// readItems returns the items that exist, by sort key.
func readItems[T any](ctx context.Context, b Agency, sortKeys []string) (map[string]T, error) {
	stored, err := b.readBatch(ctx, sortKeys)
	if err != nil {
		return nil, err
	}
	return decodeItems[T](stored, sortKeys)
}

func decodeItems[T any](stored map[string]dynamo.Item, sortKeys []string) (map[string]T, error) {
	found := map[string]T{}
	for _, sortKey := range sortKeys {
		if item, ok := stored[sortKey]; ok {
			var value T
			if err := attributevalue.UnmarshalMap(item, &value); err != nil {
				return nil, fmt.Errorf("read %s: %w", kindOfKey(sortKey), err)
			}
			found[sortKey] = value
		}
	}
	return found, nil
}

// kindOfKey returns the start of a sort key, without the id or the hash.
func kindOfKey(sortKey string) string {
	if end := strings.IndexAny(sortKey, "#_"); end >= 0 {
		return sortKey[:end]
	}
	return sortKey
}

// readAtOnce is readBatch for up to maxActions distinct keys, and never sees part of a transaction.
func (b Agency) readAtOnce(ctx context.Context, sortKeys []string) (map[string]dynamo.Item, error) {
	input := &dynamodb.TransactGetItemsInput{TransactItems: mapped(sortKeys, func(sortKey string) types.TransactGetItem {
		return types.TransactGetItem{Get: &types.Get{TableName: &b.table, Key: b.key(sortKey)}}
	})}
	found := map[string]dynamo.Item{}
	err := dynamo.UntilDone(ctx, func() (done bool, err error) {
		out, err := b.db.TransactGetItems(ctx, input)
		if _, cancelled := errors.AsType[*types.TransactionCanceledException](err); cancelled {
			return false, nil
		}
		if err != nil {
			return false, fmt.Errorf("read items at once: %w", err)
		}
		for _, response := range out.Responses {
			if len(response.Item) > 0 {
				found[sortKeyOf(response.Item)] = response.Item
			}
		}
		return true, nil
	})
	return found, err
}

func (b Agency) readBatch(ctx context.Context, sortKeys []string) (map[string]dynamo.Item, error) {
	found := map[string]dynamo.Item{}
	for chunk := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(sortKeys))), maxBatchReads) {
		var keys []dynamo.Item
		for _, sortKey := range chunk {
			keys = append(keys, b.key(sortKey))
		}
		err := dynamo.UntilNoneLeft(ctx, len(keys), func() (left int, err error) {
			out, err := b.db.BatchGetItem(ctx, &dynamodb.BatchGetItemInput{
				RequestItems: map[string]types.KeysAndAttributes{b.table: {Keys: keys, ConsistentRead: aws.Bool(true)}},
			})
			if err != nil {
				return 0, err
			}
			for _, item := range out.Responses[b.table] {
				found[sortKeyOf(item)] = item
			}
			keys = out.UnprocessedKeys[b.table].Keys
			return len(keys), nil
		})
		if err != nil {
			return nil, fmt.Errorf("read items: %w", err)
		}
	}
	return found, nil
}

// A keyRange is the sort keys from low to high, both included.
type keyRange struct {
	low, high  string
	descending bool
}

// under returns the range of the sort keys that have the prefix. No id has a character after the tilde.
func under(prefix string) keyRange { return keyRange{low: prefix, high: prefix + "~"} }

// pages yields the items of a range, a page at a time. An error ends the sequence.
func (b Agency) pages(ctx context.Context, keys keyRange) iter.Seq2[[]dynamo.Item, error] {
	const pageSize = 500
	return func(yield func([]dynamo.Item, error) bool) {
		for last, more := "", true; more; {
			var items []dynamo.Item
			var err error
			items, more, err = b.query(ctx, keys, pageSize)
			// A range includes its ends, so a page begins with the last item of the one before.
			items = slices.DeleteFunc(items, func(item dynamo.Item) bool { return sortKeyOf(item) == last })
			if !yield(items, err) || len(items) == 0 {
				return
			}
			if last = sortKeyOf(items[len(items)-1]); keys.descending {
				keys.high = last
			} else {
				keys.low = last
			}
		}
	}
}

// walk is pages, item by item.
func walk[T any](ctx context.Context, b Agency, keys keyRange) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for page, err := range b.pages(ctx, keys) {
			var values []T
			if err = cmp.Or(err, attributevalue.UnmarshalListOfMaps(page, &values)); err != nil {
				yield(*new(T), err)
				return
			}
			for _, value := range values {
				if !yield(value, nil) {
					return
				}
			}
		}
	}
}

// query returns up to limit items, and whether more may follow. DynamoDB also stops at 1 MB, which is always
// more than one item.
func (b Agency) query(ctx context.Context, keys keyRange, limit int) (items []dynamo.Item, more bool, err error) {
	if keys.low > keys.high {
		return nil, false, nil
	}
	out, err := b.db.Query(ctx, &dynamodb.QueryInput{
		TableName:              &b.table,
		KeyConditionExpression: aws.String("pk = :agency AND sk BETWEEN :low AND :high"),
		ExpressionAttributeValues: dynamo.Item{
			":agency": dynamo.Text(b.agencyID), ":low": dynamo.Text(keys.low), ":high": dynamo.Text(keys.high),
		},
		ScanIndexForward: aws.Bool(!keys.descending),
		ConsistentRead:   aws.Bool(true),
		Limit:            aws.Int32(int32(limit)),
	})
	if err != nil {
		return nil, false, fmt.Errorf("query items: %w", err)
	}
	return out.Items, len(out.Items) == limit || len(out.LastEvaluatedKey) > 0, nil
}
