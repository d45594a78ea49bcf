package importer

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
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
