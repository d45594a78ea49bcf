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
	// ofTwoLeads takes the place of request in a scenario that needs a second lead.
	ofTwoLeads func(apiKey accounts.NewKey, leadPath, otherPath string) request
	// ofFamily does so in one that needs a shared contact and an earlier merge.
	ofFamily func(twoLeads) request
	invalid  bool
	// changes is how the feed must end, after the entries of the first lead.
	changes string
}

var scenarios = []scenario{
	{name: "new person", calls: "GetItem GetItem UpdateItem UpdateItem UpdateItem BatchGetItem TransactWriteItems",
		request: func(k accounts.NewKey, _ string) request { return ingestOf(k, "subject", 2) }},
	{name: "known person", calls: "GetItem GetItem UpdateItem UpdateItem UpdateItem BatchGetItem TransactWriteItems",
		request: func(k accounts.NewKey, _ string) request { return ingestOf(k, "subject", 1) }},
	{name: "external id", calls: "GetItem GetItem UpdateItem UpdateItem UpdateItem BatchGetItem TransactWriteItems",
		request: func(k accounts.NewKey, _ string) request { return ingestOf(k, "subject", 2).withExternalID() }},
	{name: "note", calls: "GetItem GetItem UpdateItem UpdateItem UpdateItem BatchGetItem TransactWriteItems",
		request: func(k accounts.NewKey, lead string) request { return noteOf(k, "subject", lead) }},
	{
		name:    "correction",
		calls:   "GetItem GetItem UpdateItem UpdateItem UpdateItem BatchGetItem BatchGetItem TransactWriteItems",
		changes: "lead.updated",
		request: func(k accounts.NewKey, lead string) request { return correctionOf(k, "subject", lead, 2) },
	},
	{name: "merge", calls: "GetItem GetItem UpdateItem UpdateItem UpdateItem BatchGetItem TransactWriteItems",
		changes:    "lead.created activity.created lead.merged lead.updated",
		ofTwoLeads: func(k accounts.NewKey, lead, other string) request { return mergeOf(k, "subject", lead, other) }},
	{
		name:    "erasure",
		calls:   "GetItem GetItem UpdateItem UpdateItem UpdateItem BatchGetItem BatchGetItem TransactWriteItems Query Query UpdateItem BatchWriteItem TransactWriteItems",
		changes: "lead.erased",
		request: func(k accounts.NewKey, lead string) request { return erasureOf(k, "subject", lead) },
	},
	{
		name:     "new sharer",
		calls:    "GetItem GetItem UpdateItem UpdateItem UpdateItem BatchGetItem BatchGetItem TransactWriteItems",
		ofFamily: func(l twoLeads) request { return relativeOf(l.apiKey, "subject", 5) },
	},
	{
		name:     "split",
		calls:    "GetItem GetItem UpdateItem UpdateItem UpdateItem BatchGetItem Query Query TransactGetItems BatchGetItem BatchGetItem TransactWriteItems",
		changes:  "lead.merged lead.updated lead.updated lead.created activity.created",
		ofFamily: func(l twoLeads) request { return splitOf(l.apiKey, "subject", l.first, l.activity) },
	},
	{
		name:     "undoing a merge",
		calls:    "GetItem GetItem UpdateItem UpdateItem UpdateItem BatchGetItem Query Query TransactGetItems BatchGetItem TransactWriteItems",
		changes:  "lead.merged lead.updated lead.updated lead.created activity.created",
		ofFamily: func(l twoLeads) request { return splitOf(l.apiKey, "subject", l.first, l.absorbed) },
	},
	{
		name:    "feed",
		calls:   "GetItem GetItem UpdateItem UpdateItem Query GetItem TransactWriteItems Query BatchGetItem BatchGetItem",
		request: func(k accounts.NewKey, _ string) request { return request{apiKey: k, path: "/v1/changes"} },
	},
	{name: "invalid ingest", calls: "GetItem GetItem UpdateItem UpdateItem UpdateItem DeleteItem", invalid: true,
		request: func(k accounts.NewKey, _ string) request { return ingestOf(k, "subject", 2) }},
	{name: "invalid note", calls: "GetItem GetItem UpdateItem UpdateItem UpdateItem DeleteItem", invalid: true,
		request: func(k accounts.NewKey, lead string) request { return noteOf(k, "subject", lead) }},
}

func TestEveryFaultAtEveryCall(t *testing.T) {
	for _, s := range scenarios {
		strikeEveryCall(t, s.name, s.calls, func(t *testing.T, p plan) *attempt { return strike(t, s, p) })
	}
}

// strikeEveryCall aims each fault at each of a request's calls. A fault lasts for one try of the call, for all three
// of the SDK's tries, and for the rest of the request, which also breaks the release and the read after a failure.
func strikeEveryCall(t *testing.T, name, calls string, strike func(*testing.T, plan) *attempt) {
	for position, op := range strings.Fields(calls) {
		for _, f := range faults {
			if !f.appliesTo(call{Op: op}) {
				continue
			}
			for _, length := range []int{1, 3, 1000} {
				t.Run(fmt.Sprintf("%s/%d %s/%s x%d", name, position, op, f.name, length), func(t *testing.T) {
					t.Parallel()
					synctest.Test(t, func(t *testing.T) {
						first := strike(t, func(n int, _ call) *fault {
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

// strike makes one attempt under the plan, retries without faults, and checks the result.
func strike(t *testing.T, s scenario, p plan) *attempt {
	w := newWorld(t, 1)
	apiKey, healthy := w.NewAgency(), w.newInstance(0)
	calm := healthy.withoutFaults
	newLead := func(person int) string {
		r := ingestOf(apiKey, fmt.Sprint("lead ", person), person)
		r.addsNoActivity = s.name == "erasure"
		return w.retry(r, calm).header("Location")
	}
	var r request
	setUp := 2 // the feed's entries for the leads that the scenario needs
	switch {
	case s.ofFamily != nil:
		r, setUp = s.ofFamily(w.newTwoLeads(apiKey, healthy)), 7
	case s.ofTwoLeads != nil:
		r = s.ofTwoLeads(apiKey, newLead(1), newLead(2))
	default:
		r = s.request(apiKey, newLead(1))
	}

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
	if replay := w.try(r, healthy, nil); r.key != "" && replay.header("Idempotent-Replayed") != "true" {
		w.failf(replay, "not replayed")
	}
	w.checkOnce(apiKey.AgencyID)
	if s.name == "erasure" {
		w.WantNoTrace("88880001", "8888 0001", "p1@example.com")
	}
	reader := &follower{apiKey: apiKey}
	w.checkRecords(reader, healthy)
	if got := strings.Join(reader.types[setUp:], " "); s.changes != "" && got != s.changes {
		w.failf(first, "the feed ends with %q, want %q", got, s.changes)
	}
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
