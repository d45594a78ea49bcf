package simulation

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/cryptotest"
	"testing/synctest"
	"time"

	"letsrealty.io/api/internal/accounts"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the seed of the first episode")
	requests  = flag.Int("requests", 2000, "run episodes until this many requests have been made")
)

func TestSimulation(t *testing.T) {
	total := 0
	injected := 0
	statuses := map[int]int{}
	seed := *firstSeed
	for ; total < *requests; seed++ {
		attempts := runEpisode(t, seed)
		if t.Failed() {
			t.Fatalf("seed %d failed; repeat it with: make soak SEED=%[1]d REQUESTS=1", seed)
		}
		total += len(attempts)
		for _, a := range attempts {
			injected += len(a.faults)
			statuses[a.status()]++
		}
	}
	t.Logf("seeds %d to %d: %d requests, %d faults, statuses %v", *firstSeed, seed-1, total, injected, statuses)
	for _, status := range []int{0, 200, 201, 204, 400, 404, 409, 422, 429, 503} {
		if total >= 2000 && statuses[status] == 0 {
			t.Errorf("no request ended in %d, so the simulation has lost some reach", status)
		}
	}
}

func TestASeedGivesOneHistory(t *testing.T) {
	history := func() string {
		digest := sha256.New()
		for _, a := range runEpisode(t, 7) {
			fmt.Fprintln(digest, a, a.took, a.status())
		}
		return fmt.Sprintf("%x", digest.Sum(nil))
	}
	if first, second := history(), history(); first != second {
		t.Errorf("histories %s and %s", first, second)
	}
}

// An episode is one seed's deployment and callers.
type episode struct {
	*world
	instances []*instance
	faultOdds int

	keylessMu sync.Mutex
	keyless   map[string]*attempt
}

func withSeed(t *testing.T, seed uint64, run func(*episode)) (attempts []*attempt) {
	t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
		cryptotest.SetGlobalRandom(t, seed) // the source of the production code's tokens and jitter
		synctest.Test(t, func(t *testing.T) {
			e := &episode{world: newWorld(t, seed), keyless: map[string]*attempt{}}
			time.Sleep(e.upTo(time.Minute))
			e.faultOdds = 4 + e.intN(30)
			run(e)
			attempts = e.attempts
		})
	})
	return attempts
}

// forEachSeed runs an episode for the first seed, and for as many more.
func forEachSeed(t *testing.T, more int, run func(*episode)) {
	for n := range uint64(more + 1) {
		withSeed(t, *firstSeed+n, run)
	}
}

func runEpisode(t *testing.T, seed uint64) []*attempt { return withSeed(t, seed, (*episode).run) }

func (e *episode) run() {
	for range 2 + e.intN(3) {
		e.instances = append(e.instances, e.newInstance(e.upTo(2*time.Second)-time.Second))
	}
	var callers sync.WaitGroup
	start := func(caller func()) { after(&callers, e.upTo(time.Second), caller) }
	var agencies []string
	var keepers []request
	for agency := range 2 {
		first := e.NewAgency()
		keys := []accounts.NewKey{first, e.NewKey(first.AgencyID)}
		keeper := ingestOf(first, fmt.Sprint("first of ", agency), 0)
		leadPath := e.retry(keeper, e.anywhere).header("Location")
		agencies = append(agencies, first.AgencyID)
		keepers = append(keepers, keeper)
		for caller := range 4 {
			start(func() { e.write(keys[caller%2], fmt.Sprintf("%d-%d", agency, caller), leadPath) })
		}
		for caller := range 3 {
			start(func() { e.flood(request{apiKey: keys[caller%2], path: "/v1/me"}) })
		}
		start(func() { e.flood(keeper) })
	}
	lone := request{apiKey: e.NewAgency(), path: "/v1/me"}
	quota := 300
	if e.intN(3) > 0 {
		lone = ingestOf(lone.apiKey, "lone", 0)
		quota = 60
	}
	start(func() { e.obeyHeaders(lone, quota) })
	desk := &desk{episode: e, apiKey: e.NewAgency()}
	for clerk := range 4 {
		start(func() { desk.work(clerk) })
	}
	readers := []*follower{{apiKey: desk.apiKey}, {apiKey: desk.apiKey}}
	for _, reader := range readers {
		start(func() { desk.follow(reader) })
	}
	callers.Wait()
	e.runSchedule()

	for _, reader := range readers {
		e.checkRecords(reader, e.instances[0])
	}
	if !slices.Equal(readers[0].entries, readers[1].entries) {
		e.t.Error("two readers saw different feeds")
	}
	for _, keeper := range keepers {
		e.checkRecords(&follower{apiKey: keeper.apiKey}, e.instances[0])
	}

	agencies = append(agencies, lone.apiKey.AgencyID)
	e.checkOnce(agencies...)
	effects := e.effects(agencies...)
	for id, a := range e.keyless {
		if effects[id] > 1 || (a.succeeded() && effects[id] == 0) {
			e.failf(a, "one request without a key had %d effects", effects[id])
		}
	}
	e.outliveRecords(keepers[0])
	e.checkLimits()
}

