package dynamo

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/internal/platform/each"
)

// MaxBatchWrites is the most writes that one BatchWriteItem takes.
const MaxBatchWrites = 25

// Commit applies the writes as one transaction. If DynamoDB cancels it, Commit returns false and no error: nothing was
// written, and the caller can read again and retry. A transaction that is invalid is an error, because no retry helps.
func Commit(ctx context.Context, db *dynamodb.Client, writes []types.TransactWriteItem) (committed bool, err error) {
	_, err = db.TransactWriteItems(ctx, &dynamodb.TransactWriteItemsInput{TransactItems: writes})
	if cancelled, ok := errors.AsType[*types.TransactionCanceledException](err); ok {
		isInvalid := func(r types.CancellationReason) bool { return aws.ToString(r.Code) == "ValidationError" }
		if !slices.ContainsFunc(cancelled.CancellationReasons, isInvalid) {
			return false, nil
		}
	}
	return err == nil, err
}

// PutAll stores the items in batches, with no conditions.
func PutAll(ctx context.Context, db *dynamodb.Client, table string, items []Item) error {
	return writeAll(ctx, db, table, "put items", each.Map(items, func(item Item) types.WriteRequest {
		return types.WriteRequest{PutRequest: &types.PutRequest{Item: item}}
	}))
}

// DeleteAll deletes the items that have the keys, in batches, with no conditions.
func DeleteAll(ctx context.Context, db *dynamodb.Client, table string, keys []Item) error {
	return writeAll(ctx, db, table, "delete items", each.Map(keys, func(key Item) types.WriteRequest {
		return types.WriteRequest{DeleteRequest: &types.DeleteRequest{Key: key}}
	}))
}

func writeAll(ctx context.Context, db *dynamodb.Client, table, action string, requests []types.WriteRequest) error {
	for batch := range slices.Chunk(requests, MaxBatchWrites) {
		err := UntilNoneLeft(ctx, len(batch), func() (left int, err error) {
			input := &dynamodb.BatchWriteItemInput{RequestItems: map[string][]types.WriteRequest{table: batch}}
			output, err := db.BatchWriteItem(ctx, input)
			if err != nil {
				return 0, fmt.Errorf("%s: %w", action, err)
			}
			batch = output.UnprocessedItems[table]
			return len(batch), nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
