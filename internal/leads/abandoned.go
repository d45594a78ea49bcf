package leads

import (
	"context"
	"errors"
	"fmt"
	"time"

	"letsrealty.io/api/internal/platform/dynamo"
)

// erasuresPartition has an item for each erasure that is under way, of any agency, so that one query finds them all.
const erasuresPartition = "erasures"

type erasureItem struct {
	AgencyID string    `dynamodbav:"agency"`
	LeadID   string    `dynamodbav:"lead"`
	At       time.Time `dynamodbav:"at"`
}

// inErasures adds writes on the list of erasures, given the lead's key in it.
func (t *transaction) inErasures(leadID string, write func(list *transaction, key string)) {
	list := t.Store.Agency(erasuresPartition).begin()
	write(list, t.agencyID+"#"+leadID)
	t.writes, t.err = append(t.writes, list.writes...), errors.Join(t.err, list.err)
}

// ErasureDeadline is how soon an erasure that nobody retries must be finished.
const ErasureDeadline = 15 * time.Minute

// Erasures counts what FinishErasures did. Overdue are those that it could not finish, and are past ErasureDeadline.
type Erasures struct{ Finished, Overdue int }

// FinishErasures finishes the erasures that began at least abandonedAfter ago. One that fails, or is too large for the
// time that ctx leaves, holds up no other, and the next call goes on with it.
func (s *Store) FinishErasures(ctx context.Context, abandonedAfter time.Duration) (result Erasures, err error) {
	var failure error
	for e, err := range walk[erasureItem](ctx, s.Agency(erasuresPartition), under("agency_")) {
		if err != nil {
			return result, err
		}
		age := s.now().Sub(e.At)
		if age < abandonedAfter {
			continue
		}
		if err := s.Agency(e.AgencyID).finishAbandoned(ctx, e.LeadID); err == nil {
			result.Finished++
		} else if age > ErasureDeadline {
			result.Overdue++
			failure = fmt.Errorf("erase %s of %s: %w", e.LeadID, e.AgencyID, err)
		}
	}
	return result, failure
}

var errHalfErased = errors.New("the lead still exists: run letsrealty audit")

func (b Agency) finishAbandoned(ctx context.Context, leadID string) error {
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)/2)
		defer cancel()
	}
	stored, err := b.readAtOnce(ctx, []string{leadID, formerKey(leadID)})
	if err != nil {
		return err
	}
	formers, err := decodeItems[formerItem](stored, []string{formerKey(leadID)})
	if err != nil {
		return err
	}
	t := b.begin()
	switch leadIDs := formers[formerKey(leadID)].Erasing; {
	case leadIDs == nil: // an earlier release has finished it
		t.inErasures(leadID, func(list *transaction, key string) { list.delete(key, always) })
	case stored[leadID] != nil:
		return errHalfErased
	default:
		if err := t.finishErasure(ctx, leadIDs); err != nil {
			return err
		}
	}
	return dynamo.UntilDone(ctx, func() (bool, error) { return t.commit(ctx) })
}
