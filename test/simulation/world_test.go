package simulation

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"letsrealty.io/api/internal/app"
	"letsrealty.io/api/internal/platform/telemetry"
	"letsrealty.io/api/internal/testkit/apitest"
	"letsrealty.io/api/internal/testkit/testdb"
)

// A world is one deployment inside a synctest bubble, and the network between its
// instances and DynamoDB. Its goroutines wake at distinct instants of the fake clock,
// so a seed gives one history.
type world struct {
	*apitest.Deployment
	t    *testing.T
	late sync.WaitGroup

	mu       sync.Mutex
	rng      *rand.Rand
	attempts []*attempt
	owners   map[string]*attempt // by record: who last claimed it
	tokens   map[string]bool     // ClientRequestTokens that have been applied
	waiting  map[string][]send   // by Idempotency-Key: writes held back for the lease's next owner
}

func newWorld(t *testing.T, seed uint64) *world {
	return &world{
		Deployment: apitest.New(t, testdb.Embedded(t), time.Now), t: t, rng: rand.New(rand.NewPCG(seed, 0)),
		owners: map[string]*attempt{}, tokens: map[string]bool{}, waiting: map[string][]send{},
	}
}

func (w *world) intN(n int) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.rng.IntN(n)
}

func (w *world) upTo(d time.Duration) time.Duration { return time.Duration(1 + w.intN(int(d))) }

type instance struct {
	http.Handler
	skew time.Duration
}

func (i *instance) withoutFaults() (*instance, plan) { return i, noFaults }

func (w *world) newInstance(skew time.Duration) *instance {
	cfg := w.Config(w.network, w.dynamoDB)
	cfg.Now = func() time.Time { return time.Now().Add(skew) }
	cfg.Log = func(_ context.Context, r telemetry.Request) {
		if r.Status == http.StatusInternalServerError {
			w.t.Log(r.Error, r.Panic)
		}
	}
	service, err := app.New(cfg)
	if err != nil {
		w.t.Fatal(err)
	}
	handler, err := service.Handler()
	if err != nil {
		w.t.Fatal(err)
	}
	return &instance{handler, skew}
}

// network delays each request and injects its attempt's faults.
func (w *world) network(c call, s send) (reply, error) {
	a := attemptOf(c.Context)
	a.cutOffIfOverdue()
	if a.dead.Load() {
		time.Sleep(w.upTo(time.Millisecond))
		return reply{}, io.ErrUnexpectedEOF
	}
	w.mu.Lock()
	a.lastSeenAlive = time.Now()
	w.mu.Unlock()
	limiting := c.Touches(w.Tables.Limits) && !strings.Contains(string(c.Body), "used#")
	if limiting && a.decidedAt.IsZero() {
		a.decidedAt = time.Now().Add(a.instance.skew)
	}
	time.Sleep(w.upTo(8 * time.Millisecond))
	defer func() { time.Sleep(w.upTo(time.Millisecond)) }()
	// One attempt can make several calls at once.
	w.mu.Lock()
	position := a.sends
	a.sends++
	w.mu.Unlock()
	if a.plan == nil {
		return s()
	}
	f := a.plan(position, c)
	if f == nil || !f.appliesTo(c) {
		return s()
	}
	w.mu.Lock()
	a.faults = append(a.faults, f.name+" at "+c.Op)
	w.mu.Unlock()
	if limiting {
		a.doubtfulCharges++
	}
	return f.inject(a, c, s)
}

// A write is the part of a call's body that the world looks at.
type write struct {
	ClientRequestToken string
	Key, Item          struct{ PK struct{ S string } }
	TransactItems      []struct {
		Put struct {
			Item struct{ PK struct{ S string } }
		}
	}
}

// record is the key of the idempotency record that the call writes. A commit has it as its first action.
func (in write) record() string {
	if len(in.TransactItems) > 0 {
		return in.TransactItems[0].Put.Item.PK.S
	}
	return cmp.Or(in.Key.PK.S, in.Item.PK.S)
}

// dynamoDB adds ClientRequestToken, which the engine lacks, and checks each write of an idempotency record.
func (w *world) dynamoDB(c call, s send) (reply, error) {
	var input write
	if err := json.Unmarshal(c.Body, &input); err != nil {
		return reply{}, err
	}
	w.mu.Lock()
	if w.tokens[input.ClientRequestToken] {
		w.mu.Unlock()
		return reply{Status: http.StatusOK, Body: []byte("{}")}, nil
	}
	r, err := s()
	var heldBack []send
	if r.Status == http.StatusOK {
		if input.ClientRequestToken != "" {
			w.tokens[input.ClientRequestToken] = true
		}
		if needsLease(c) && c.Touches(w.Tables.Idempotency) {
			heldBack = w.checkLease(c, input.record())
		}
	}
	w.mu.Unlock()
	for _, write := range heldBack {
		_, _ = write()
	}
	return r, err
}

// needsLease tells whether only the lease's owner may make this call on an idempotency record.
func needsLease(c call) bool {
	body := string(c.Body)
	emptiesResponse := c.Op == "UpdateItem" && strings.Contains(body, "SET #d = :d REMOVE")
	clearsExpired := c.Op == "DeleteItem" && strings.Contains(body, `"#expiry <= :seconds"`)
	return c.Op != "GetItem" && !emptiesResponse && !clearsExpired
}

// checkLease notes the owner that an applied claim gives a record, and fails any other write that is not the owner's.
// When the owner changes, it returns the writes that were held back for that moment.
func (w *world) checkLease(c call, record string) (heldBack []send) {
	a := attemptOf(c.Context)
	if w.owners[record] == a {
		return nil
	}
	isClaim := c.Op == "UpdateItem" && strings.Contains(string(c.Body), "attribute_not_exists")
	if !isClaim {
		w.t.Errorf("an old holder's %s was applied: %s", c.Op, a)
		return nil
	}
	w.owners[record] = a
	heldBack = w.waiting[a.key]
	delete(w.waiting, a.key)
	return heldBack
}

func (w *world) applyAfter(delay time.Duration, a *attempt, s send) {
	w.mu.Lock()
	a.appliedLate = true
	w.mu.Unlock()
	after(&w.late, delay, func() { _, _ = s() })
}

// after starts f once the delay has passed. Start every goroutine this way: one that ran at once would race its
// parent for the next random number, and the seed would no longer fix the history.
func after(group *sync.WaitGroup, delay time.Duration, f func()) {
	group.Go(func() {
		time.Sleep(delay)
		f()
	})
}

// applyUnderNextOwner picks the worst moment: just after another request has claimed the key.
func (w *world) applyUnderNextOwner(a *attempt, s send) {
	var sent atomic.Bool
	once := func() (reply, error) {
		if sent.Swap(true) {
			return reply{}, nil
		}
		return s()
	}
	if a.key != "" {
		w.mu.Lock()
		w.waiting[a.key] = append(w.waiting[a.key], once)
		w.mu.Unlock()
	}
	w.applyAfter(time.Minute+w.upTo(time.Second), a, once)
}

func (w *world) failf(a *attempt, format string, args ...any) {
	w.t.Helper()
	w.t.Errorf("%s: %s", fmt.Sprintf(format, args...), a)
}

func (w *world) wantStatus(a *attempt, want int) {
	w.t.Helper()
	if a.status() != want {
		w.failf(a, "status %d, want %d", a.status(), want)
	}
}
