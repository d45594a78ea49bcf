package leads

import (
	"context"

	"letsrealty.io/api/internal/leads/internal/item"
	"letsrealty.io/api/internal/leads/page"
)

// An ErasedID has the hashes of the external id of an imported event whose person has been erased.
type ErasedID = item.ErasedID

// ErasedIDs returns a page of the hashed external ids of imported events whose person has been erased, so that an
// import can skip those rows. The order is stable, and has no meaning.
func (a Agency) ErasedIDs(ctx context.Context, limit int, cursor string) (page.Page[ErasedID], error) {
	list := page.List{AgencyID: a.table.ID, Prefix: item.ErasedIDPrefix}
	first, err := list.FirstPosition(cursor)
	if err != nil {
		return page.Page[ErasedID]{}, err
	}
	found, next, err := readNewest[ErasedID](ctx, a, list, "", first, limit)
	return page.New(list, found, limit, next, func(id ErasedID) string { return id.Hash }), err
}
