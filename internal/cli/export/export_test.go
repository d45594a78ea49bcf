package export_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/cli/export"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/testkit/apitest"
	"letsrealty.io/api/internal/testkit/testdb"
	"letsrealty.io/api/pkg/client"
	"letsrealty.io/api/pkg/dynamotest"
)

// An agency has data on the real API, inside a synctest bubble.
type agency struct {
	*apitest.Deployment
	t       *testing.T
	id      string
	handler dynamotest.RoundTripFunc
	api     *client.Client
	events  []client.Ingested
}

// withAgency gives the test an agency with two events for each of its people. Events n and n+people share a lead.
func withAgency(t *testing.T, people int, test func(a *agency)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		test(newAgency(t, apitest.New(t, testdb.Embedded(t), time.Now), people))
	})
}

func newAgency(t *testing.T, d *apitest.Deployment, people int) *agency {
	key := d.NewAgency()
	a := &agency{Deployment: d, t: t, id: key.AgencyID, handler: dynamotest.InProcess(d.Handler())}
	a.api, _ = client.New("http://127.0.0.1", key.Secret, client.WithBaseTransport(a.handler))
	for n := range 2 * people {
		a.events = append(a.events, a.ingest(n%people))
	}
	return a
}

func (a *agency) must(_ client.Lead, err error) {
	a.t.Helper()
	if err != nil {
		a.t.Fatal(err)
	}
	time.Sleep(time.Millisecond)
}

func (a *agency) ingest(person int) client.Ingested {
	time.Sleep(time.Millisecond)
	result, err := a.api.Ingest(a.t.Context(), client.Event{
		Source: "web", Type: client.Call, Message: "<b>&ñ", Person: client.Person{Phone: fmt.Sprintf("8888 %04d", person)},
	})
	if err != nil {
		a.t.Fatal(err)
	}
	return result
}

func (a *agency) leadID(event int) string { return a.events[event].Lead.ID }

// A sourceMaker returns a source that calls between before each of its requests. The source reads pages of three
// records, so that a small agency has many gaps in which to change.
type sourceMaker func(a *agency, between func()) export.Source

var sources = map[string]sourceMaker{
	"table": func(a *agency, between func()) export.Source {
		limit := regexp.MustCompile(`"Limit":\d+`)
		return export.FromTable(a.Leads(a.id, func(c dynamotest.Call, send dynamotest.Send) (dynamotest.Reply, error) {
			between()
			copy(c.Body, limit.ReplaceAllFunc(c.Body, func(old []byte) []byte {
				return fmt.Appendf(nil, "%-*s", len(old), `"Limit":3`)
			}))
			return send()
		}))
	},
	"API": func(a *agency, between func()) export.Source {
		key := a.NewKeyWith(a.id, accounts.KeyOptions{Scope: accounts.Read})
		api, _ := client.New("http://127.0.0.1", key.Secret,
			client.WithBaseTransport(dynamotest.RoundTripFunc(func(r *http.Request) (*http.Response, error) {
				between()
				r.URL.RawQuery = strings.Replace(r.URL.RawQuery, "limit=100", "limit=3", 1)
				return a.handler(r)
			})))
		return export.FromAPI(api)
	},
}

func onEachSource(t *testing.T, people int, test func(a *agency, newSource sourceMaker)) {
	t.Parallel()
	for name, newSource := range sources {
		t.Run(name, func(t *testing.T) {
			withAgency(t, people, func(a *agency) { test(a, newSource) })
		})
	}
}

type line struct {
	client.Lead
	Activities []client.Activity
}

func (a *agency) export(source export.Source, options export.Options) (text string, lines []line) {
	a.t.Helper()
	var out strings.Builder
	if err := export.Run(a.t.Context(), &out, source, options); err != nil {
		a.t.Fatal(err)
	}
	for text := range strings.Lines(out.String()) {
		var l line
		if err := json.Unmarshal([]byte(text), &l); err != nil {
			a.t.Fatal(err)
		}
		lines = append(lines, l)
	}
	return out.String(), lines
}

// wantEachActivityOnce checks the export against the activities that are stored now, and ignores newer ones.
func (a *agency) wantEachActivityOnce(lines []line, start time.Time) {
	a.t.Helper()
	counts := map[string]int{}
	for _, l := range lines {
		counts[l.ID]++
		for _, activity := range l.Activities {
			counts[activity.ID]++
			if activity.LeadID != l.ID {
				a.t.Errorf("%s is in the line of %s", activity.LeadID, l.ID)
			}
		}
	}
	for id, count := range counts {
		if count > 1 {
			a.t.Errorf("%s is in the export %d times", id, count)
		}
	}
	_, activities := a.Stored(a.id)
	for _, activity := range activities {
		if !activity.CreatedAt.After(start) && counts[activity.ID] == 0 {
			a.t.Errorf("an activity is in the export 0 times: %s", activity.ID)
		}
	}
}

