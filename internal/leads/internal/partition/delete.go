package partition

import (
	"context"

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
	keys := each.Map(items, func(item dynamo.Item) dynamo.Item { return p.keyOf(SortKeyOf(item)) })
	return dynamo.DeleteAll(ctx, p.DB, p.Table, keys)
}
