package lead_test

import (
	"flag"
	"maps"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/ids"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line still overrides it
	_ = flag.Set("rapid.nofailfile", "true")
	_ = flag.Set("rapid.checks", "500")
	os.Exit(m.Run())
}

var (
	names  = []string{"", "Ana", "Ana Mora", "Luis Rojas", "Eva Cruz", "Zoe Vega", "Beto Paz"}
	phones = []string{"+50688880001", "+50688880002", "+50688880003", "+50622220001", "+50622220002", "+50622220003"}
	emails = []string{"a@example.com", "b@example.com", "c@example.com"}
)

// An agency applies the rules to leads in memory. said is the test's own account of every value that an event or a
// correction has named, by the id of the activity or of the corrected lead.
type agency struct {
	t          *rapid.T
	now        time.Time
	ids        ids.Source
	leads      lead.ContactIndex
	absorbed   map[string]lead.Absorbed
	activities []lead.Activity
	said       map[string][]string
}

func newAgency(t *rapid.T) *agency {
	a := &agency{
		t: t, now: time.Date(2030, 3, 4, 0, 0, 0, 0, time.UTC), ids: ids.NewSource(),
		leads: lead.ContactIndex{}, absorbed: map[string]lead.Absorbed{}, said: map[string][]string{},
	}
	for len(a.leads) == 0 {
		a.ingest()
	}
	for range rapid.IntRange(3, 30).Draw(t, "steps") {
		rapid.SampledFrom([]func(){
			a.ingest, a.ingest, a.ingest, a.correct, func() { a.merge(a.anyLead(), a.anyLead()) }, a.anySplit,
		}).Draw(t, "step")()
	}
	return a
}

func (a *agency) request() lead.Request {
	a.now = a.now.Add(time.Second)
	return lead.Request{At: a.now, NewLeadID: a.ids.New(ids.Lead, a.now), NewActivityID: a.ids.New(ids.Activity, a.now)}
}

func (a *agency) some(values []string) []string {
	return rapid.SliceOfNDistinct(rapid.SampledFrom(values), 0, 2, rapid.ID).Draw(a.t, "contacts")
}

func (a *agency) anyLead() lead.Lead {
	return a.leads[rapid.SampledFrom(slices.Sorted(maps.Keys(a.leads))).Draw(a.t, "lead")]
}

func (a *agency) apply(c lead.Change) {
	for _, e := range c.WithHeirs(a.leads.Heirs(c)).Leads {
		delete(a.leads, e.ID())
		if e.After != nil {
			a.leads[e.ID()] = *e.After
		}
	}
	for _, e := range c.Activities {
		a.activities = slices.DeleteFunc(a.activities, func(old lead.Activity) bool { return old.ID == e.Activity().ID })
		if e.After != nil {
			a.activities = append(a.activities, *e.After)
		}
	}
	for _, absorbed := range c.Absorbed {
		a.absorbed[absorbed.ID] = absorbed
	}
}

func (a *agency) ingest() {
	p := lead.Person{Name: rapid.SampledFrom(names).Draw(a.t, "name"), Phones: a.some(phones), Emails: a.some(emails)}
	source := rapid.SampledFrom([]string{"web", "portal", "call"}).Draw(a.t, "source")
	occurred := a.now.AddDate(0, 0, -rapid.IntRange(0, 9).Draw(a.t, "age")).Format(time.RFC3339)
	event, faults := lead.Event{Source: source, Type: "call", Person: p, OccurredAt: occurred}.Validate("CR")
	if len(faults) > 0 {
		return
	}
	result, change, err := event.Join(a.request(), a.leads)
	if err != nil {
		a.t.Fatal(err)
	}
	a.apply(change)
	a.said[result.Activity.ID] = slices.Concat([]string{p.Name, source}, p.Phones, p.Emails)
}

