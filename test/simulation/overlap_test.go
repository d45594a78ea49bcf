package simulation

import (
	"path"
	"slices"
	"testing"
	"testing/synctest"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/api"
)

// twoLeads are the paths of the leads of persons 1 and 2. The first owns a landline that the second shares, and has
// already absorbed a third.
type twoLeads struct {
	apiKey        accounts.NewKey
	first, second string
	// absorbed is the third's id, and activity one of the first's.
	absorbed, activity string
	// cursor is from before all of them.
	cursor string
}

type rival struct {
	name    string
	request func(l twoLeads, id string) request
}

var rivals = []rival{
	{"ingest", func(l twoLeads, id string) request { return ingestOf(l.apiKey, id, 1) }},
	{"ingest of a new person", func(l twoLeads, id string) request { return ingestOf(l.apiKey, id, 4) }},
	{"ingest of a sharer", func(l twoLeads, id string) request { return relativeOf(l.apiKey, id, 2) }},
	{"ingest of a new sharer", func(l twoLeads, id string) request { return relativeOf(l.apiKey, id, 5) }},
	{"split", func(l twoLeads, id string) request { return splitOf(l.apiKey, id, l.first, l.activity) }},
	{"undoing a merge", func(l twoLeads, id string) request { return splitOf(l.apiKey, id, l.first, l.absorbed) }},
	{"retraction", func(l twoLeads, id string) request { return retractionOf(l.apiKey, id, l.first, l.activity) }},
	{"erasure of a sharer", func(l twoLeads, id string) request { return erasureOf(l.apiKey, id, l.second) }},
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
				atEveryCall(t, func(t *testing.T, position int) bool { return overtake(t, slow.request, quick.request, position) })
			})
		}
	}
}

// Between the read of a merged id and that of its survivor, the two can become different people again.
func TestAnErasureByAMergedIDFollowsThatIDWhenTheMergeIsUndone(t *testing.T) {
	atEveryCall(t, func(t *testing.T, position int) (reached bool) {
		w := newWorld(t, 1)
		apiKey := w.NewAgency()
		on := w.newInstance(0)
		l := w.newTwoLeads(apiKey, on)
		isUndone := false
		absorbed := "/v1/leads/" + l.absorbed
		erasure := w.try(erasureOf(apiKey, "slow", absorbed), on, w.beforeLeadsCall(position, func() {
			reached = true
			isUndone = w.retry(splitOf(apiKey, "undo", l.first, l.absorbed), on.withoutFaults).succeeded()
		}))
		if !isUndone {
			w.wantStatus(erasure, 400)
		}
		if a := w.retry(request{apiKey: apiKey, path: absorbed}, on.withoutFaults); a.succeeded() == erasure.succeeded() {
			w.failf(a, "the erasure got %d, and the id then %d", erasure.status(), a.status())
		}
		if a := w.retry(request{apiKey: apiKey, path: l.first}, on.withoutFaults); !a.succeeded() {
			w.failf(a, "the other person was erased")
		}
		return reached
	})
}

func TestAMergedIDAnswersWhileItsMergeIsUndoneAndItsSurvivorErased(t *testing.T) {
	atEveryCall(t, func(t *testing.T, position int) (reached bool) {
		w := newWorld(t, 1)
		apiKey := w.NewAgency()
		on := w.newInstance(0)
		l := w.newTwoLeads(apiKey, on)
		w.wantStatus(w.try(request{apiKey: apiKey, path: "/v1/leads/" + l.absorbed}, on, w.beforeLeadsCall(position, func() {
			reached = true
			w.wantStatus(w.retry(splitOf(apiKey, "undo", l.first, l.absorbed), on.withoutFaults), 201)
			w.wantStatus(w.retry(erasureOf(apiKey, "erasure", l.first), on.withoutFaults), 204)
		})), 200)
		return reached
	})
}

// atEveryCall runs a test at each position, until it reports that its request made no call there.
func atEveryCall(t *testing.T, test func(t *testing.T, position int) (reached bool)) {
	for position, reached := 0, true; reached; position++ {
		synctest.Test(t, func(t *testing.T) { reached = test(t, position) })
		if !reached && position == 0 {
			t.Error("the requests never overlapped")
		}
	}
}

// beforeLeadsCall is the plan to interrupt a request just before one of its calls to the leads table.
func (w *world) beforeLeadsCall(position int, interrupt func()) plan {
	calls := 0
	return func(_ int, c call) *fault {
		if c.Touches(w.Tables.Leads) {
			if calls == position {
				interrupt()
			}
			calls++
		}
		return nil
	}
}

// overtake runs quick to its end just before one of slow's calls to the leads table, and checks the records. It
// reports whether slow made that many calls.
func overtake(t *testing.T, slow, quick func(twoLeads, string) request, position int) (reached bool) {
	w := newWorld(t, 1)
	apiKey := w.NewAgency()
	on := w.newInstance(0)
	l := w.newTwoLeads(apiKey, on)

	first := w.try(slow(l, "slow"), on, w.beforeLeadsCall(position, func() {
		reached = true
		w.retry(quick(l, "quick"), on.withoutFaults)
	}))
	if first.status() >= 500 {
		w.failf(first, "ended in %d", first.status())
	}
	w.checkRecords(&follower{apiKey: apiKey}, on)
	// Whatever became of the first lead, the second keeps the landline.
	if second, err := w.Leads(apiKey.AgencyID).Get(t.Context(), path.Base(l.second)); err == nil &&
		second.Name == "Pariente 2" && !slices.Contains(append(second.Phones, second.Shared...), "+50622220000") {
		w.failf(first, "a sharer has lost its contact")
	}
	return reached
}

func (w *world) newTwoLeads(apiKey accounts.NewKey, on *instance) twoLeads {
	send := func(r request) *attempt {
		r.addsNoActivity = true // it may be erased
		return w.retry(r, on.withoutFaults)
	}
	cursor := bodyOf[api.Changes](send(request{apiKey: apiKey, path: "/v1/changes"})).NextCursor
	first := send(relativeOf(apiKey, "lead 1", 1))
	second := send(relativeOf(apiKey, "lead 2", 2))
	send(relativeOf(apiKey, "lead 1 again", 1)) // so that both sides of a split have given the contacts
	third := send(ingestOf(apiKey, "lead 3", 3)).header("Location")
	w.wantStatus(send(mergeOf(apiKey, "earlier merge", first.header("Location"), third)), 200)
	return twoLeads{
		apiKey: apiKey, first: first.header("Location"), second: second.header("Location"),
		cursor: cursor, absorbed: path.Base(third), activity: bodyOf[api.Ingested](first).Activity.ID,
	}
}
