package importer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"letsrealty.io/api/internal/cli/importer/identity"
)

func save(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// converted gives each row's event or the reason for its refusal, or else the file's error.
func converted(t *testing.T, content string, opts Options) (text string, records []record) {
	t.Helper()
	name := "a.csv"
	if strings.HasPrefix(content, "{") {
		name = "a.jsonl"
	} else if strings.HasPrefix(content, "BEGIN:VCARD") {
		name = "a.vcf"
	}
	opts.File = cmp.Or(opts.File, save(t, t.TempDir(), name, content))
	opts.Source = "crm"
	opts.Country = cmp.Or(opts.Country, "CR")
	im, err := Open(t.Context(), opts, nil)
	if err != nil {
		return err.Error(), nil
	}
	defer im.Close()
	err = im.walk(t.Context(), &Counts{}, func(r record) error {
		text += fmt.Sprintf("line %d: %s\n", r.Line, r.Refusal)
		return nil
	}, func(r record) error {
		event, err := json.Marshal(r.Event)
		text += strings.ReplaceAll(string(event), `"`, "") + "\n"
		records = append(records, r)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return text, records
}

func TestRowsBecomeEvents(t *testing.T) {
	for _, c := range []struct {
		content string
		opts    Options
		want    string
	}{
		{"ID;NOMBRE;Primer apellido;Segundo Apellido; TELE\u0301FONO ;Correo electrónico;Mensaje;Fecha;Tipo;Zona\n7;Ana;Uno;Dos;8888 0001;a@example.com;Hola;15/03/2024;Solicitud de visita;Este", Options{},
			"{source:crm,type:visit_request,person:{name:Ana Uno Dos,phone:8888 0001,email:a@example.com},message:Hola,occurred_at:2024-03-15T06:00:00Z,metadata:{ID:7,Zona:Este}}"},
		{"First name,Last_Name,E-mail,type\nAna,Uno,a@example.com,Property View", Options{}, "type:property_view,person:{name:Ana Uno,email:a@example.com}}"},
		{`{"type":"call","person":{"phone":88880001},"metadata":{"name":"x"}}`, Options{}, "type:call,person:{phone:88880001},metadata:{name:x}}"},
		{`{"1":{"email":"a@example.com"},"2":{"email":"b@example.com"}}`, Options{}, "the records are under keys"},
		{"Celular,Teléfono\n88880001,22220001\n88880002,N/A", Options{}, "type:registration,person:{phone:88880001,phones:[22220001]}}\n{source:crm,type:registration,person:{phone:88880002}}"},
		{"Teléfono,2222 2222\nTeléfono,,x,x\n88880001,a,b,c", Options{}, "metadata:{column 2:a,x:b,x (2):c}"},
		{"Contacto,Teléfono,Tipo,Clave\n88880001,x,Casa,s", Options{Map: []string{"contacto=phone", "Tipo=metadata", "Clave=ignore"}},
			"person:{phone:88880001},metadata:{Teléfono:x,Tipo:Casa}}"},
		{"Teléfono,2024-03-15\n88880001,sí", Options{}, "metadata:{2024-03-15:sí}"},
		{"Dato\n88880001", Options{}, `which begin ["Dato"]: if these are the leads' own, pass --map "Dato=phone"`},
		{"Contacto\nAna", Options{}, `none of the columns ["Contacto"] has the leads' phones or emails`},
		{"Teléfono\n88880001", Options{Map: []string{"Mail=email"}}, `--map names the column "Mail"`},
		{"Teléfono\n88880001", Options{Map: []string{"phone=Teléfono"}}, "must be COLUMN=FIELD"},

		{"pago,nombre,tel\nTotal,Ana,88880001", Options{}, "name:Ana"},
		{"nombre,tel\nAna\x00\x00,88880001", Options{}, "name:Ana,"},
		{"tel\n88880001.0", Options{}, "phone:88880001}"},
		{"tel\n\"88,880,001\"", Options{}, "phone:88880001}"},
		{"tel\n=\"88880001\"", Options{}, "phone:88880001}"},
		{"tel\n8.8880001E+7", Options{}, "phone:88880001}"},
		{"tel\n8888.0000", Options{}, "phone:8888.0000}"},
		{"tel;x\n5,06889E+10;", Options{}, "line 2: phone: 5,06889E+10 has lost digits"},

		{"tel,fecha\n88880001,01/02/2024", Options{}, `line 2: the date "01/02/2024" can be read day first or month first: pass --date-order`},
		{"tel,fecha\n88880001,01/02/2024", Options{DateOrder: "mdy", Timezone: "UTC"}, "2024-01-02T00:00:00Z"},
		{"tel,fecha\n88880001,01/02/2024\n88880002,13/02/2024", Options{}, "2024-02-01T06:00:00Z"},
		{"tel,fecha\n88880001,01/02/2024\n88880002,13/02/2024\n88880002,02/13/2024", Options{}, "pass --date-order"},
		{"tel,fecha\n88880001,02/13/2024", Options{DateOrder: "dmy"}, "line 2: date: is not a date in the order dmy"},

		{"nombre,tel,correo,tipo\nAna,12,nadie,Casa\nLuis", Options{}, "line 2: phone: must be a whole phone number of CR, or start with + and its country code (\"12\" in the column \"tel\"); " +
			"email: must be one email address, such as ana@example.com (\"nadie\" in the column \"correo\")\n" +
			`line 3: person: needs a phone or an email (there is none in the columns ["tel" "correo"])`},
		{"nombre,tel\nUno, Ana,88880001", Options{}, "line 2: the row has 3 cells and the header 2"},
		{"nombre,tel\nPe\uFFFDa,88880001", Options{}, `which a wrong encoding leaves ("Pe�a" in the column "nombre")`},
		{"mensaje,tel\n" + strings.Repeat("x", 64<<10) + ",88880001", Options{}, "the API accepts 65536"},
		{"id,tel\n1,88880001\n1,88880002", Options{}, `line 3: id: line 2 has the same id with other content ("1" in the column "id")`},
	} {
		if got, _ := converted(t, c.content, c.opts); !strings.Contains(got, c.want) {
			t.Errorf("%.80q:\n got %.400s\nwant %s", c.content, got, c.want)
		}
	}
}

func TestKeysComeFromIdsOrContentAndNeverFromPosition(t *testing.T) {
	keys := func(content string) (all []string) {
		_, records := converted(t, content, Options{})
		for _, r := range records {
			all = append(all, r.externalID)
		}
		return all
	}
	plain := keys("nombre,tel,fecha\nAna,8888 0001,2024-03-15\nLuis,8888 0002,")
	resaved := keys("Título\nfecha;tel;nombre\n;88880002;Luis\n\n15/03/2024;88880001.0; Ana")
	if len(plain) != 2 || plain[0] == plain[1] || plain[0] != resaved[1] || plain[1] != resaved[0] {
		t.Errorf("%q and %q", plain, resaved)
	}
	if before, after := keys("id,tel\n7,88880001"), keys("id,tel\n8,88880001\n7.0,88880002"); before[0] != after[1] ||
		before[0] == after[0] {
		t.Errorf("%q and %q", before, after)
	}
}

// Servers keep these for ever.
func TestExternalIDsDoNotChange(t *testing.T) {
	var got []string
	for _, file := range []string{"Nombre,Teléfono,Fecha,Zona\nAna,8888 0001,15/03/2024,Este", "id,tel\n" + strings.Repeat("x", 300) + ",88880001"} {
		_, records := converted(t, file, Options{})
		got = append(got, identity.UpdateID(records[0].externalID, records[0].content))
	}
	want := []string{
		"row-6793618ef18e52f840ff25c3cc13d240#724f21699e712373",
		"id-95e98730d96605ac7a50fb8dfcd3e46b#7e0f898907e7b97c",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
