package partition

import (
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/each"
)

// DeleteRange deletes every item of a range.
func (p Partition) DeleteRange(ctx context.Context, keys Range) error {
	for items, err := range p.Pages(ctx, keys) {
		if err != nil {
			return err
		}
		if err := p.DeleteItems(ctx, items); err != nil {
			return err
		}
	}
	return nil
}

// DeleteItems deletes items that have been read from the partition. It works in batches, with no conditions.
func (p Partition) DeleteItems(ctx context.Context, items []dynamo.Item) error {
	for batch := range slices.Chunk(items, maxBatchWrites) {
		requests := each.Map(batch, func(item dynamo.Item) types.WriteRequest {
			return types.WriteRequest{DeleteRequest: &types.DeleteRequest{Key: p.keyOf(SortKeyOf(item))}}
		})
		err := dynamo.UntilNoneLeft(ctx, len(requests), func() (left int, err error) {
			out, err := p.DB.BatchWriteItem(ctx, &dynamodb.BatchWriteItemInput{
				RequestItems: map[string][]types.WriteRequest{p.Table: requests},
			})
			if err != nil {
				return 0, fmt.Errorf("delete items: %w", err)
			}
			requests = out.UnprocessedItems[p.Table]
			return len(requests), nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
