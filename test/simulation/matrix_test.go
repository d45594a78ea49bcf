package simulation

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"letsrealty.io/api/internal/accounts"
)

// A scenario is a request on a cold instance, and the calls that it makes when nothing fails.
type scenario struct {
	name    string
	calls   string
	request func(apiKey accounts.NewKey, leadPath string) request
	invalid bool
}

var scenarios = []scenario{
	{name: "new person", calls: "GetItem UpdateItem UpdateItem BatchGetItem TransactWriteItems",
		request: func(k accounts.NewKey, _ string) request { return ingestOf(k, "subject", 2) }},
	{name: "known person", calls: "GetItem UpdateItem UpdateItem BatchGetItem TransactWriteItems",
		request: func(k accounts.NewKey, _ string) request { return ingestOf(k, "subject", 1) }},
	{name: "note", calls: "GetItem UpdateItem UpdateItem GetItem TransactWriteItems",
		request: func(k accounts.NewKey, lead string) request { return noteOf(k, "subject", lead) }},
	{name: "invalid ingest", calls: "GetItem UpdateItem UpdateItem DeleteItem", invalid: true,
		request: func(k accounts.NewKey, _ string) request { return ingestOf(k, "subject", 2) }},
	{name: "invalid note", calls: "GetItem UpdateItem UpdateItem DeleteItem", invalid: true,
		request: func(k accounts.NewKey, lead string) request { return noteOf(k, "subject", lead) }},
}

// TestEveryFaultAtEveryCall strikes once, for all the SDK's tries of the call, and for
// the rest of the request, which reaches the release and the read that follow a failure.
func TestEveryFaultAtEveryCall(t *testing.T) {
	for _, s := range scenarios {
		for position, op := range strings.Fields(s.calls) {
			for _, f := range faults {
				if !f.appliesTo(call{Op: op}) {
					continue
				}
				for _, length := range []int{1, 3, 1000} {
					t.Run(fmt.Sprintf("%s/%d %s/%s x%d", s.name, position, op, f.name, length), func(t *testing.T) {
						t.Parallel()
						synctest.Test(t, func(t *testing.T) {
							first := strike(t, s, func(n int, _ call) *fault {
								if n >= position && n < position+length {
									return f
								}
								return nil
							})
							if len(first.faults) == 0 || first.faults[0] != f.name+" at "+op {
								t.Errorf("the fault did not strike where it was aimed: %s", first)
							}
						})
					})
				}
			}
		}
	}
}

// strike makes one attempt under the plan, retries without faults, and checks the result.
func strike(t *testing.T, s scenario, p plan) *attempt {
	w := newWorld(t, 1)
	apiKey, healthy := w.NewAgency(), w.newInstance(0)
	calm := func() (*instance, plan) { return healthy, nil }
	r := s.request(apiKey, w.retry(ingestOf(apiKey, "lead", 1), calm).header("Location"))

	var first *attempt
	if s.invalid {
		if first = w.try(r.invalid(), w.newInstance(0), p); first.status() != 400 {
			w.wantStatus(w.retry(r.invalid(), calm), 400)
		}
	} else {
		first = w.try(r, w.newInstance(0), p)
	}
	if last := w.retry(r, calm); !last.succeeded() {
		w.failf(last, "ended in %d", last.status())
	}
	w.late.Wait()
	if replay := w.try(r, healthy, nil); replay.header("Idempotent-Replayed") != "true" {
		w.failf(replay, "not replayed")
	}
	w.checkOnce(apiKey.AgencyID)
	w.checkLimits()
	return first
}

func (w *world) wantStatus(a *attempt, want int) {
	w.t.Helper()
	if a.status() != want {
		w.failf(a, "status %d, want %d", a.status(), want)
	}
}

func TestAStoreThatHangsOrThrottlesGives503InHalfTheTimeout(t *testing.T) {
	for _, s := range scenarios {
		for position := range strings.Fields(s.calls) {
			for _, f := range faults {
				if f.name != "hang" && f.name != "throttled" {
					continue
				}
				synctest.Test(t, func(t *testing.T) {
					first := strike(t, s, func(n int, _ call) *fault {
						if n >= position {
							return f
						}
						return nil
					})
					if first.status() != 503 || first.took > 5*time.Second {
						t.Errorf("%s: %d after %s on the fake clock", first, first.status(), first.took)
					}
				})
			}
		}
	}
}
