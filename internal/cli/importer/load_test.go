package importer

import (
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/cli/imports"
	"letsrealty.io/api/internal/testkit/apitest"
	"letsrealty.io/api/internal/testkit/testdb"
	"letsrealty.io/api/pkg/client"
	"letsrealty.io/api/pkg/dynamotest"
)

// An office is a test fixture that loads files from one folder into one agency, on a fake clock.
type office struct {
	*apitest.Deployment
	t           *testing.T
	dir         string
	key         accounts.NewKey
	api         dynamotest.RoundTripFunc
	posts, gets int
	// importIDs are those of the loads so far.
	importIDs []string
	// plan and warnings are those of the last load.
	plan     Counts
	warnings string
	// options are those of each load, apart from its file.
	options Options
	// network, if set, carries the POSTs and the DELETEs; stop ends the load as Ctrl-C would.
	network func(r *http.Request, stop func()) (*http.Response, error)
}

func inOffice(t *testing.T, test func(*testing.T, *office)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		d := apitest.New(t, testdb.Embedded(t), time.Now)
		test(t, &office{Deployment: d, t: t, dir: t.TempDir(), key: d.NewAgency(), api: dynamotest.InProcess(d.Handler())})
	})
}

func (o *office) client(stop func()) *client.Client {
	api, _ := client.New("http://127.0.0.1", o.key.Secret, client.WithTransport(&client.Transport{
		Base: dynamotest.RoundTripFunc(func(r *http.Request) (*http.Response, error) {
			if r.Method == http.MethodGet {
				o.gets++
				return o.api(r)
			}
			o.posts++
			if o.network != nil {
				return o.network(r, stop)
			}
			return o.api(r)
		}),
	}))
	return api
}

func (o *office) load(file string) (Result, error) {
	ctx, stop := context.WithCancel(o.t.Context())
	defer stop()
	api := o.client(stop)
	me, err := api.Me(ctx)
	if err != nil {
		return Result{}, err
	}
	opts := o.options
	opts.File = file
	opts.Source = cmp.Or(opts.Source, "CRM anterior")
	opts.Now = time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC) // the fake clock starts before the dates of the samples
	opts.API = api
	im, err := Open(ctx, opts, &me)
	if err != nil {
		return Result{}, err
	}
	defer im.Close()
	plan, err := im.Plan(ctx, io.Discard)
	if err != nil {
		return Result{}, err
	}
	o.plan = plan.Counts
	o.warnings = strings.Join(plan.Warnings, "\n")
	o.importIDs = append(o.importIDs, imports.NewID(time.Now()))
	return im.Load(ctx, api, o.importIDs[len(o.importIDs)-1], func() {})
}

func (o *office) want(file string, want Counts) Result {
	o.t.Helper()
	got, err := o.load(file)
	if err != nil || got.Counts != want {
		o.t.Fatalf("got %+v (%v), want %+v", got.Counts, err, want)
	}
	return got
}

func (o *office) wantActivities(want int) {
	o.t.Helper()
	_, activities := o.Stored(o.key.AgencyID)
	distinct := map[string]bool{}
	for _, a := range activities {
		distinct[fmt.Sprint(*a.Person, a.Metadata)] = true
	}
	if len(activities) != want || len(distinct) != want {
		o.t.Errorf("%d activities of %d rows, want %d", len(activities), len(distinct), want)
	}
}

// export has rows for at most 50 people.
func (o *office) export(rows int) string {
	var text strings.Builder
	text.WriteString("ID;Nombre;Teléfono\r\n")
	for n := range rows {
		fmt.Fprintf(&text, "%d;Cliente;8888 %04d\r\n", n, n%50)
	}
	return save(o.t, o.dir, "export.csv", text.String())
}

func TestALoadThatLosesOneReplyInFiveCountsEachRowOnce(t *testing.T) {
	inOffice(t, func(t *testing.T, o *office) {
		o.network = func(r *http.Request, _ func()) (*http.Response, error) {
			res, err := o.api(r)
			if o.posts%5 == 0 {
				return nil, io.ErrUnexpectedEOF
			}
			return res, err
		}
		file := o.export(130)
		o.want(file, Counts{Created: 50, Matched: 80})
		o.posts = 0
		time.Sleep(48 * time.Hour)
		o.want(file, Counts{AlreadyLoaded: 130})
		if o.posts != 0 {
			t.Errorf("the second run made %d POSTs", o.posts)
		}
		o.wantActivities(130)
	})
}

