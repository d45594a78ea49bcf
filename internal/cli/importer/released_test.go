package importer

import (
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"letsrealty.io/api/internal/cli/imports"
	"letsrealty.io/api/pkg/client"
)

const released = "testdata/imported-by-115fac2/"

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// storeWhat115fac2Imported moves the office to the agency that the folder's README describes.
func (o *office) storeWhat115fac2Imported() {
	db := o.Client()
	var agency struct{ ID string }
	for line := range strings.Lines(readFile(o.t, released+"items.jsonl")) {
		item, err := attributevalue.UnmarshalMapJSON([]byte(line))
		if err != nil {
			o.t.Fatal(err)
		}
		table := o.Tables.Leads
		if item["sk"] == nil {
			table = o.Tables.Keys
			err = attributevalue.UnmarshalMap(item, &agency)
		}
		_, putErr := db.PutItem(o.t.Context(), &dynamodb.PutItemInput{TableName: &table, Item: item})
		if err := errors.Join(err, putErr); err != nil {
			o.t.Fatal(err)
		}
	}
	o.key = o.NewKey(agency.ID)
}

func TestNoRowThat115fac2ImportedIsSentAgain(t *testing.T) {
	inOffice(t, func(t *testing.T, o *office) {
		o.storeWhat115fac2Imported()
		rejects := o.dir + "/rejects.csv"
		for _, c := range []struct {
			file, source string
			flags        []string
			want         Counts
		}{
			{"plain.csv", "plain", nil, Counts{AlreadyLoaded: 9, Erased: 1}},
			{"plain.csv", "plain", []string{"Nombres=id"}, Counts{AlreadyLoaded: 9, Erased: 1}},
			{"ids.csv", "ids", nil, Counts{AlreadyLoaded: 10, Erased: 1}},
			{"ids.csv", "ids", []string{"ID=metadata"}, Counts{AlreadyLoaded: 10, Erased: 1}},
			{"updates.csv", "ids", nil, Counts{AlreadyLoaded: 1, Erased: 1}},
			{"updates.csv", "ids", []string{"ID=metadata"}, Counts{AlreadyLoaded: 1, Erased: 1}},
			{"codes.csv", "codes", []string{"Código=id"}, Counts{AlreadyLoaded: 1, Erased: 1}},
			{"codes.csv", "codes", nil, Counts{AlreadyLoaded: 1, Erased: 1}},
			{"codes.csv", "codes", []string{"Código=ignore"}, Counts{AlreadyLoaded: 1, Erased: 1}},
			{"cards.vcf", "cards", nil, Counts{AlreadyLoaded: 2, Erased: 1}},
			{"cards.vcf", "cards", []string{"metadata.UID=id"}, Counts{AlreadyLoaded: 2, Erased: 1}},
			{"cards-with-ids.vcf", "uids", []string{"metadata.UID=id"}, Counts{AlreadyLoaded: 2, Erased: 1}},
			{"cards-with-ids.vcf", "uids", nil, Counts{AlreadyLoaded: 2, Erased: 1}},
			{"export.csv", "export", nil, Counts{AlreadyLoaded: 1}},
		} {
			for _, update := range []bool{false, true} {
				o.options = Options{Source: c.source, Map: c.flags, Update: update, Rejects: rejects}
				if got, err := o.load(released + c.file); err != nil || got.Counts != c.want {
					t.Errorf("%s with %q, update %t: got %+v (%v), want %+v", c.file, c.flags, update, got.Counts, err, c.want)
				}
			}
		}

		// Saved again with other separators, date spellings and a changed header, no row has its old hash.
		resave := strings.NewReplacer(",", ";", "Celular", "Móvil", "15/03/2024", "2024-03-15", "8888 0102", "88880102")
		lines := strings.SplitAfter(resave.Replace(readFile(t, released+"plain.csv")), "\n")
		o.options = Options{Source: "plain"}
		o.want(save(t, o.dir, "resaved.csv", strings.Join(lines[:3], "")), Counts{AlreadyLoaded: 2})

		o.options = Options{Source: "mistyped"}
		o.wantStop(released+"codes.csv", `1 row already loaded under another source, "codes"`)
		if o.posts != 0 {
			t.Errorf("%d rows were sent", o.posts)
		}
	})
}

