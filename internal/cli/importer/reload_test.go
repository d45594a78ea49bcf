package importer

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/cli/imports"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/pkg/client"
)

func (o *office) undo() error {
	ctx, stop := context.WithCancel(o.t.Context())
	defer stop()
	undo, err := imports.PlanUndo(ctx, o.client(stop), o.importIDs)
	if err == nil {
		_, err = undo.Run(ctx, func() {})
	}
	return err
}

func (o *office) wantUndone() {
	o.t.Helper()
	if err := o.undo(); err != nil {
		o.t.Fatal(err)
	}
}

func (o *office) erase(phone string) {
	o.t.Helper()
	found, _, err := o.client(nil).FindByPhone(o.t.Context(), phone)
	if err != nil || o.client(nil).Erase(o.t.Context(), found.ID) != nil {
		o.t.Fatal("the erasure failed", err)
	}
}

func (o *office) wantStop(file, advice string) {
	o.t.Helper()
	if _, err := o.load(file); err == nil || !strings.Contains(err.Error(), advice) {
		o.t.Fatalf("got %v, want %q", err, advice)
	}
}

// withAndWithoutIDs gives the test a function that saves a file of rows, each time in another folder.
func withAndWithoutIDs(t *testing.T, test func(t *testing.T, o *office, file func(rows ...string) string)) {
	for _, hasIDs := range []bool{true, false} {
		t.Run(fmt.Sprint("ids ", hasIDs), func(t *testing.T) {
			inOffice(t, func(t *testing.T, o *office) {
				test(t, o, func(rows ...string) string {
					var text strings.Builder
					for n, row := range slices.Insert(rows, 0, "Nombre,Agente,Celular,Finca") {
						if hasIDs {
							text.WriteString(map[bool]string{true: "ID,", false: fmt.Sprint(n, ",")}[n == 0])
						}
						text.WriteString(row + "\n")
					}
					return save(t, t.TempDir(), "a.csv", text.String())
				})
			})
		})
	}
}

const ana, beto = "Ana Mora,Sara Gil,8888 0001,1-2345678", "Beto Cruz,Sara Gil,8888 0002,"

func TestAnErasedPersonIsNeverLoadedAgain(t *testing.T) {
	withAndWithoutIDs(t, func(t *testing.T, o *office, file func(...string) string) {
		o.want(file(ana, beto), Counts{Created: 2})
		o.erase("8888 0001")
		time.Sleep(48 * time.Hour)
		o.key = o.NewKey(o.key.AgencyID)
		o.posts = 0
		o.options.Update = true
		o.want(file(ana, beto), Counts{AlreadyLoaded: 1, Erased: 1})
		if o.posts != 0 || o.plan != (Counts{AlreadyLoaded: 1, Erased: 1}) {
			t.Errorf("%d POSTs, and the plan %+v", o.posts, o.plan)
		}
		o.wantUndone()
		o.options.Source = "corrected"
		if got, err := o.load(file(ana, beto)); err != nil || got.Created != 1 || got.Erased+got.Refused != 1 {
			t.Errorf("under another source: %+v (%v)", got, err)
		}
		o.key = o.NewKeyWith(o.key.AgencyID, accounts.KeyOptions{Scope: accounts.Ingest})
		o.options = Options{}
		o.want(file(ana), Counts{Accepted: 1})
		o.WantNoTrace("Ana Mora", "88880001")
		o.WantSound(o.key.AgencyID)
	})
}

func TestAMistypedSourceStopsTheRightLoadUntilItIsUndone(t *testing.T) {
	withAndWithoutIDs(t, func(t *testing.T, o *office, file func(...string) string) {
		o.options.Source = "CMR"
		o.want(file(ana, beto), Counts{Created: 2})
		o.options.Source = "CRM"
		o.wantStop(file(ana, beto), `2 rows already loaded under another source, "CMR"`)
		o.want(file("Eva Soto,,8888 0003,"), Counts{Created: 1})
		o.options.AllowOtherSource = true
		o.want(file("Eva Soto,,8888 0003,", beto), Counts{AlreadyLoaded: 1, Matched: 1})
		o.wantUndone()
		o.options.AllowOtherSource = false
		o.want(file(ana, beto), Counts{Created: 2})
		if all, activities := o.Stored(o.key.AgencyID); len(activities) != 2 || all[0].Source+all[1].Source != "CRMCRM" {
			t.Errorf("stored %+v", all)
		}
	})
}

func TestAWrongMappingIsReportedAndCanBeUndone(t *testing.T) {
	withAndWithoutIDs(t, func(t *testing.T, o *office, file func(...string) string) {
		o.options.Map = []string{"Agente=name"}
		o.want(file(ana, beto), Counts{Created: 2})
		o.options.Map = nil
		if o.want(file(ana, beto), Counts{AlreadyLoaded: 2}); !strings.Contains(o.warnings, "imports undo "+o.importIDs[0]) {
			t.Errorf("the warnings are %q", o.warnings)
		}
		o.wantUndone()
		o.want(file(ana, beto), Counts{Created: 2})
		if all, _ := o.Stored(o.key.AgencyID); all[0].Name+all[1].Name != "Beto CruzAna Mora" {
			t.Errorf("stored %+v", all)
		}
	})
}

