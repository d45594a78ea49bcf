package simulation

import (
	"fmt"
	"testing"
	"testing/synctest"

	"letsrealty.io/api/internal/accounts"
)

// twoLeads are the paths of the leads of persons 1 and 2. The first has already absorbed a third.
type twoLeads struct {
	apiKey        accounts.NewKey
	first, second string
}

var rivals = []struct {
	name    string
	request func(l twoLeads, id string) request
}{
	{"ingest", func(l twoLeads, id string) request { return ingestOf(l.apiKey, id, 1) }},
	{"ingest of a new person", func(l twoLeads, id string) request { return ingestOf(l.apiKey, id, 4) }},
	{"note", func(l twoLeads, id string) request { return noteOf(l.apiKey, id, l.first) }},
	{"correction", func(l twoLeads, id string) request { return correctionOf(l.apiKey, id, l.first, 4) }},
	{"merge", func(l twoLeads, id string) request { return mergeOf(l.apiKey, id, l.first, l.second) }},
	{"opposite merge", func(l twoLeads, id string) request { return mergeOf(l.apiKey, id, l.second, l.first) }},
	{"erasure", func(l twoLeads, id string) request { return erasureOf(l.apiKey, id, l.first) }},
	{"feed", func(l twoLeads, _ string) request { return request{apiKey: l.apiKey, path: "/v1/changes"} }},
}

// The simulation meets some of these overlaps only once in many seeds, so this test makes each of them.
func TestEveryRequestOvertakenByEveryOtherAtEveryCall(t *testing.T) {
	for _, slow := range rivals {
		for _, quick := range rivals {
			t.Run(slow.name+" overtaken by "+quick.name, func(t *testing.T) {
				t.Parallel()
				for position, reached := 0, true; reached; position++ {
					synctest.Test(t, func(t *testing.T) { reached = overtake(t, slow.request, quick.request, position) })
					if !reached && position == 0 {
						t.Error("the requests never overlapped")
					}
				}
			})
		}
	}
}

// overtake runs quick to its end just before one of slow's calls to the leads table, and checks the records. It
// reports whether slow made that many calls.
func overtake(t *testing.T, slow, quick func(twoLeads, string) request, position int) (reached bool) {
	w := newWorld(t, 1)
	apiKey, on := w.NewAgency(), w.newInstance(0)
	newLead := func(person int) string {
		return w.retry(ingestOf(apiKey, fmt.Sprint("lead ", person), person), on.withoutFaults).header("Location")
	}
	l := twoLeads{apiKey: apiKey, first: newLead(1), second: newLead(2)}
	w.wantStatus(w.retry(mergeOf(apiKey, "earlier merge", l.first, newLead(3)), on.withoutFaults), 200)

	calls := 0
	first := w.try(slow(l, "slow"), on, func(_ int, c call) *fault {
		if c.Touches(w.Tables.Leads) {
			if calls == position {
				reached = true
				w.retry(quick(l, "quick"), on.withoutFaults)
			}
			calls++
		}
		return nil
	})
	if first.status() >= 500 {
		w.failf(first, "ended in %d", first.status())
	}
	w.checkRecords(&follower{apiKey: apiKey}, on)
	return reached
}