func (e *episode) anywhere() (*instance, plan) {
	return e.instances[e.intN(len(e.instances))], e.randomFaults()
}

// randomFaults come in runs, because a store that fails once often fails again.
func (e *episode) randomFaults() plan {
	var last *fault
	return func(int, call) *fault {
		if last == nil || e.intN(2) == 0 {
			last = nil
			if e.intN(e.faultOdds) == 0 {
				last = faults[e.intN(len(faults))]
			}
		}
		return last
	}
}

// write sends ingests and notes in the ways that callers do.
func (e *episode) write(apiKey accounts.NewKey, name, leadPath string) {
	for n := range 7 {
		id := fmt.Sprint(name, "-", n)
		r := ingestOf(apiKey, id, e.intN(8))
		if e.intN(3) == 0 {
			r = noteOf(apiKey, id, leadPath)
		}
		var twin sync.WaitGroup
		switch e.intN(6) {
		case 0:
			r.key = ""
			on, p := e.anywhere()
			a := e.try(r, on, p)
			e.keylessMu.Lock()
			e.keyless[id] = a
			e.keylessMu.Unlock()
			continue
		case 1:
			e.wantStatus(e.retry(r.invalid(), e.anywhere), 400)
		case 2, 3:
			after(&twin, e.upTo(30*time.Millisecond), func() { e.succeed(r) })
		}
		e.succeed(r)
		twin.Wait()
		if e.intN(5) == 0 {
			e.wantStatus(e.retry(r.invalid(), e.anywhere), 422)
		}
		time.Sleep(e.upTo(time.Second))
	}
}

func (e *episode) succeed(r request) {
	if a := e.retry(r, e.anywhere); !a.succeeded() {
		e.failf(a, "ended in %d", a.status())
	}
}

// flood ignores the headers, and does not wait for one answer before its next request.
func (e *episode) flood(r request) {
	var sent sync.WaitGroup
	var delay time.Duration
	for range 25 + e.intN(40) {
		delay += e.upTo(100 * time.Millisecond)
		after(&sent, delay, func() {
			on, p := e.anywhere()
			e.try(r, on, p)
		})
	}
	sent.Wait()
}

// obeyHeaders is an agency's only caller, on one instance. It must get the whole quota and never be refused.
func (e *episode) obeyHeaders(r request, quota int) {
	on := e.instances[0]
	now := time.Now().Add(on.skew)
	time.Sleep(now.Truncate(time.Minute).Add(time.Minute).Sub(now) + e.upTo(time.Millisecond))
	var first time.Time
	for n := range quota + 1 {
		a := e.try(r, on, nil)
		if n == 0 {
			first = a.decidedAt.Truncate(time.Minute)
		}
		if !a.succeeded() || a.decidedAt.Truncate(time.Minute).Equal(first) != (n < quota) {
			e.failf(a, "a lone caller's request %d of %d got %d at %s", n+1, quota, a.status(), a.decidedAt.Sub(first))
			return
		}
		if a.header("X-RateLimit-Remaining") == "0" {
			time.Sleep(a.seconds("X-RateLimit-Reset"))
		}
	}
}

// outliveRecords retries a request a day later. The engine keeps expired records, as DynamoDB can for days.
func (e *episode) outliveRecords(r request) {
	time.Sleep(23 * time.Hour)
	e.succeed(r)
	if n := e.effects(r.apiKey.AgencyID)[r.key]; n != 1 {
		e.t.Errorf("%d effects after 23 hours, want 1", n)
	}
	time.Sleep(time.Hour + time.Minute)
	e.succeed(r)
	if n := e.effects(r.apiKey.AgencyID)[r.key]; n != 2 {
		e.t.Errorf("%d effects once the record had expired, want 2", n)
	}
}
