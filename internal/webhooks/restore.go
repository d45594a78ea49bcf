package webhooks

import (
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"letsrealty.io/api/internal/leads"
)

// CatchUp gives a restored table the endpoints that the agency has in the one that it came from, so that a restore
// revives no endpoint and no secret. Once the restored table is in use, the agency's changes there stay.
func (s *Store) CatchUp(ctx context.Context, agencyID string, source *Store, isInUse bool) error {
	theirs, err := source.List(ctx, agencyID)
	if err != nil {
		return err
	}
	ours, err := s.List(ctx, agencyID)
	commit := func(writes leads.Writes) {
		if err == nil {
			_, err = s.db.TransactWriteItems(ctx, &dynamodb.TransactWriteItemsInput{TransactItems: writes})
		}
	}
	for _, e := range ours {
		if !slices.ContainsFunc(theirs, func(other Endpoint) bool { return other.ID == e.ID }) && (e.IsCopy || !isInUse) {
			commit(leads.Writes{s.delete(e)})
		}
	}
	for _, e := range theirs {
		here, missing := find(ours, e.ID)
		if isInUse && (missing != nil || !e.UpdatedAt.After(here.UpdatedAt)) {
			continue
		}
		e.Version, e.IsCopy, e.Holder, e.LeaseUntil = here.Version, true, "", time.Time{}
		commit(append(s.leads.Watch(agencyID), leads.Writes{{Put: s.put(&e)}}...))
	}
	return err
}
