package webhooks

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/each"
)

const (
	noLimit = math.MaxInt32
	// maxBatchSize is the most writes that one BatchWriteItem takes.
	maxBatchSize = 25
)

func keyOf(partition, sortKey string) dynamo.Item {
	return dynamo.Item{"pk": dynamo.Text(partition), "sk": dynamo.Text(sortKey)}
}

func sortKeyOf(item dynamo.Item) string { return dynamo.TextOf(item["sk"]) }

// query returns the first items of a partition, up to the limit.
func (s *Store) query(ctx context.Context, partition string, limit int) ([]dynamo.Item, error) {
	pages := dynamodb.NewQueryPaginator(s.db, &dynamodb.QueryInput{
		TableName:                 &s.table,
		KeyConditionExpression:    aws.String("pk = :pk"),
		ExpressionAttributeValues: dynamo.Item{":pk": dynamo.Text(partition)},
		ConsistentRead:            aws.Bool(true),
		Limit:                     aws.Int32(int32(min(limit, 1000))),
	})
	var items []dynamo.Item
	for pages.HasMorePages() && len(items) < limit {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		items = append(items, page.Items...)
	}
	return items[:min(len(items), limit)], nil
}

// commit runs a transaction. It reports false if a condition failed, or if another write got in its way.
func (s *Store) commit(ctx context.Context, writes []types.TransactWriteItem) (committed bool, err error) {
	_, err = s.db.TransactWriteItems(ctx, &dynamodb.TransactWriteItemsInput{TransactItems: writes})
	return wasApplied(err)
}

// wasApplied interprets the error of a conditional write. Losing to another write is not an error.
func wasApplied(err error) (bool, error) {
	_, conditionFailed := errors.AsType[*types.ConditionalCheckFailedException](err)
	_, conflicted := errors.AsType[*types.TransactionConflictException](err)
	_, wasCancelled := errors.AsType[*types.TransactionCanceledException](err)
	if conditionFailed || conflicted || wasCancelled {
		return false, nil
	}
	return err == nil, err
}

func (s *Store) putAll(ctx context.Context, items []dynamo.Item) error {
	return s.writeAll(ctx, each.Map(items, func(item dynamo.Item) types.WriteRequest {
		return types.WriteRequest{PutRequest: &types.PutRequest{Item: item}}
	}))
}

func (s *Store) deleteAll(ctx context.Context, items []dynamo.Item) error {
	return s.writeAll(ctx, each.Map(items, func(item dynamo.Item) types.WriteRequest {
		return types.WriteRequest{DeleteRequest: &types.DeleteRequest{Key: dynamo.Item{"pk": item["pk"], "sk": item["sk"]}}}
	}))
}

func (s *Store) writeAll(ctx context.Context, requests []types.WriteRequest) error {
	for batch := range slices.Chunk(requests, maxBatchSize) {
		err := dynamo.UntilNoneLeft(ctx, len(batch), func() (left int, err error) {
			input := &dynamodb.BatchWriteItemInput{RequestItems: map[string][]types.WriteRequest{s.table: batch}}
			output, err := s.db.BatchWriteItem(ctx, input)
			if err != nil {
				return 0, err
			}
			batch = output.UnprocessedItems[s.table]
			return len(batch), nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
