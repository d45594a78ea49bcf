package export_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/xuri/excelize/v2"

	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/cli/export"
	"letsrealty.io/api/internal/cli/rawapi"
	"letsrealty.io/api/internal/testkit/apitest"
	"letsrealty.io/api/internal/testkit/testdb"
	"letsrealty.io/api/pkg/client"
	"letsrealty.io/api/pkg/dynamotest"
)

func TestThroughTheAPIAnExportIsTheTablesWhateverRunsMeanwhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, ctx, rng := apitest.New(t, testdb.Embedded(t), time.Now), t.Context(), rand.New(rand.NewPCG(1, 0))
		key, server := d.NewAgency(), dynamotest.InProcess(d.Handler())
		c, _ := client.New("http://127.0.0.1", key.Secret, client.WithBaseTransport(server))
		var people []client.Ingested
		for n := range 40 {
			got, err := c.Ingest(
				ctx,
				client.Event{Source: "web", Type: client.Call, Person: client.Person{Phone: fmt.Sprintf("8888 %04d", n%20)}},
			)
			if people = append(people, got); err != nil {
				t.Fatal(err)
			}
		}
		changes := 0
		// Pages of seven leave many gaps, in each of which two changes are tried.
		busy := dynamotest.RoundTripFunc(func(r *http.Request) (*http.Response, error) {
			r.URL.RawQuery = strings.Replace(r.URL.RawQuery, "limit=100", "limit=7", 1)
			for range min(changes, 2) {
				a, b := people[rng.IntN(len(people))], people[rng.IntN(len(people))]
				switch changes--; rng.IntN(40) / 13 {
				case 0:
					_, _ = c.Merge(ctx, a.Lead.ID, b.Lead.ID)
				case 1:
					_, _ = c.Split(ctx, a.Lead.ID, client.Split{LeadID: a.Lead.ID})
				case 2:
					_, _ = c.Split(ctx, a.Lead.ID, client.Split{ActivityIDs: []string{a.Activity.ID}})
				default:
					_, _ = c.Erase(ctx, a.Lead.ID), c.Retract(ctx, b.Lead.ID, b.Activity.ID)
				}
			}
			return server(r)
		})
		remote := rawapi.API{URL: "http://127.0.0.1", Key: key.Secret, Transport: &client.Transport{Base: busy}}
		for round := range 12 {
			var got, want, one strings.Builder
			changes = 2 * round
			err := export.WriteRemote(ctx, &got, remote)
			if changes = 0; err != nil || export.Write(ctx, &want, d.Leads(key.AgencyID)) != nil ||
				got.String() != want.String() {
				t.Fatalf("round %d (%v):\n%s\nwant\n%s", round, err, &got, &want)
			}
			id := got.String()[len(`{"id":"`):][:len("lead_")+26]
			if err := export.WriteOneRemote(
				ctx,
				&one,
				remote,
				id,
			); err != nil || one.Len() == 0 ||
				!strings.HasPrefix(got.String(), one.String()) {
				t.Errorf("one lead gave %s (%v)", &one, err)
			}
		}
	})
}

func TestAWorkbookKeepsTextAsTextAndGoesOnPastASheetsLimit(t *testing.T) {
	at, long := time.Date(2024, 3, 15, 9, 30, 0, 0, time.UTC), strings.Repeat("ñ", 40_000)
	var book bytes.Buffer
	err := export.Workbook{MaxRows: 3}.Write(&book, func(w io.Writer) error {
		return json.NewEncoder(w).Encode(struct {
			api.Lead
			Activities []api.Activity `json:"activities"`
		}{
			api.Lead{ID: "lead", Name: new("=1+1"), Phone: new("+50688880000"), FirstSeenAt: at},
			[]api.Activity{{ID: "a", Message: "007 _x0041_ <b>"}, {ID: "b", Message: long}, {ID: "c"}},
		})
	})
	if err != nil {
		t.Fatal(err)
	}
	file, err := excelize.OpenReader(&book)
	if err != nil {
		t.Fatal(err)
	}
	cell := func(sheet, name string) string {
		text, _ := file.GetCellValue(sheet, name, excelize.Options{RawCellValue: true})
		formula, _ := file.GetCellFormula(sheet, name)
		return text + formula
	}
	tables, _ := file.GetTables("Activities 2")
	got := fmt.Sprintf(
		"%q %d",
		[]string{
			cell("Leads", "B2"),
			cell("Leads", "C2"),
			cell("Leads", "I2")[:9],
			cell("Activities", "J2"),
			cell("Activities 2", "A2"),
		},
		len(tables),
	)
	if want := `["=1+1" "+50688880000" "45366.395" "007 _x0041_ <b>" "c"] 1`; got != want ||
		cell("Activities", "J3")+cell("Activities", "O3") != long {
		t.Errorf("got %s, want %s and the whole of a long text", got, want)
	}
	if err := (export.Workbook{}).Write(io.Discard, func(io.Writer) error { return io.ErrClosedPipe }); err == nil {
		t.Error("a failed export gave a workbook")
	}
}