func TestBothSourcesGiveTheSameLinesNewestFirst(t *testing.T) {
	withAgency(t, 5, func(a *agency) {
		if _, err := a.api.Merge(a.t.Context(), a.leadID(1), a.leadID(3)); err != nil {
			a.t.Fatal(err)
		}
		var want []line
		for l := range a.api.Leads(a.t.Context()) {
			want = append(want, line{Lead: l})
			for activity := range a.api.Activities(a.t.Context(), l.ID) {
				want[len(want)-1].Activities = append(want[len(want)-1].Activities, activity)
			}
		}
		fromTable, lines := a.export(sources["table"](a, func() {}), export.Options{})
		fromAPI, _ := a.export(sources["API"](a, func() {}), export.Options{})
		if len(lines) != 4 || !reflect.DeepEqual(lines, want) || fromAPI != fromTable {
			a.t.Errorf("the table gave\n%s\nand the API\n%s", fromTable, fromAPI)
		}
	})
}

// Each move is made before each of the export's requests in turn, on a new agency of two people.
func TestEachActivityIsExportedOnceWhereverAMoveFalls(t *testing.T) {
	merge := func(a *agency) { a.must(a.api.Merge(a.t.Context(), a.leadID(0), a.leadID(1))) }
	splitOff := func(event int) func(*agency) {
		return func(a *agency) {
			split := client.Split{ActivityIDs: []string{a.events[event].Activity.ID}}
			a.must(a.api.Split(a.t.Context(), a.leadID(event), split))
		}
	}
	scenarios := []struct {
		// setUp runs before the export, and early runs while it is listing.
		setUp, early, move func(*agency)
	}{
		{move: merge},
		{move: splitOff(0)},
		{setUp: merge, move: func(a *agency) {
			a.must(a.api.Split(a.t.Context(), a.leadID(0), client.Split{LeadID: a.leadID(1)}))
		}},
		// The survivor is too new to have been listed.
		{move: func(a *agency) { a.must(a.api.Merge(a.t.Context(), a.ingest(2).Lead.ID, a.leadID(0))) }},
		// The second move can fall while the leads of the first are read again.
		{early: merge, move: splitOff(0)},
	}
	onEachSource(t, 0, func(shared *agency, newSource sourceMaker) {
		// The table takes three requests to start its watch.
		const early = 4
		for _, scenario := range scenarios {
			for gap, requests := 1, 1; gap <= requests; gap++ {
				a := newAgency(shared.t, shared.Deployment, 2)
				if scenario.setUp != nil {
					scenario.setUp(a)
				}
				start := time.Now()
				requests = 0
				_, lines := a.export(newSource(a, func() {
					requests++
					if requests == min(early, gap) && scenario.early != nil {
						scenario.early(a)
					}
					if requests == gap {
						scenario.move(a)
					}
				}), export.Options{})
				a.wantEachActivityOnce(lines, start)
				for _, l := range lines {
					if len(l.Activities) == 0 {
						a.t.Errorf("%s is in the export without its activities", l.ID)
					}
				}
			}
		}
	})
}

func TestEachActivityIsExportedOnceWhateverRunsMeanwhile(t *testing.T) {
	onEachSource(t, 10, func(a *agency, newSource sourceMaker) {
		ctx := a.t.Context()
		rng := rand.New(rand.NewPCG(1, 0))
		// Many of these are refused, such as a split of a lead that was never merged.
		randomChange := func() {
			time.Sleep(time.Duration(rng.IntN(2)) * time.Millisecond)
			x := a.events[rng.IntN(len(a.events))]
			y := a.events[rng.IntN(len(a.events))]
			switch n := rng.IntN(20); {
			case n < 6:
				_, _ = a.api.Merge(ctx, x.Lead.ID, y.Lead.ID)
			case n < 13:
				_, _ = a.api.Split(ctx, x.Lead.ID, client.Split{LeadID: x.Lead.ID})
			case n < 16:
				_, _ = a.api.Split(ctx, x.Lead.ID, client.Split{ActivityIDs: []string{x.Activity.ID}})
			case n < 18:
				a.events = append(a.events, a.ingest(len(a.events)))
			case n < 19:
				_ = a.api.Retract(ctx, x.Lead.ID, x.Activity.ID)
			default:
				_ = a.api.Erase(ctx, x.Lead.ID)
			}
		}
		for round := range 6 {
			changesLeft := 5 * (round + 1)
			start := time.Now()
			_, lines := a.export(newSource(a, func() {
				if changesLeft > 0 {
					changesLeft--
					randomChange()
				}
			}), export.Options{})
			a.wantEachActivityOnce(lines, start)
		}
	})
}

