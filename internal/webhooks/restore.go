package webhooks

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

// CatchUp makes an agency's endpoints in a restored table match those in source, the table that was backed up. Without
// it, a restore would bring back deleted endpoints and old secrets.
//
// isInUse says that the stack already serves from the restored table. The edits made there since are then left alone.
func (s *Store) CatchUp(ctx context.Context, agencyID string, source *Store, isInUse bool) error {
	current, err := source.List(ctx, agencyID)
	if err != nil {
		return err
	}
	restored, err := s.List(ctx, agencyID)
	if err != nil {
		return err
	}
	var transactions [][]types.TransactWriteItem
	for _, e := range restored {
		_, notInSource := find(current, e.ID)
		wasCreatedHere := isInUse && !e.IsCopy
		if notInSource != nil && !wasCreatedHere {
			transactions = append(transactions, []types.TransactWriteItem{s.delete(e)})
		}
	}
	for _, e := range current {
		here, notHere := find(restored, e.ID)
		if isInUse && (notHere != nil || !e.UpdatedAt.After(here.UpdatedAt)) {
			continue
		}
		e.Version = here.Version
		e.IsCopy = true
		e.LeaseOwner, e.LeaseUntil = "", time.Time{}
		transactions = append(transactions, s.putAndList(&e))
	}
	for _, writes := range transactions {
		if _, err := s.db.TransactWriteItems(ctx, &dynamodb.TransactWriteItemsInput{TransactItems: writes}); err != nil {
			return err
		}
	}
	return nil
}
