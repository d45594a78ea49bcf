package leads

import (
	"context"
	"errors"
	"fmt"
	"time"

	"letsrealty.io/api/internal/leads/internal/table"
	"letsrealty.io/api/internal/platform/dynamo"
)

// ErasureDeadline is how soon an erasure that nobody retries must be finished.
const ErasureDeadline = 15 * time.Minute

// Erasures counts what FinishErasures did. Overdue are those that it could not finish, and are past ErasureDeadline.
type Erasures struct{ Finished, Overdue int }

// FinishErasures finishes the erasures that began at least abandonedAfter ago. One that fails, or is too large for the
// time that ctx leaves, holds up no other, and the next call goes on with it.
func (s *Store) FinishErasures(ctx context.Context, abandonedAfter time.Duration) (result Erasures, err error) {
	var failure error
	for e, err := range s.table.Erasures(ctx) {
		if err != nil {
			return result, err
		}
		age := s.table.Now().Sub(e.At)
		if age < abandonedAfter {
			continue
		}
		if err := s.Agency(e.AgencyID, "").finishAbandoned(ctx, e.LeadID); err == nil {
			result.Finished++
		} else if age > ErasureDeadline {
			result.Overdue++
			failure = fmt.Errorf("erase %s of %s: %w", e.LeadID, e.AgencyID, err)
		}
	}
	return result, failure
}

var errHalfErased = errors.New("the lead still exists: run letsrealty audit")

func (a Agency) finishAbandoned(ctx context.Context, leadID string) error {
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)/2)
		defer cancel()
	}
	stored, err := a.table.ReadAtOnce(ctx, []string{leadID, table.FormerKey(leadID)})
	if err != nil {
		return err
	}
	formers, err := table.DecodeItems[table.FormerItem](stored, []string{table.FormerKey(leadID)})
	if err != nil {
		return err
	}
	t := a.table.Begin()
	switch marker := formers[table.FormerKey(leadID)]; {
	case marker.Erasing == nil: // a retry has finished it meanwhile
		t.UnlistErasure(leadID)
	case stored[leadID] != nil:
		return errHalfErased
	default:
		if err := t.FinishErasure(ctx, marker); err != nil {
			return err
		}
	}
	return dynamo.UntilDone(ctx, func() (bool, error) { return t.Commit(ctx) })
}
