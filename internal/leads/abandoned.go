package leads

import (
	"context"
	"errors"
	"fmt"
	"time"

	"letsrealty.io/api/internal/leads/internal/item"
	"letsrealty.io/api/internal/leads/internal/partition"
)

// ErasureDeadline is how soon an erasure must be finished, even if nobody retries it.
const ErasureDeadline = 15 * time.Minute

// Erasures counts what [Store.FinishErasures] did.
type Erasures struct {
	Finished int
	// Overdue counts the erasures that could not be finished and are past [ErasureDeadline].
	Overdue int
}

// FinishErasures finishes the erasures that began at least abandonedAfter ago. An erasure that fails, or is too large
// for the time that ctx allows, does not hold up the others. The next call continues it.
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
		err := s.Agency(e.AgencyID, "").finishAbandoned(ctx, e.LeadID)
		switch {
		case err == nil:
			result.Finished++
		case age > ErasureDeadline:
			result.Overdue++
			failure = fmt.Errorf("erase %s of %s: %w", e.LeadID, e.AgencyID, err)
		}
	}
	return result, failure
}

var errHalfErased = errors.New("the lead still exists: run letsrealty audit")

// finishAbandoned uses at most half of the time that is left, so that the next erasure gets a turn.
func (a Agency) finishAbandoned(ctx context.Context, leadID string) error {
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)/2)
		defer cancel()
	}
	stored, err := a.table.Items.ReadAtOnce(ctx, []string{leadID, item.FormerKey(leadID)})
	if err != nil {
		return err
	}
	marker, err := partition.Decode[item.Former](stored[item.FormerKey(leadID)])
	if err != nil {
		return err
	}
	if marker.Erasing != nil && stored[leadID] != nil {
		return errHalfErased
	}
	writes, err := a.table.FinishErasure(ctx, leadID, marker)
	if err != nil {
		return err
	}
	return a.table.Items.Apply(ctx, writes...)
}
