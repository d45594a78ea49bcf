package table

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/each"
)

// A KeyRange is the sort keys from low to high, both included.
type KeyRange struct {
	Low, High  string
	Descending bool
	// PageSize replaces the default of Pages.
	PageSize int
}

// Under returns the range of the sort keys that have the prefix. No id has a character after the tilde.
func Under(prefix string) KeyRange { return KeyRange{Low: prefix, High: prefix + "~"} }

// PageSize is how many items a reader of a whole range asks for at a time.
const PageSize = 500

func (p Partition) paginator(keys KeyRange, size int) *dynamodb.QueryPaginator {
	return dynamodb.NewQueryPaginator(p.db, &dynamodb.QueryInput{
		TableName:              &p.name,
		KeyConditionExpression: aws.String("pk = :agency AND sk BETWEEN :low AND :high"),
		ExpressionAttributeValues: dynamo.Item{
			":agency": dynamo.Text(p.AgencyID), ":low": dynamo.Text(keys.Low), ":high": dynamo.Text(keys.High),
		},
		ScanIndexForward: aws.Bool(!keys.Descending),
		ConsistentRead:   aws.Bool(true),
		Limit:            aws.Int32(int32(size)),
	})
}

// Pages yields the items of a range, a page at a time. A page can be empty. An error ends the sequence.
func (p Partition) Pages(ctx context.Context, keys KeyRange) iter.Seq2[[]dynamo.Item, error] {
	return func(yield func([]dynamo.Item, error) bool) {
		for pages := p.paginator(keys, cmp.Or(keys.PageSize, PageSize)); keys.Low <= keys.High && pages.HasMorePages(); {
			out, err := pages.NextPage(ctx)
			if err != nil {
				yield(nil, fmt.Errorf("query items: %w", err))
				return
			}
			if !yield(out.Items, nil) {
				return
			}
		}
	}
}

// Walk is Pages, item by item.
func Walk[T any](ctx context.Context, p Partition, keys KeyRange) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for page, err := range p.Pages(ctx, keys) {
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

// Query returns up to limit items, and whether more may follow. DynamoDB can end a page anywhere. Query reads on until
// it has two items, so that a caller who starts its next read at the last one always moves on.
func (p Partition) Query(ctx context.Context, keys KeyRange, limit int) (items []dynamo.Item, more bool, err error) {
	if keys.Low > keys.High {
		return nil, false, nil
	}
	pages := p.paginator(keys, limit)
	for len(items) < min(limit, 2) && pages.HasMorePages() {
		out, err := pages.NextPage(ctx)
		if err != nil {
			return nil, false, fmt.Errorf("query items: %w", err)
		}
		items = append(items, out.Items...)
	}
	return items[:min(len(items), limit)], len(items) >= limit || pages.HasMorePages(), nil
}

// Decode reads items as values of an item type.
func Decode[T any](items []dynamo.Item) (values []T, err error) {
	err = attributevalue.UnmarshalListOfMaps(items, &values)
	return values, err
}

// Sweep deletes the items of a range.
func (p Partition) Sweep(ctx context.Context, keys KeyRange) error {
	for items, err := range p.Pages(ctx, keys) {
		if err = cmp.Or(err, p.DeleteItems(ctx, items)); err != nil {
			return err
		}
	}
	return nil
}

// DeleteItems deletes items, with no condition.
func (p Partition) DeleteItems(ctx context.Context, items []dynamo.Item) error {
	for batch := range slices.Chunk(items, maxBatchWrites) {
		requests := each.Map(batch, func(item dynamo.Item) types.WriteRequest {
			return types.WriteRequest{DeleteRequest: &types.DeleteRequest{Key: p.key(SortKeyOf(item))}}
		})
		err := dynamo.UntilNoneLeft(ctx, len(requests), func() (left int, err error) {
			out, err := p.db.BatchWriteItem(ctx, &dynamodb.BatchWriteItemInput{
				RequestItems: map[string][]types.WriteRequest{p.name: requests},
			})
			if err != nil {
				return 0, fmt.Errorf("delete items: %w", err)
			}
			requests = out.UnprocessedItems[p.name]
			return len(requests), nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// ScanOther returns a page of another table, whose only key is "pk", and the key after which the next begins, if one does.
func (t *Table) ScanOther(ctx context.Context, name, after string, limit int32) ([]dynamo.Item, string, error) {
	input := &dynamodb.ScanInput{TableName: &name, Limit: &limit, ConsistentRead: aws.Bool(true)}
	if after != "" {
		input.ExclusiveStartKey = dynamo.Item{"pk": dynamo.Text(after)}
	}
	out, err := t.db.Scan(ctx, input)
	if err != nil {
		return nil, "", fmt.Errorf("scan table %s: %w", name, err)
	}
	return out.Items, dynamo.TextOf(out.LastEvaluatedKey["pk"]), nil
}
