package shop

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"letsrealty.io/api/pkg/dynamotest"
	"letsrealty.io/api/pkg/idempotency"
)

const (
	oneTea       = `{"product":"tea","quantity":1}`
	initialStock = 5
)

// A market is the tables and the payment provider that a test's shops share.
type market struct {
	t    *testing.T
	db   *dynamotest.DB
	send entrance
	// delay is how long the provider takes.
	delay time.Duration

	mu       sync.Mutex
	requests int
	holds    map[string]bool // by the provider's idempotency key
}

func atEveryEntrance(t *testing.T, test func(*market)) {
	for name, send := range entrances {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				m := &market{t: t, db: dynamotest.New(t, Tables()...), send: send, holds: map[string]bool{}}
				if err := m.shop().SetStock(t.Context(), "tea", initialStock); err != nil {
					t.Fatal(err)
				}
				test(m)
			})
		})
	}
}

func (m *market) shop(faults ...dynamotest.Interceptor) *Shop {
	s, err := New(m.db.Client(faults...), func(_ context.Context, key string, order Order) (string, error) {
		time.Sleep(m.delay)
		if order.Quantity > 100 {
			return "", ErrDeclined
		}
		m.mu.Lock()
		defer m.mu.Unlock()
		m.requests++
		m.holds[key] = true
		return "hold-" + key, nil
	})
	if err != nil {
		m.t.Fatal(err)
	}
	return s
}

// order tries once on a shop with the faults, and then retries on sound ones.
func (m *market) order(key, order string, faults ...dynamotest.Interceptor) outcome {
	got := m.send(m.shop(faults...), key, order)
	for tries := 0; got.code == retry && tries < 40; tries++ {
		time.Sleep(3 * time.Second)
		got = m.send(m.shop(), key, order)
	}
	return got
}

type totals struct{ sold, holds, requests int }

func (m *market) want(want totals) {
	m.t.Helper()
	stock, err := m.shop().Stock(m.t.Context(), "tea")
	if got := (totals{sold: initialStock - stock, holds: len(m.holds), requests: m.requests}); got != want || err != nil {
		m.t.Errorf("got %+v (%v), want %+v", got, err, want)
	}
}

func (m *market) wantReceipt(got outcome, number int) {
	m.t.Helper()
	if replay := m.order("k", oneTea); got.receipt.Number != number || replay != got {
		m.t.Errorf("got %+v and then %+v, want order %d", got, replay, number)
	}
}

func TestDuplicatesAtOncePlaceOneOrder(t *testing.T) {
	atEveryEntrance(t, func(m *market) {
		m.delay = time.Second
		var wg sync.WaitGroup
		for range 6 {
			wg.Go(func() { m.wantReceipt(m.order("k", oneTea), 1) })
		}
		wg.Wait()
		m.want(totals{sold: 1, holds: 1, requests: 1})
	})
}

func TestAnOrderThatLosesARaceIsPlacedNextAndPaidOnce(t *testing.T) {
	atEveryEntrance(t, func(m *market) {
		overtaken := dynamotest.Before("TransactWriteItems", func() { m.order("rival", oneTea) })
		m.wantReceipt(m.order("k", oneTea, overtaken), 2)
		m.want(totals{sold: 2, holds: 2, requests: 2})
	})
}

func TestARushNeverOversells(t *testing.T) {
	atEveryEntrance(t, func(m *market) {
		outcomes := make([]outcome, 8)
		var wg sync.WaitGroup
		for i := range outcomes {
			wg.Go(func() { outcomes[i] = m.order(fmt.Sprint(i), oneTea) })
		}
		wg.Wait()
		counts := map[string]int{}
		for _, got := range outcomes {
			counts[fmt.Sprint(got.receipt.Number, got.code)]++
		}
		if got := fmt.Sprint(counts); got != "map[0out_of_stock:3 1:1 2:1 3:1 4:1 5:1]" {
			m.t.Errorf("got %s", got)
		}
		m.want(totals{sold: 5, holds: 8, requests: 8})
	})
}

func TestRefusalsReachTheCustomerAndNeverBecomeASuccess(t *testing.T) {
	atEveryEntrance(t, func(m *market) {
		for _, c := range []struct{ key, order, want string }{
			{key: "k", order: `{}`, want: "bad_order"},
			{key: "k", order: `{}`, want: "bad_order"},
			{key: "k", order: oneTea},
			{key: "k", order: `{"product":"tea","quantity":2}`, want: idempotency.CodeKeyReused},
			{key: "dear", order: `{"product":"tea","quantity":101}`, want: "declined"},
			{key: "dear", order: `{"product":"tea","quantity":101}`, want: "declined"},
		} {
			if got := m.order(c.key, c.order); got.code != c.want {
				m.t.Errorf("%+v: got %+v", c, got)
			}
		}
		m.want(totals{sold: 1, holds: 1, requests: 1})
	})
}

func TestASlowProviderIsAskedOnce(t *testing.T) {
	atEveryEntrance(t, func(m *market) {
		m.delay = time.Minute
		var wg sync.WaitGroup
		for range 2 {
			wg.Go(func() { m.wantReceipt(m.order("k", oneTea), 1) })
		}
		wg.Wait()
		m.want(totals{sold: 1, holds: 1, requests: 1})
	})
}

// An order's calls are the limit, the claim, the step's record, a read and the commit.
func TestADeathAtAnyCallEndsInOneOrderAndOneHold(t *testing.T) {
	const stepRecord = 2
	for skip := range 5 {
		for _, applied := range []bool{false, true} {
			death := dynamotest.Death{Skip: skip, Applied: applied}
			t.Run(fmt.Sprintf("%+v", death), func(t *testing.T) {
				atEveryEntrance(t, func(m *market) {
					m.send(m.shop(dynamotest.Die(death)), "k", oneTea)
					m.wantReceipt(m.order("k", oneTea), 1)
					want := totals{sold: 1, holds: 1, requests: 1}
					if skip == stepRecord && !applied {
						want.requests = 2 // the one gap, which the provider's key closes
					}
					m.want(want)
				})
			})
		}
	}
}

func TestALostReplyChangesNothing(t *testing.T) {
	for _, op := range []string{"UpdateItem", "TransactWriteItems"} {
		atEveryEntrance(t, func(m *market) {
			lose := func(c dynamotest.Call, send dynamotest.Send) (dynamotest.Reply, error) {
				if c.Op == op {
					_, _ = send()
				}
				return send()
			}
			m.wantReceipt(m.order("k", oneTea, lose), 1)
			m.want(totals{sold: 1, holds: 1, requests: 1})
		})
	}
}
