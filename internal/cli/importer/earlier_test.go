package importer

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"letsrealty.io/api/internal/testkit/frozen"
	"letsrealty.io/api/pkg/client"
)

// Each release was killed as the third of five rows arrived.
func TestALoadThatAReleaseBeganResumesWithNoRowTwice(t *testing.T) {
	for _, release := range []string{"tables-v1", "tables-v2", "tables-v3", "tables-v4"} {
		for _, meanwhile := range []string{"nothing", "the journal was lost", "an erasure"} {
			t.Run(release+"/"+meanwhile, func(t *testing.T) {
				inOffice(t, func(t *testing.T, o *office) {
					snapshot := frozen.Load(t, o.Client(), release)
					time.Sleep(time.Until(snapshot.At.Add(48 * time.Hour)))
					if _, err := o.App().Migrator().All(t.Context()); err != nil {
						t.Fatal(err)
					}
					for _, agency := range snapshot.Agencies {
						if agency.Files != nil {
							o.resume(agency, meanwhile)
						}
					}
				})
			})
		}
	}
}

func (o *office) resume(agency frozen.Agency, meanwhile string) {
	o.key = o.NewKey(agency.ID)
	o.dir = o.t.TempDir()
	o.options = Options{Source: "crm"}
	for name, text := range agency.Files {
		if meanwhile != "the journal was lost" {
			save(o.t, o.dir, name, text)
		}
	}
	file := save(o.t, o.dir, "export.csv", agency.Files["export.csv"])
	want := 5
	if meanwhile == "an erasure" {
		o.erase("8888 0102")
		want--
	}
	got, err := o.load(file)
	if err != nil && meanwhile == "an erasure" &&
		strings.Contains(err.Error(), "lines [3], and pass --earlier-rows skip") {
		o.options.EarlierRows = "skip"
		got, err = o.load(file)
	}
	if err != nil || got.AlreadyLoaded+got.Erased != 3 || got.Created+got.Matched != 2 {
		o.t.Errorf("%s: %+v (%v)", agency.Name, got, err)
	}
	if again, err := o.load(file); err != nil || again.AlreadyLoaded+again.Erased != 5 {
		o.t.Errorf("%s, again: %+v (%v)", agency.Name, again, err)
	}
	o.wantActivityCount(want)
}

// The releases wrote these journals while they loaded these files. The server has none of the rows, as after erasures.
func TestAJournalAloneKeepsItsRowsFromBeingSent(t *testing.T) {
	read := func(name string) string {
		text, err := os.ReadFile("testdata/" + name)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	inOffice(t, func(t *testing.T, o *office) {
		journalOf := func(name, agencyID string) string {
			return save(t, o.dir, "journal", strings.Replace(read(name), agencyID, o.key.AgencyID, 1))
		}
		o.options.Journal = journalOf("journal-v1.jsonl", "agency_01MAQ5A70CDWHTC2XPACBTPQMQ")
		o.want(save(t, o.dir, "a.csv", "ID;Nombre;Celular\n1001;Cliente;8888 0101\n"), Counts{Erased: 1})
		o.options = Options{
			Source:  "crm",
			Journal: journalOf("journal-v2/journal.jsonl", "agency_01MAVHJQN11HDQ47A3YYS1A16S"),
		}
		for _, name := range []string{"grown.csv", "cards.vcf", "lines.jsonl"} {
			_, err := o.load(save(t, o.dir, name, read("journal-v2/"+name)))
			if err != nil && !strings.Contains(err.Error(), "--earlier-rows") {
				t.Error(err)
			}
		}
		o.wantActivityCount(0)
	})
}

func TestARowThatMayHaveBeenLoadedInAnotherWayStopsTheLoad(t *testing.T) {
	inOffice(t, func(t *testing.T, o *office) {
		for n := range 2 {
			event := client.Event{
				Source: "CRM anterior",
				Type:   client.Registration,
				Person: client.Person{Name: "Ana", Phone: fmt.Sprint("8888 000", n)},
			}
			if _, err := o.client(nil).Ingest(t.Context(), event); err != nil {
				t.Fatal(err)
			}
		}
		file := save(t, o.dir, "a.csv", "Nombre,Celular,Zona\nAna,8888 0000,\nAna,8888 0001,Este\nEva,8888 0002,Este\n")
		o.wantStop(file, "lines [3]")
		o.options.EarlierRows = "skip"
		o.want(file, Counts{AlreadyLoaded: 2, Created: 1})
		o.options.EarlierRows = "send"
		o.want(file, Counts{AlreadyLoaded: 2, Matched: 1})
	})
}

func TestAJournalThatCannotBeUsedStopsTheImport(t *testing.T) {
	inOffice(t, func(t *testing.T, o *office) {
		file := o.export(1)
		o.options.Journal = o.dir + "/mistyped.journal"
		o.wantStop(file, "mistyped.journal: no such file")
		if _, err := Open(t.Context(), Options{File: file, Source: "crm", Journal: o.options.Journal}, nil); err == nil {
			t.Error("a dry run without the API accepted the path")
		}
		o.options.Journal = "testdata/journal-v1.jsonl"
		o.wantStop(file, "is not the journal of an import into this agency")
	})
}

// These releases' journals name a row only by its content, so the rows of erased people are found by counting.
func TestAnIDColumnDoesNotBringBackAPersonWhomAJournalCounts(t *testing.T) {
	inOffice(t, func(t *testing.T, o *office) {
		journal := fmt.Sprintf(
			`{"agency":%q,"source":"CRM anterior"}`+"\n"+`{"key":"a","state":"loaded"}`+"\n",
			o.key.AgencyID,
		)
		o.options = Options{Journal: save(t, o.dir, "journal", journal), Map: []string{"Código=id"}}
		o.wantStop(save(t, o.dir, "a.csv", "Código,Nombre,Celular\n1,Ana,8888 0001\n"), "lines [2]")
	})
}
