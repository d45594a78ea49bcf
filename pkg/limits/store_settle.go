package limits

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
)

// A settlement is the difference between a reservation's estimate and what was used.
type settlement struct {
	// unused goes back to the slots that were charged at reservedAt.
	unused     Costs
	reservedAt time.Time
	// extra was used beyond the estimate, and is charged to the current slots.
	extra Costs
}

// settle writes a settlement, usually in one call. It returns the key's current item if it wrote to that item, and
// otherwise the zero snapshot.
func (s *store) settle(
	ctx context.Context,
	key keyHash,
	now time.Time,
	st settlement,
	last snapshot,
) (snapshot, error) {
	id := s.itemID(key, st.reservedAt)
	currentID := s.itemID(key, now)
	refunds := s.refunds(st, now)
	if len(st.extra) > 0 && id != currentID { // the windows that were charged have all ended
		id = currentID
		clear(refunds)
	}
	token := newToken()
	send := func(refunds map[string]int, options ...func(*dynamodb.Options)) (writeResult, error) {
		u := newUpdate(id)
		if len(st.extra) > 0 {
			s.addCosts(u, now, st.extra, token, last)
		}
		for attribute, amount := range refunds {
			name := u.name(attribute)
			u.adds = append(u.adds, name+" "+u.number(-amount))
			// This keeps the counter from going below 0, and an expired item from coming back.
			u.require("%s >= %s", name, u.number(amount))
		}
		return s.write(ctx, u, options...)
	}

	var stored writeResult
	var refundErr, extraErr error
	for try := 0; try < 3 && len(refunds) > 0; try++ {
		stored, refundErr = send(refunds, withoutRetries)
		if stored.applied || refundErr != nil {
			break
		}
		// Nothing was applied, because some of the counters have been removed or have expired. Refund the others.
		maps.DeleteFunc(refunds, func(attribute string, amount int) bool { return countOf(stored.item[attribute]) < amount })
	}
	// If a refund's reply was lost, the token keeps the extra from being charged twice, unless another write came between.
	if len(st.extra) > 0 && !stored.applied {
		stored, extraErr = send(nil)
	}
	if err := errors.Join(refundErr, extraErr); err != nil || stored.item == nil || id != currentID {
		return snapshot{}, err
	}
	return s.read(id, stored.item, now), nil
}

// refunds returns what to subtract from each counter, by attribute name. It skips counters that may have been removed.
func (s *store) refunds(st settlement, now time.Time) map[string]int {
	refunds := map[string]int{}
	for _, p := range s.policies {
		first, last := p.slotsAt(st.reservedAt)
		for slot := first; slot <= last; slot++ {
			if st.unused[p.Name] > 0 && !s.isRemovable(p, slot, now) {
				refunds[s.nameOf(p, slot)] = st.unused[p.Name]
			}
		}
	}
	return refunds
}

// withoutRetries keeps the SDK from sending a refund again after a lost reply. A second refund would let the key past
// its quota, and a token can recognise the first only if no other write came in between.
func withoutRetries(o *dynamodb.Options) {
	o.Retryer = aws.NopRetryer{}
	o.RetryMaxAttempts = 0
}
