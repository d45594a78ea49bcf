package limits

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
)

// A settlement gives back what a reservation did not use, by policy, and charges what it used beyond its estimate.
type settlement struct {
	reservedAt time.Time
	unused     []int
	extra      charge
}

// refundable lists the counters to which the reservation added, and that a decision or History can still read.
func (c *counters) refundable(s settlement, now time.Time) (refunds []counter) {
	for i, p := range c.policies {
		first := p.slotAt(s.reservedAt)
		for slot := first; s.unused[i] > 0 && slot <= first+p.reach(); slot++ {
			if !c.needsRemoval(p) || slot >= c.oldestKept(p, now) {
				refunds = append(refunds, counter{policy: i, slot: slot})
			}
		}
	}
	return refunds
}

// settle returns the current item afterwards, or nil if it did not write to that one.
func (c *counters) settle(
	ctx context.Context,
	key keyHash,
	now time.Time,
	s settlement,
	last *snapshot,
) (*snapshot, error) {
	id, current := c.layout.itemID(key, s.reservedAt), c.layout.itemID(key, now)
	refunds, hasExtra := c.refundable(s, now), slices.Max(s.extra.costs) > 0
	if hasExtra && id != current {
		id, refunds = current, nil // the windows that were charged have all ended
	}
	token := newToken()
	send := func(refunds []counter, options ...func(*dynamodb.Options)) (item, bool, error) {
		u := newUpdate()
		if hasExtra {
			c.addCharge(u, id, now, s.extra, token, last)
		}
		c.addRefunds(u, refunds, s.unused)
		return c.write(ctx, id, u.input(), options...)
	}

	var stored item
	var applied bool
	var refundErr, err error
	// A failed condition means that nothing was applied: a faster clock has removed a counter, or the item has expired.
	for try := 0; try < 3 && len(refunds) > 0 && !applied && refundErr == nil; try++ {
		if stored, applied, refundErr = send(refunds, withoutRetries); !applied {
			refunds = slices.DeleteFunc(refunds, func(k counter) bool {
				return countOf(stored[c.nameOf(k)]) < s.unused[k.policy]
			})
		}
	}
	// The token makes this harmless if the write with the refund did land, and no other has since.
	if hasExtra && !applied {
		stored, _, err = send(nil)
	}
	if err = errors.Join(refundErr, err); err != nil || stored == nil || id != current {
		return nil, err
	}
	seen, err := c.read(id, stored, now)
	return &seen, err
}

// addRefunds has a condition on each counter, which keeps it from going below 0, and an expired item from coming back.
func (c *counters) addRefunds(u *update, refunds []counter, unused []int) {
	for i, k := range refunds {
		name, policy := "#f"+strconv.Itoa(i), strconv.Itoa(k.policy)
		u.names[name] = c.nameOf(k)
		u.values[":f"+policy], u.values[":g"+policy] = number(-int64(unused[k.policy])), number(int64(unused[k.policy]))
		u.additions += fmt.Sprintf(", %s :f%s", name, policy)
		u.conditions += fmt.Sprintf(" AND %s >= :g%s", name, policy)
	}
}

// withoutRetries keeps the SDK from sending a refund again after a lost reply. A token would recognise the first only
// if no other write came in between.
func withoutRetries(o *dynamodb.Options) { o.Retryer, o.RetryMaxAttempts = aws.NopRetryer{}, 0 }
