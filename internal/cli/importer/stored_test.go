package importer

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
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

// The second release wrote this journal while it loaded these files. It must never be regenerated.
func TestAJournalOfTheSecondFormatKnowsItsRowsUnderABetterMapping(t *testing.T) {
	read := func(name string) string {
		text, err := os.ReadFile("testdata/" + name)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	// These rows would have made that release take the dates for metadata.
	const undated = "Dario,8888 0107,,nunca,\nEva,8888 0108,,nunca,\nFabio,8888 0109,,nunca,\n"
	dir, me := t.TempDir(), &client.Me{Agency: client.Agency{ID: "agency_01MAVHJQN11HDQ47A3YYS1A16S", Country: "CR"}}
	journal := save(t, dir, "journal", read("journal-v2/journal.jsonl"))
	for _, c := range []struct {
		name, added string
		flags       []string
		want        Counts
	}{
		{name: "journal-v2/grown.csv", want: Counts{AlreadyLoaded: 3}},
		{name: "journal-v2/grown.csv", added: undated, want: Counts{AlreadyLoaded: 3, ToSend: 3}},
		{name: "journal-v2/grown.csv", flags: []string{"Contacto=ignore"}, want: Counts{AlreadyLoaded: 3}},
		{name: "journal-v2/cards.vcf", want: Counts{AlreadyLoaded: 2}},
		{name: "journal-v2/lines.jsonl", want: Counts{AlreadyLoaded: 2}},
		{name: "exports/someone-elses-email.csv", want: Counts{AlreadyLoaded: 3}},
	} {
		file := save(t, dir, filepath.Base(c.name), read(c.name)+c.added)
		im, err := Open(t.Context(), Options{File: file, Source: "crm", Journal: journal, Map: c.flags}, me)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := im.Plan(t.Context(), io.Discard); err != nil || got.Counts != c.want {
			t.Errorf("%s %q: %+v (%v), want %+v", c.name, c.flags, got.Counts, err, c.want)
		}
		im.Close()
	}
}

// A later release must find these digests in the journals that this one writes.
func TestTheDigestsOfTheThirdFormatDoNotChange(t *testing.T) {
	var got []string
	for _, file := range []string{"Nombre,Teléfono,Fecha,Zona\nAna,8888 0001,15/03/2024,Este", `{"id":7,"person":{"email":"a@example.com"}}`} {
		_, records := converted(t, file, Options{})
		got = append(got, fmt.Sprintf("%x %x %x", records[0].Key[:4], records[0].Row[:4], records[0].Content[:4]))
	}
	if want := []string{"f16b18ee f16b18ee a7ce703a", "153909f0 1ea3c739 6610f7c0"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
