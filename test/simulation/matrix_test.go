package simulation

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

var scenarios = slices.Concat(leadScenarios, endpointScenarios)

// A strike makes one attempt under a plan of faults in a new world, checks the outcome, and returns the attempt.
type strike func(*testing.T, plan) *attempt

func TestEveryFaultAtEveryCall(t *testing.T) {
	t.Parallel()
	for _, s := range scenarios {
		strikeEveryCall(t, s.name, s.strike)
	}
}

// callsOf lists the DynamoDB operations that an attempt makes when nothing fails.
func callsOf(t *testing.T, run strike) (ops []string) {
	synctest.Test(t, func(t *testing.T) {
		run(t, func(_ int, c call) *fault {
			ops = append(ops, c.Op)
			return nil
		})
	})
	if len(ops) == 0 {
		t.Fatal("the attempt made no call to DynamoDB")
	}
	return ops
}

// strikeEveryCall aims each fault at each of an attempt's calls.
func strikeEveryCall(t *testing.T, name string, run strike) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		for position, op := range callsOf(t, run) {
			for _, f := range faults {
				if f.appliesTo(call{Op: op}) {
					t.Run(fmt.Sprintf("%d %s/%s", position, op, f.name), func(t *testing.T) {
						t.Parallel()
						strikeCall(t, run, f, position, op)
					})
				}
			}
		}
	})
}

// strikeCall makes a fault last for one try of the call, then for all three of the SDK's tries, and then for the rest
// of the request, which also breaks the release and the read after a failure.
func strikeCall(t *testing.T, run strike, f *fault, position int, op string) {
	for _, length := range []int{1, 3, 1000} {
		outlastedFault := false
		synctest.Test(t, func(t *testing.T) {
			first := run(t, func(n int, _ call) *fault {
				if n < position {
					return nil
				}
				if n >= position+length {
					outlastedFault = true
					return nil
				}
				return f
			})
			if len(first.faults) == 0 || first.faults[0] != f.name+" at "+op {
				t.Errorf("the fault did not strike where it was aimed: %s", first)
			}
		})
		// If the attempt ended while the fault lasted, a longer fault would only repeat this run.
		if !outlastedFault {
			return
		}
	}
}

// strike sends the scenario's request to a cold instance under the plan, retries it without faults, and checks that it
// took effect exactly once.
func (sc scenario) strike(t *testing.T, p plan) *attempt {
	s := newStage(t)
	r := sc.prepare(s)

	var first *attempt
	if sc.invalid {
		first = s.try(r.invalid(), s.newInstance(0), p)
		if first.status() != http.StatusBadRequest {
			s.wantStatus(s.send(r.invalid()), http.StatusBadRequest)
		}
	} else {
		first = s.try(r, s.newInstance(0), p)
	}
	last := s.send(r)
	if !last.succeeded() {
		s.failf(last, "ended in %d after %s", last.status(), first)
	}
	s.late.Wait()
	if replay := s.try(r, s.healthy, nil); r.key != "" && replay.header("Idempotent-Replayed") != "true" {
		s.failf(replay, "not replayed")
	}
	s.checkOnce(s.apiKey.AgencyID)

	reader := &follower{apiKey: s.apiKey}
	s.checkRecords(reader, s.healthy)
	if want := strings.Fields(sc.feed); !slices.Equal(reader.types, want) {
		s.failf(first, "the feed has %q, want %q", reader.types, want)
	}
	if sc.check != nil {
		sc.check(s, last)
	}
	s.checkLimits()
	return first
}

func TestEveryCallThatHangsOrIsThrottledGives503InHalfTheTimeout(t *testing.T) {
	t.Parallel()
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			for position := range callsOf(t, s.strike) {
				for _, f := range []*fault{faultNamed("hang"), faultNamed("throttled")} {
					synctest.Test(t, func(t *testing.T) {
						first := s.strike(t, func(n int, _ call) *fault {
							if n >= position {
								return f
							}
							return nil
						})
						if first.status() != http.StatusServiceUnavailable || first.took > 5*time.Second {
							t.Errorf("%s: %d after %s on the fake clock", first, first.status(), first.took)
						}
					})
				}
			}
		})
	}
}