func (a *agency) correct() {
	before := a.anyLead()
	c := rapid.SampledFrom([]lead.Correction{
		{Name: new(rapid.SampledFrom(names).Draw(a.t, "name"))}, {Source: new("fair")},
		{Phones: new(a.some(phones))}, {Emails: new(a.some(emails))}, {SharedContacts: new(a.some(phones))},
	}).Draw(a.t, "correction")
	plan, err := before.PlanCorrection(c, "CR")
	if err != nil || plan.IsEmpty() {
		return
	}
	change, err := plan.Decide(a.request(), a.leads, a.history(before))
	if err != nil {
		return
	}
	isOld := func(value string) bool { return slices.Contains(valuesOf(before), value) }
	a.said[before.ID] = append(a.said[before.ID], slices.DeleteFunc(valuesOf(change.Result), isOld)...)
	a.apply(change)
}

func valuesOf(l lead.Lead) []string {
	return slices.Concat([]string{l.Name, l.Source}, l.Phones, l.Emails, l.Shared)
}

func (a *agency) merge(l, other lead.Lead) (merged bool) {
	change, err := l.Absorb(a.request(), other)
	if err != nil || l.ID == other.ID {
		return false
	}
	a.apply(change)
	return true
}

func (a *agency) history(l lead.Lead) (h lead.History) {
	for _, id := range l.Merged {
		h.Absorbed = append(h.Absorbed, a.absorbed[id])
	}
	for _, activity := range a.activities {
		if slices.Contains(l.IDs(), activity.LeadID) {
			h.Activities = append(h.Activities, activity.Summary("CR"))
			h.Wanted = append(h.Wanted, activity)
		}
	}
	return h
}

func (a *agency) split(l lead.Lead, s lead.Split) error {
	plan, err := a.history(l).PlanSplit(a.request(), l, s, "CR")
	if err != nil {
		return err
	}
	change, err := plan.Decide(a.leads)
	if err != nil {
		return err
	}
	a.apply(change)
	return nil
}

// anySplit tries a split, which may well be refused.
func (a *agency) anySplit() {
	l := a.anyLead()
	if len(l.Merged) > 0 && rapid.Bool().Draw(a.t, "undo") {
		_ = a.split(l, lead.Split{LeadID: rapid.SampledFrom(l.Merged).Draw(a.t, "merged")})
	} else if activities := a.history(l).Activities; len(activities) > 0 {
		_ = a.split(l, lead.Split{ActivityIDs: []string{rapid.SampledFrom(activities).Draw(a.t, "activity").ID}})
	}
}

func TestAMergeAndItsUndoingChangeNeitherLead(t *testing.T) {
	undone := 0
	rapid.Check(t, func(t *rapid.T) {
		a := newAgency(t)
		before, l, other := maps.Clone(a.leads), a.anyLead(), a.anyLead()
		if !a.merge(l, other) {
			return
		}
		undone++
		if err := a.split(a.leads[l.ID], lead.Split{LeadID: other.ID}); err != nil {
			t.Fatal(err)
		}
		unseen := cmpopts.IgnoreFields(lead.Lead{}, "Revision", "KnownAs", "Corrections", "UpdatedAt", "LastActivity")
		if diff := cmp.Diff(before, a.leads, unseen, cmpopts.EquateEmpty()); diff != "" {
			t.Fatal(diff)
		}
	})
	if undone < 100 {
		t.Errorf("only %d merges were tried", undone)
	}
}

func TestNoLeadHasAValueThatOnlyAnotherSideGave(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a := newAgency(t)
		for range 3 {
			a.anySplit()
		}
		owners := map[string]string{}
		for _, l := range a.leads {
			said := []string{""}
			for _, id := range l.IDs() {
				said = append(said, a.said[id]...)
			}
			remembered := slices.Concat(valuesOf(l), l.KnownAs)
			for _, absorbed := range a.history(l).Absorbed {
				for _, held := range absorbed.Contacts {
					remembered = append(remembered, held.Value)
				}
			}
			for _, activity := range a.history(l).Activities {
				said = append(said, a.said[activity.ID]...)
			}
			for _, value := range remembered {
				if !slices.Contains(said, value) {
					t.Fatalf("%s has %q, which nothing of its own gave", l.ID, value)
				}
			}
			if explained, ok := a.history(l).Explain(l); !ok {
				t.Fatalf("the history does not give the lead: %s", cmp.Diff(l, explained))
			}
			for _, value := range l.Owned() {
				owners[value] += l.ID
				if owners[value] != l.ID {
					t.Fatalf("%s has two owners", value)
				}
			}
		}
	})
}
