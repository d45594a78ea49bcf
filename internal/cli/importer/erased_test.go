package importer

import (
	"fmt"
	"strings"
	"testing"

	"letsrealty.io/api/internal/cli/importer/identity"
	"letsrealty.io/api/pkg/client"
)

func TestAnErasedPersonStaysOutWhicheverColumnIsTheID(t *testing.T) {
	const file = "Código,Expediente,Nombre,Celular,Correo\n1,7,Ana Mora,8888 0001,a@example.com\n2,8,Beto Cruz,8888 0002,b@example.com\n"
	choices := [][]string{
		nil, {"Código=id"}, {"Expediente=id"}, {"Correo=id"}, {"Expediente=id", "Código=id"},
		{"Nombre=id", "Código=id"}, {"Correo=id", "Código=id", "Expediente=id"},
	}
	for _, first := range choices {
		t.Run(fmt.Sprint(first), func(t *testing.T) {
			inOffice(t, func(t *testing.T, o *office) {
				path := save(t, o.dir, "a.csv", file)
				o.options.Map = first
				o.want(path, Counts{Created: 2})
				o.erase("8888 0001")
				for _, o.options.Map = range choices {
					// The first run follows an undo, and the second finds the rows of the first.
					o.wantUndone()
					for range 2 {
						got, err := o.load(path)
						if err != nil || got.Erased+got.Refused != 1 || got.Created+got.AlreadyLoaded != 1 {
							t.Errorf("with %q: %+v (%v)", o.options.Map, got.Counts, err)
						}
					}
				}
				o.WantNoTrace("Ana Mora", "88880001")
			})
		})
	}
}

func TestARowCountsAsErasedOnlyOnGoodEvidence(t *testing.T) {
	const header = "ID,Folio,Nombre,Celular,Habitaciones\n"
	const ana = "3,50,Ana Mora,8888 0001,1\n"
	for name, c := range map[string]struct {
		file, refusal string
		want          Counts
	}{
		"her id is another's number of bedrooms": {
			file: header + ana + "4,51,Eva Soto,8888 0004,3\n", want: Counts{Erased: 1, Created: 1},
		},
		"her id is in a second column of ids": {
			file: header + ana + "4,3,Eva Soto,8888 0004,2\n", want: Counts{Erased: 1, Refused: 1},
			refusal: `later erased (""3"" in the column ""Folio"")`,
		},
		"her id is only in a column of repeated values": {
			file: header + "4,51,Eva Soto,8888 0004,3\n5,52,Iris Paz,8888 0005,3\n", want: Counts{Refused: 1, Created: 1},
			refusal: `in the column ""Habitaciones""`,
		},
		"her row is continued":      {file: header + ana + ",,,2222 0001,\n", want: Counts{Erased: 2}},
		"her row is repeated":       {file: header + ana + ana, want: Counts{Erased: 2}},
		"her row has a wrong phone": {file: header + "3,50,Ana Mora,12,1\n", want: Counts{Erased: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			inOffice(t, func(t *testing.T, o *office) {
				o.want(save(t, o.dir, "a.csv", header+ana+"9,59,Beto Cruz,8888 0002,2\n"), Counts{Created: 2})
				o.erase("8888 0001")
				got := o.want(save(t, o.dir, "b.csv", c.file), c.want)
				if c.refusal != "" && !strings.Contains(readFile(t, got.RejectsPath), c.refusal) {
					t.Errorf("the rejects are %s", readFile(t, got.RejectsPath))
				}
			})
		})
	}
}

// A row whose phone was edited went to another lead, so only its update was erased with that lead.
func TestAnErasedUpdateThat115fac2SentStaysOut(t *testing.T) {
	inOffice(t, func(t *testing.T, o *office) {
		const header = "ID,Nombre,Apellido,2nd surname,Celular\n"
		o.want(save(t, o.dir, "a.csv", header+"1,Beto,Cruz,,8888 0002\n"), Counts{Created: 1})
		// 115fac2 kept the NULL, and did not know the second surname's header.
		event := client.Event{
			Source: "CRM anterior", Type: client.Registration, Person: client.Person{Name: "Ana NULL", Phone: "8888 0001"},
			Metadata: map[string]string{"ID": "1", "2nd surname": "Mora"}, ImportID: o.importIDs[0],
		}
		event.ExternalID = identity.UpdateID("1", identity.Event{Event: event, Contacts: []string{"+50688880001"}}.Content())
		if _, err := o.client(nil).Ingest(t.Context(), event); err != nil {
			t.Fatal(err)
		}
		o.erase("8888 0001")
		o.options.Update = true
		o.want(save(t, o.dir, "b.csv", header+"1,Ana,NULL,Mora,8888 0001\n"), Counts{Erased: 1})
	})
}
