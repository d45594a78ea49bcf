package imports_test

import (
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"letsrealty.io/api/internal/cli/imports"
	"letsrealty.io/api/internal/testkit/apitest"
	"letsrealty.io/api/internal/testkit/testdb"
	"letsrealty.io/api/pkg/client"
	"letsrealty.io/api/pkg/dynamotest"
)

// An office is an agency on the real API, inside a synctest bubble.
type office struct {
	*client.Client
	t *testing.T
}

func inOffice(t *testing.T, test func(o office)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		d := apitest.New(t, testdb.Embedded(t), time.Now)
		api, _ := client.New("http://127.0.0.1", d.NewAgency().Secret,
			client.WithBaseTransport(dynamotest.InProcess(d.Handler())))
		test(office{Client: api, t: t})
	})
}

// done checks a request's error, and lets time pass before the next request.
func (o office) done(_ any, err error) {
	o.t.Helper()
	if err != nil {
		o.t.Fatal(err)
	}
	time.Sleep(time.Second)
}

func (o office) ingest(name string, phone int, importID string) client.Ingested {
	o.t.Helper()
	person := client.Person{Name: name, Phone: fmt.Sprintf("8888 %04d", phone)}
	event := client.Event{Source: "crm", Type: client.Call, Person: person, ImportID: importID}
	result, err := o.Ingest(o.t.Context(), event)
	o.done(result, err)
	return result
}

func (o office) plan() (*imports.Undo, imports.LaterWork) {
	o.t.Helper()
	undo, err := imports.PlanUndo(o.t.Context(), o.Client, []string{"march"})
	o.done(undo, err)
	work, err := undo.FindLaterWork(o.t.Context())
	o.done(work, err)
	return undo, work
}

func TestAnUndoCountsLaterWorkAndDoesWhatItSays(t *testing.T) {
	inOffice(t, func(o office) {
		ctx := o.t.Context()
		rename := func(id, name string) { o.done(o.Correct(ctx, id, client.Correction{Name: &name})) }

		// Work from before the import, and work on other leads, does not count.
		earlier := o.ingest("Eva", 1, "").Lead.ID
		o.done(o.AddNote(ctx, earlier, "before"))
		rename(earlier, "Eva Mora")
		o.ingest("Eva Mora", 1, "march")
		outsider := o.ingest("Olga", 2, "").Lead.ID
		o.done(o.AddNote(ctx, outsider, "elsewhere"))
		// Nor does a later event that adds a name.
		o.ingest("", 3, "march")
		o.ingest("Lara", 3, "")
		if _, work := o.plan(); work != (imports.LaterWork{}) {
			o.t.Errorf("found %+v", work)
		}

		noted := o.ingest("Nora", 4, "march").Lead.ID
		o.done(o.AddNote(ctx, noted, "call back"))
		o.done(o.AddNote(ctx, noted, "called"))
		rename(noted, "Nora Solano")
		// Hugo inherits the phone that Carla's correction gives up, but nobody corrected him.
		corrected := o.ingest("Carla Rojas", 5, "march").Lead.ID
		o.ingest("Hugo Vega", 5, "march")
		o.done(o.Correct(ctx, corrected, client.Correction{Phone: new("8888 0055")}))
		o.done(o.Merge(ctx, outsider, o.ingest("Mario", 6, "march").Lead.ID))
		o.ingest("Sara", 7, "march")
		second := o.ingest("Sara", 7, "march")
		o.done(o.Split(ctx, second.Lead.ID, client.Split{ActivityIDs: []string{second.Activity.ID}}))

		undo, work := o.plan()
		want := imports.LaterWork{Leads: 5, Noted: 1, Corrected: 2, Merged: 1, Split: 2}
		if diff := cmp.Diff(want, work); diff != "" {
			o.t.Errorf("(-want +got)\n%s", diff)
		}
		if undo.Rows != 8 || undo.Leads != 8 {
			o.t.Errorf("%d rows on %d leads", undo.Rows, undo.Leads)
		}

		o.done(undo.Run(ctx, func() {}))
		var left []string
		for l := range o.Leads(ctx) {
			left = append(left, fmt.Sprint(l.Name, " ", l.Phones, " ", len(l.MergedIDs)))
		}
		slices.Sort(left)
		wantLeft := []string{
			"Eva Mora [+50688880001] 0", "Lara [+50688880003] 0", "Nora Solano [+50688880004] 0", "Olga [+50688880002] 1",
		}
		if diff := cmp.Diff(wantLeft, left); diff != "" {
			o.t.Errorf("(-want +got)\n%s", diff)
		}
	})
}

func TestAnUndoOfAnOldImportSaysWhatItCannotCount(t *testing.T) {
	inOffice(t, func(o office) {
		id := o.ingest("Nora", 1, "march").Lead.ID
		o.done(o.AddNote(o.t.Context(), id, "call back"))
		time.Sleep(40 * 24 * time.Hour)
		_, work := o.plan()
		if work.Noted != 1 || work.KnownSince.UTC().Format(time.DateOnly) != "2000-01-11" {
			o.t.Errorf("found %+v", work)
		}
	})
}

func TestAnUndoFindsARowThatASplitMovedAfterThePlan(t *testing.T) {
	inOffice(t, func(o office) {
		o.ingest("Sara", 1, "")
		row := o.ingest("Sara", 1, "march")
		undo, _ := o.plan()
		o.done(o.Split(o.t.Context(), row.Lead.ID, client.Split{ActivityIDs: []string{row.Activity.ID}}))
		if retracted, err := undo.Run(o.t.Context(), func() {}); retracted != 1 || err != nil {
			o.t.Errorf("retracted %d rows (%v)", retracted, err)
		}
	})
}
