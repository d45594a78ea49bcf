package webhooks

import (
	"context"
	"errors"
	"math"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/each"
)

const noLimit = math.MaxInt32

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

// wasApplied interprets the error of a conditional write. Losing to another write is not an error.
func wasApplied(err error) (bool, error) {
	_, conditionFailed := errors.AsType[*types.ConditionalCheckFailedException](err)
	_, conflicted := errors.AsType[*types.TransactionConflictException](err)
	if conditionFailed || conflicted {
		return false, nil
	}
	return err == nil, err
}

func (s *Store) putAll(ctx context.Context, items []dynamo.Item) error {
	return dynamo.PutAll(ctx, s.db, s.table, items)
}

func (s *Store) deleteAll(ctx context.Context, items []dynamo.Item) error {
	keys := each.Map(items, func(item dynamo.Item) dynamo.Item { return dynamo.Item{"pk": item["pk"], "sk": item["sk"]} })
	return dynamo.DeleteAll(ctx, s.db, s.table, keys)
}
