package importer

import (
	"io"
	"os"
	"testing"

	"letsrealty.io/api/pkg/client"
)

// The file is a journal of the first format, for these two exports. It must never be regenerated.
func TestAJournalOfTheFirstFormatStillKnowsItsRows(t *testing.T) {
	journal, err := os.ReadFile("testdata/journal-v1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	save(t, dir, "letsrealty-crm-anterior-79cd45bf.journal", string(journal))
	me := &client.Me{Agency: client.Agency{ID: "agency_01MAQ5A70CDWHTC2XPACBTPQMQ", Country: "CR"}}
	for _, export := range []string{
		"ID;Nombre;Apellido;Celular;Correo;Mensaje;Fecha;Zona\n1001;Cliente;Uno;8888 0101;uno@example.com;Busca casa con jardín;15/03/2024;Escazú",
		"Nombre,Teléfono,Fecha,Zona\nAna,8888 0001,2024-03-15 09:30,Este",
	} {
		im, err := Open(t.Context(), Options{File: save(t, dir, "a.csv", export), Source: "CRM anterior"}, me)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := im.Plan(t.Context(), io.Discard); err != nil || got.Counts != (Counts{AlreadyLoaded: 1}) {
			t.Errorf("%q: %+v (%v)", export, got, err)
		}
		im.Close()
	}
}
