package importer

import (
	"encoding/json"
	"flag"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"letsrealty.io/api/pkg/client"
)

// An expectation is the right result of one export. testdata/exports/README.md explains the members.
type expectation struct {
	Country    string
	Flags      []string
	Leads      []expectedLead
	Activities int
	Never      []string
	MayRefuse  bool `json:"may_refuse"`
	MayAdd     int  `json:"may_add"`
	MustStop   bool `json:"must_stop"`
}

type expectedLead struct {
	Name       string
	FoundBy    []string  `json:"found_by"`
	OccurredAt time.Time `json:"occurred_at"`
}

func TestEveryExportLoadsRightly(t *testing.T) {
	for _, folder := range []string{"testdata/exports", "testdata/layouts"} {
		var expected map[string]expectation
		text, err := os.ReadFile(filepath.Join(folder, "expected.json"))
		if err != nil || json.Unmarshal(text, &expected) != nil || len(expected) == 0 {
			t.Fatal(folder, err)
		}
		for name, want := range expected {
			t.Run(name, func(t *testing.T) {
				inOffice(t, func(_ *testing.T, o *office) { o.loadAndCheck(filepath.Join(folder, name), want) })
			})
		}
	}
}

func (o *office) parseFlags(args []string) {
	flags := flag.NewFlagSet("", flag.PanicOnError)
	for name, value := range map[string]*string{
		"encoding": &o.options.Encoding, "timezone": &o.options.Timezone, "date-order": &o.options.DateOrder, "sheet": &o.options.Sheet,
	} {
		flags.StringVar(value, name, *value, "")
	}
	flags.BoolVar(&o.options.NoHeader, "no-header", o.options.NoHeader, "")
	flags.Func("map", "", func(value string) error {
		o.options.Map = append(o.options.Map, value)
		return nil
	})
	_ = flags.Parse(args)
}

var causeOfStop = regexp.MustCompile("damaged|no header")

func (o *office) loadAndCheck(file string, want expectation) {
	t := o.t
	ctx := o.t.Context()
	agency, err := o.Accounts.CreateAgency(ctx, "Agencia", want.Country)
	if err != nil {
		t.Fatal(err)
	}
	o.key = o.NewKey(agency.ID)
	o.options = Options{Rejects: filepath.Join(o.dir, "rejects.csv")}
	o.parseFlags(want.Flags)

	result, err := o.load(file)
	if (err != nil) != want.MustStop || (err != nil && !causeOfStop.MatchString(err.Error())) ||
		(result.Refused > 0 && !want.MayRefuse) {
		t.Fatalf("%+v (%v)", result, err)
	}
	leads, activities := o.Stored(agency.ID)
	if len(leads) < len(want.Leads) || len(leads) > len(want.Leads)+want.MayAdd {
		t.Errorf("%d leads, want %d", len(leads), len(want.Leads))
	}
	if want.Activities > 0 {
		o.wantActivityCount(want.Activities)
	}
	for _, lead := range leads {
		for _, never := range want.Never {
			if slices.Contains(slices.Concat(lead.Phones, lead.Emails), never) {
				t.Errorf("%s has %s", lead.Name, never)
			}
		}
	}
	api, _ := client.New("http://127.0.0.1", o.key.Secret, client.WithBaseTransport(o.api))
	for _, person := range want.Leads {
		var lead client.Lead
		for _, text := range person.FoundBy {
			find := api.FindByPhone
			if strings.Contains(text, "@") {
				find = api.FindByEmail
			}
			if lead, _, err = find(ctx, text); err != nil || lead.Name != person.Name {
				t.Errorf("%s finds %q (%v), want %q", text, lead.Name, err, person.Name)
			}
		}
		dated := person.OccurredAt.IsZero()
		for _, activity := range activities {
			dated = dated || (activity.LeadID == lead.ID && activity.OccurredAt.Equal(person.OccurredAt))
		}
		if !dated {
			t.Errorf("%s has no activity at %s", person.Name, person.OccurredAt)
		}
	}
}

func TestAWorkbookFormattedToItsLastColumnIsReadWhole(t *testing.T) {
	im, err := Open(t.Context(),
		Options{File: "testdata/exports/formatted-to-last-column.xlsx", Source: "crm", Country: "CR"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer im.Close()
	if plan, err := im.Plan(t.Context(), io.Discard); err != nil || plan.ToSend != 500 {
		t.Errorf("%+v (%v)", plan, err)
	}
}
