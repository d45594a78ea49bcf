package leads

import (
	"context"
	"fmt"
	"slices"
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

// A Book is one agency's part of the table. All of it is in one partition, so no read can reach another agency.
// Every read is strongly consistent.
type Book struct {
	*Store
	agencyID string
}

// Of returns an agency's book.
func (s *Store) Of(agencyID string) Book { return Book{Store: s, agencyID: agencyID} }

func (s *Store) timestamp() time.Time { return s.now().UTC().Truncate(time.Millisecond) }

func (b Book) key(sortKey string) dynamo.Item {
	return dynamo.Item{"pk": dynamo.Text(b.agencyID), "sk": dynamo.Text(sortKey)}
}

func sortKeyOf(item dynamo.Item) string { return dynamo.TextOf(item["sk"]) }

// DynamoDB's limits for one batch call.
const (
	maxBatchReads  = 100
	maxBatchWrites = 25
)

// readItems returns the items that exist, by sort key.
func readItems[T any](ctx context.Context, b Book, sortKeys []string) (map[string]T, error) {
	found := map[string]T{}
	for chunk := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(sortKeys))), maxBatchReads) {
		var keys []dynamo.Item
		for _, sortKey := range chunk {
			keys = append(keys, b.key(sortKey))
		}
		err := dynamo.UntilDone(ctx, func() (done bool, err error) {
			out, err := b.db.BatchGetItem(ctx, &dynamodb.BatchGetItemInput{
				RequestItems: map[string]types.KeysAndAttributes{b.table: {Keys: keys, ConsistentRead: aws.Bool(true)}},
			})
			if err != nil {
				return false, err
			}
			for _, item := range out.Responses[b.table] {
				var value T
				if err := attributevalue.UnmarshalMap(item, &value); err != nil {
					return false, err
				}
				found[sortKeyOf(item)] = value
			}
			keys = out.UnprocessedKeys[b.table].Keys
			return len(keys) == 0, nil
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

// query returns up to limit items, and whether more may follow. DynamoDB also stops at 1 MB, which is always
// more than one item.
func (b Book) query(ctx context.Context, keys keyRange, limit int) (items []dynamo.Item, more bool, err error) {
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