func TestAPersonErasedDuringTheListingIsLeftOut(t *testing.T) {
	onEachSource(t, 8, func(a *agency, newSource sourceMaker) {
		requests := 0
		text, lines := a.export(newSource(a, func() {
			requests++
			if requests == 8 && a.api.Erase(a.t.Context(), a.leadID(7)) != nil {
				a.t.Error("the erasure failed")
			}
		}), export.Options{})
		if len(lines) != 7 || strings.Contains(text, a.leadID(7)) {
			a.t.Errorf("got\n%s", text)
		}
	})
}

func TestOneLeadsExportHasNobodyElse(t *testing.T) {
	onEachSource(t, 2, func(a *agency, newSource sourceMaker) {
		ctx := a.t.Context()
		wanted, other := a.leadID(0), a.leadID(1)
		for gap := 1; gap < 7; gap++ {
			if _, err := a.api.Merge(ctx, other, wanted); err != nil {
				a.t.Fatal(err)
			}
			requests := 0
			undoMerge := func() {
				requests++
				if requests == gap {
					_, _ = a.api.Split(ctx, other, client.Split{LeadID: wanted})
				}
			}
			time.Sleep(time.Second)
			text, lines := a.export(newSource(a, undoMerge), export.Options{LeadID: &wanted})
			isSplit := len(lines) == 1 && lines[0].ID == wanted && len(lines[0].Activities) == 2
			isMerged := len(lines) == 1 && lines[0].ID == other && len(lines[0].Activities) == 4
			if !isSplit && (!isMerged || gap < requests) {
				a.t.Errorf("a split before request %d of %d gave\n%s", gap, requests, text)
			}
		}
		for _, id := range []string{"", "lead_00000000000000000000000009"} {
			err := export.Run(ctx, new(strings.Builder), newSource(a, func() {}), export.Options{LeadID: &id})
			if !errors.Is(err, lead.ErrNotFound) {
				a.t.Errorf("the lead %q gave %v", id, err)
			}
		}
	})
}

func TestAnExportCutShortAtAnyCallFailsAndKeepsTheOldFile(t *testing.T) {
	withAgency(t, 1, func(a *agency) {
		a.AddActivities(a.id, a.leadID(0), 120)
		path := filepath.Join(a.t.TempDir(), "leads.jsonl")
		if err := os.WriteFile(path, []byte("old"), 0o600); err != nil {
			a.t.Fatal(err)
		}
		for calls := 0; ; calls++ {
			source := export.FromTable(a.Leads(a.id, dynamotest.Die(dynamotest.Death{Skip: calls})))
			err := export.ToFile(a.t.Context(), path, source, export.Options{})
			text, _ := os.ReadFile(path)
			files, _ := os.ReadDir(filepath.Dir(path))
			if err == nil {
				if calls == 0 || strings.Count(string(text), "\n") != 1 || strings.Count(string(text), `"act_`) != 122 {
					a.t.Errorf("after %d calls the export is %.200s", calls, text)
				}
				return
			}
			if !strings.Contains(err.Error(), "incomplete") || string(text) != "old" || len(files) != 1 {
				a.t.Fatalf("a failure after %d calls gave %v, and left %d files", calls, err, len(files))
			}
		}
	})
}

func TestMergesDoNotMultiplyAnExportsCalls(t *testing.T) {
	const people = 15
	withAgency(t, people, func(a *agency) {
		for n := range people {
			a.AddActivities(a.id, a.leadID(n), 20)
		}
		countCalls := func() int {
			var recorder dynamotest.Recorder
			a.export(export.FromTable(a.Leads(a.id, recorder.Intercept)), export.Options{})
			return len(recorder.Take())
		}
		before := countCalls()
		for n := 1; n < people; n++ {
			_, mergeErr := a.api.Merge(a.t.Context(), a.leadID(0), a.leadID(n))
			_, err := a.api.Correct(a.t.Context(), a.leadID(0), client.Correction{Phones: &[]string{"8888 0000"}})
			if err := errors.Join(mergeErr, err); err != nil {
				a.t.Fatal(err)
			}
		}
		// A page of activities can take two more calls, to find the lead that absorbed their leads.
		const pages = 4
		if after := countCalls(); after > before+2*pages {
			a.t.Errorf("%d calls before the merges, and %d after", before, after)
		}
	})
}