func TestRowsThatDifferOnlyInHowANumberIsGroupedAreTwo(t *testing.T) {
	withAndWithoutIDs(t, func(_ *testing.T, o *office, file func(...string) string) {
		var rows []string
		for _, plot := range []string{"1-2345678", "12-345678", "2-2345678", "22-345678", "1-2-345", "1.2.345", "007", "7"} {
			rows = append(rows, "Ana Mora,,8888 0001,"+plot)
		}
		o.want(file(rows...), Counts{Created: 1, Matched: 7})
		o.want(file(rows...), Counts{AlreadyLoaded: 8})
	})
}

func TestAChangedRowIsRefusedOrWithUpdateSentOnce(t *testing.T) {
	inOffice(t, func(t *testing.T, o *office) {
		o.want(o.export(2), Counts{Created: 2})
		changed := save(t, o.dir, "b.csv", "ID;Nombre;Teléfono\n0;Cliente;8888 0000\n1;Cliente Dos;8888 0001\n")
		o.want(changed, Counts{AlreadyLoaded: 1, Refused: 1})
		o.options.Update = true
		o.want(changed, Counts{AlreadyLoaded: 1, Matched: 1})
		for _, o.options.Update = range []bool{true, false} {
			o.want(changed, Counts{AlreadyLoaded: 2})
			o.want(o.export(2), Counts{AlreadyLoaded: 2})
		}
	})
}

func TestTwoLoadsOfOneFileAtOnceLoadEachRowOnce(t *testing.T) {
	inOffice(t, func(_ *testing.T, o *office) {
		file := o.export(3)
		rival := *o
		rival.key = o.NewKey(o.key.AgencyID)
		o.network = func(r *http.Request, _ func()) (*http.Response, error) {
			if o.posts == 2 {
				rival.want(file, Counts{AlreadyLoaded: 1, Created: 2})
			}
			return o.api(r)
		}
		o.want(file, Counts{Created: 1, AlreadyLoaded: 2})
		o.wantActivities(3)
	})
}

func TestResumingTakesARequestForEachHundredRows(t *testing.T) {
	inOffice(t, func(t *testing.T, o *office) {
		o.want(o.export(300), Counts{Created: 50, Matched: 250})
		o.gets = 0
		// The others are for the caller, the rest of the source and the erased.
		if o.want(o.export(300), Counts{AlreadyLoaded: 300}); o.gets != 3+3 {
			t.Errorf("%d requests", o.gets)
		}
	})
}

func TestALoadAndItsUndoKilledAnywhereLeaveTheEarlierLeadsAsTheyWere(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			inOffice(t, func(t *testing.T, o *office) {
				rng := rand.New(rand.NewPCG(seed, 0))
				pick := func(texts ...string) string { return texts[rng.IntN(len(texts))] }
				person := func() client.Person {
					return client.Person{
						Name:  pick("", "Ana", "Ana Mora", "Ana Mora Rojas", "Luis Mora", "Eva Cruz"),
						Phone: pick("8888 0001", "8888 0002", "8888 0003", "2222 0001", "2222 0002"),
						Email: pick("", "", "a@example.com", "b@example.com"),
					}
				}
				for range 6 {
					event := client.Event{Source: "web", Type: client.Call, Person: person()}
					if _, err := o.client(nil).Ingest(t.Context(), event); err != nil {
						t.Fatal(err)
					}
				}
				lines := []string{"Nombre,Teléfono,Correo,Fecha"}
				for n := range 12 {
					p := person()
					lines = append(lines, fmt.Sprintf("%s,%s,%s,1999-03-%02d", p.Name, p.Phone, p.Email, n+1))
				}
				before, _ := o.Stored(o.key.AgencyID)
				o.network = func(r *http.Request, stop func()) (*http.Response, error) {
					luck := rng.IntN(6)
					if luck > 1 {
						return o.api(r)
					}
					if luck == 1 {
						_, _ = o.api(r)
					}
					stop()
					return nil, io.ErrUnexpectedEOF
				}
				for err := io.EOF; err != nil; {
					_, err = o.load(save(t, t.TempDir(), "a.csv", strings.Join(lines, "\n")))
				}
				o.wantActivityCount(6 + 12)
				for o.undo() != nil {
					continue
				}
				after, _ := o.Stored(o.key.AgencyID)
				unseen := cmpopts.IgnoreFields(lead.Lead{}, "Revision", "UpdatedAt", "LastChange", "LastActivity")
				if diff := cmp.Diff(before, after, unseen, cmpopts.EquateEmpty()); diff != "" {
					t.Errorf("(-before +after)\n%s", diff)
				}
				o.WantSound(o.key.AgencyID)
			})
		})
	}
}

func TestAnUndoLeavesNothingOfItsPeopleInAnyTable(t *testing.T) {
	inOffice(t, func(t *testing.T, o *office) {
		o.want(save(t, o.dir, "a.csv", "Nombre,Celular\nAna Mora,8888 0001\n"), Counts{Created: 1})
		if !strings.Contains(strings.Join(o.Traces("Ana Mora"), "\n"), o.Tables.Idempotency+" ") {
			t.Fatal("the import stored no response that shows the person")
		}
		o.wantUndone()
		o.WantNoTrace("Ana Mora", "88880001")
	})
}
