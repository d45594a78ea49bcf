package partition

import (
	"cmp"
	"context"
	"fmt"
	"iter"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"letsrealty.io/api/internal/platform/dynamo"
)

// A Range is the sort keys from Low to High, both included.
type Range struct {
	Low, High  string
	Descending bool
	// PageSize, if set, replaces the constant [PageSize] in Pages and Walk.
	PageSize int
}

// Under returns the range of the sort keys that have the prefix. No key has a character that sorts after the tilde.
func Under(prefix string) Range { return Range{Low: prefix, High: prefix + "~"} }

// PageSize is how many items Pages and Walk ask for at a time.
const PageSize = 500

func (p Partition) paginator(keys Range, size int) *dynamodb.QueryPaginator {
	return dynamodb.NewQueryPaginator(p.DB, &dynamodb.QueryInput{
		TableName:              &p.Table,
		KeyConditionExpression: aws.String("pk = :agency AND sk BETWEEN :low AND :high"),
		ExpressionAttributeValues: dynamo.Item{
			":agency": dynamo.Text(p.Key),
			":low":    dynamo.Text(keys.Low),
			":high":   dynamo.Text(keys.High),
		},
		ScanIndexForward: aws.Bool(!keys.Descending),
		ConsistentRead:   aws.Bool(true),
		Limit:            aws.Int32(int32(size)),
	})
}

// Pages yields the items of a range, a page at a time. A page can be empty. An error ends the sequence.
func (p Partition) Pages(ctx context.Context, keys Range) iter.Seq2[[]dynamo.Item, error] {
	return func(yield func([]dynamo.Item, error) bool) {
		if keys.Low > keys.High {
			return
		}
		pages := p.paginator(keys, cmp.Or(keys.PageSize, PageSize))
		for pages.HasMorePages() {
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

// Walk yields the items of a range one by one, each as the struct T. An error ends the sequence.
func Walk[T any](ctx context.Context, p Partition, keys Range) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for page, err := range p.Pages(ctx, keys) {
			var values []T
			if err == nil {
				values, err = DecodeAll[T](page)
			}
			if err != nil {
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

// Query returns up to limit items of a range, and whether more may follow.
//
// DynamoDB can end a page anywhere. Query reads on until it has two items, so that a caller who starts the next read at
// the last item returned always makes progress.
func (p Partition) Query(ctx context.Context, keys Range, limit int) (items []dynamo.Item, more bool, err error) {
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
	if len(items) >= limit {
		return items[:limit], true, nil
	}
	return items, pages.HasMorePages(), nil
}