func TestAnEditToARowThat115fac2ImportedIsStillAnUpdate(t *testing.T) {
	inOffice(t, func(t *testing.T, o *office) {
		o.storeWhat115fac2Imported()
		lines := strings.SplitAfter(readFile(t, released+"ids.csv"), "\n")
		o.options = Options{Source: "ids", Update: true}
		for _, edit := range [][2]string{
			{"Ana", "Aná"}, {"Mora", "Rojas"}, {"8888 0201", "7888 0201"}, {"0201,,", "0201,ana@example.org,"},
			{"15/03", "16/03"}, {"14:30", "15:30"}, {"con jardín", "jardín con"}, {",,15/03", ",Costa Rica,15/03"},
		} {
			file := save(t, o.dir, "edited.csv", lines[0]+strings.Replace(lines[1], edit[0], edit[1], 1))
			if got, err := o.load(file); err != nil || got.Created+got.Matched != 1 {
				t.Errorf("%q: got %+v (%v)", edit, got.Counts, err)
			}
			o.want(file, Counts{AlreadyLoaded: 1})
		}
	})
}

func TestContactsThat115fac2StoredStillFindTheirLeads(t *testing.T) {
	inOffice(t, func(t *testing.T, o *office) {
		o.storeWhat115fac2Imported()
		api := o.client(nil)
		for phone, want := range map[string]string{"+98830101": "Elena Vega", "2024-03-15": "Carla Ejemplo"} {
			if lead, _, err := api.FindByPhone(t.Context(), phone); err != nil || lead.Name != want {
				t.Errorf("%s finds %q (%v)", phone, lead.Name, err)
			}
		}
		if lead, _, err := api.FindByEmail(t.Context(), "120363025555550102@g.us"); err != nil || lead.Name != "Fabio Leiva" {
			t.Errorf("the group's id finds %q (%v)", lead.Name, err)
		}
		o.WantSound(o.key.AgencyID)
	})
}

// The external ids are those that the binary of 115fac2 sent for these files.
func TestRowsUnderAPersonWhom115fac2TookForTheHeaderAreNotSentAgain(t *testing.T) {
	for name, c := range map[string]struct {
		file string
		sent map[string]string
		want Counts
	}{
		"with split cells": {
			file: "Ana Paz,sin teléfono,Norte,15/03/2024\nBeto Cruz,8866 0022,Sur,16/03/2024\nCaro Paz,8866 0023,Este,17/03/2024\n",
			sent: map[string]string{
				"8866 0022": "row-a022c70d0968a8b31160f7b849c04476", "8866 0023": "row-92e5a631667cc3f0521ae95413f09e81",
			},
			want: Counts{Refused: 1, AlreadyLoaded: 1, Erased: 1},
		},
		"with each line as one cell": {
			file: "Luis Mora,8866 0031\nAna WhatsApp,8866 0032\nBeto Cruz,8866 0033\nCaro Paz,8866 0034\n",
			sent: map[string]string{
				"8866 0033": "row-f70fd6f10a099d18a0b7d32ff408748c", "8866 0034": "row-4e224bd50797a9914e4b6f5217c65439",
			},
			want: Counts{Created: 2, AlreadyLoaded: 1, Erased: 1},
		},
	} {
		t.Run(name, func(t *testing.T) {
			inOffice(t, func(t *testing.T, o *office) {
				for phone, id := range c.sent {
					event := client.Event{
						Source: "crm", Type: client.Registration, Person: client.Person{Phone: phone},
						ExternalID: id, ImportID: imports.NewID(time.Now()),
					}
					if _, err := o.client(nil).Ingest(t.Context(), event); err != nil {
						t.Fatal(err)
					}
				}
				o.erase(slices.Min(slices.Collect(maps.Keys(c.sent))))
				o.options = Options{Source: "crm", NoHeader: true, Map: []string{"1=name", "2=phone"}}
				o.want(save(t, o.dir, "a.csv", c.file), c.want)
			})
		})
	}
}