func TestTheRowInFlightIsLoadedOnceWhateverHappensBeforeTheResume(t *testing.T) {
	for _, meanwhile := range []string{"nothing", "a rotated key", "two days"} {
		for _, fate := range []string{"lost", "landed", "lands later"} {
			t.Run(meanwhile+"/"+fate, func(t *testing.T) {
				inOffice(t, func(t *testing.T, o *office) {
					o.network = func(r *http.Request, stop func()) (*http.Response, error) {
						if o.posts != 3 {
							return o.api(r)
						}
						deliver := func() { _, _ = o.api(r.WithContext(o.t.Context())) }
						if fate == "landed" {
							deliver()
						}
						if fate == "lands later" {
							time.AfterFunc(5*time.Second, deliver)
						}
						stop()
						return nil, io.ErrUnexpectedEOF
					}
					file := o.export(5)
					if _, err := o.load(file); !errors.Is(err, context.Canceled) {
						t.Fatal(err)
					}
					if meanwhile == "a rotated key" {
						o.key = o.NewKey(o.key.AgencyID)
					}
					if meanwhile == "two days" {
						time.Sleep(48 * time.Hour)
					}
					got, err := o.load(file)
					if err != nil || got.AlreadyLoaded < 2 || got.AlreadyLoaded+got.Created != 5 {
						t.Errorf("%+v after %d POSTs (%v)", got, o.posts, err)
					}
					time.Sleep(time.Minute)
					o.wantActivities(5)
				})
			})
		}
	}
}

func TestRejectsHoldNoFormulaAndCanBeCorrectedAndImported(t *testing.T) {
	inOffice(t, func(t *testing.T, o *office) {
		const header = "Nombre;Teléfono;Correo;=Nota;\n"
		const good = "Ana;8888 0001;;;\n"
		const bad = `=1+1;+506 8888;sin arroba;"'-a;@b` + "\n" + `- c";x` + "\n"
		file := save(t, o.dir, "export.csv", header+bad+good+good)
		path := o.want(file, Counts{Created: 1, Repeated: 1, Refused: 1}).RejectsPath
		text, _ := os.ReadFile(path)
		rows, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(string(text), "\uFEFF"))).ReadAll()
		const want = `[["import_line" "import_reason" "Nombre" "Teléfono" "Correo" "'=Nota" ""] ` +
			`["2" "phone: must be a whole phone number of CR, or start with + and its country code ` +
			`(\"+506 8888\" in the column \"Teléfono\"); ` +
			`email: must be one email address, such as ana@example.com (\"sin arroba\" in the column \"Correo\")" ` +
			`"'=1+1" "'+506 8888" "sin arroba" "''-a;'@b\n'- c" "x"]]`
		if got := fmt.Sprintf("%q", rows); err != nil || got != want || filepath.Base(path) != "export.rejects.csv" {
			t.Fatalf("%s (%v):\n got %s\nwant %s", path, err, got, want)
		}
		if again := o.want(file, Counts{AlreadyLoaded: 2, Refused: 1}).RejectsPath; again != path {
			t.Errorf("the same rejects went to %s", again)
		}

		correct := strings.NewReplacer(",sin arroba", ",b@example.com", ";sin arroba", ";b@example.com").Replace
		save(t, o.dir, "export.rejects.csv", correct(string(text)))
		if again := o.want(file, Counts{AlreadyLoaded: 2, Refused: 1}).RejectsPath; again == path {
			t.Error("the corrections were overwritten")
		}
		o.want(path, Counts{Created: 1})
		// It arrived exactly as it would have from the corrected export.
		o.want(save(t, o.dir, "export.csv", header+correct(bad)+good), Counts{AlreadyLoaded: 2})
		if partial, _ := filepath.Glob(filepath.Join(o.dir, "*.partial")); partial != nil {
			t.Errorf("left %q", partial)
		}
	})
}

func TestARevokedKeyStopsTheLoadAndRefusesNoRow(t *testing.T) {
	inOffice(t, func(t *testing.T, o *office) {
		o.network = func(r *http.Request, _ func()) (*http.Response, error) {
			_, _ = o.Accounts.RevokeKey(r.Context(), o.key.ID)
			return o.api(r)
		}
		got, err := o.load(o.export(70))
		if problem, ok := errors.AsType[*client.Problem](err); !ok || problem.Status != 401 || got.Refused != 0 {
			t.Fatalf("%+v (%v)", got, err)
		}
		o.network = nil
		o.key = o.NewKey(o.key.AgencyID)
		o.want(o.export(70), Counts{Matched: 10, AlreadyLoaded: 60})
	})
}
