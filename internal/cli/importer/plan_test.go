package importer

import (
	"io"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestCellsAndNames(t *testing.T) {
	for _, c := range []struct{ content, want string }{
		{content: "tel,Email Opt Out,Phone 1 - Label\n88880001,false,Mobile", want: "person:{phone:88880001},metadata:{Email Opt Out:false,Phone 1 - Label:Mobile}"},
		{content: "tel\n2222-0001 ext. 5 y 8888 0001", want: "phone:8888 0001,phones:[2222-0001]},metadata:{tel:2222-0001 ext. 5 y 8888 0001}"},
		{content: "tel\n8888 0001 8888-0002 - +1 415 555 0101", want: "phone:8888 0001,phones:[8888-0002,+1 415 555 0101]"},
		{content: "tel\n(506) 8888-0001 (casa)", want: "phone:(506) 8888-0001}"},
		{content: "tel,correo\n8888000177770002,a@example.com", want: "person:{email:a@example.com},metadata:{tel:8888000177770002}"},
		{content: "correo\nAna <a@example.com>; mailto:b@example.com c@example.com", want: "email:a@example.com,emails:[b@example.com,c@example.com]"},
		{content: "tel;correo\n88880001;ana perez@example.com", want: "person:{phone:88880001}"},
		{content: "tel;correo\n88880001;ana,perez@example.com", want: "person:{phone:88880001}"},
		{content: "Nombre,Apellidos,tel\nAna Prueba,Prueba Mora,88880001", want: "name:Ana Prueba Mora,"},
		{content: "Nombre,Apellido paterno,Apellido materno,tel\nMartín,Martín,Martín,88880001", want: "name:Martín Martín Martín,"},
		{content: "Nombre completo,Apellido,tel\nAna\u00a0Prueba,Ｐｒｕｅｂａ,88880001", want: "name:Ana Prueba,"},
		{content: "Nombre completo,Apellido,tel\nPrueba,Prueba,88880001", want: "name:Prueba,"},
		{content: "2do Apellido,1er Apellido,Nombre 1,Nombre 2,tel\nMora,Prueba,Ana,María,88880001", want: "name:Ana María Prueba Mora,"},
		{content: "Nombre,Ap. Paterno,Ap. Materno,tel\nAna,Prueba,Mora,88880001", want: "name:Ana Prueba Mora,"},
		{content: "User Name,Invitee Name,Invitee Email\nMarta,Ana,a@example.com", want: "name:Ana,"},
		{content: "Billing Last Name,Billing First Name,Billing Phone\nPrueba,Ana,88880001", want: "name:Ana Prueba,"},
		{content: "Campaign Name,Email\nCasas,a@example.com", want: "person:{email:a@example.com}"},
		{content: "Phone 1 - Label,Phone 1 - Value,Email\nWork Fax,22220001,a@example.com", want: "person:{email:a@example.com}"},
		{content: "Phone 1 - Label,Phone 1 - Value,Email\nAssistant,22220001,a@example.com", want: "person:{email:a@example.com}"},
		{content: "E-mail 1 - Label,E-mail 1 - Value,tel\nEsposa,x@example.org,88880001", want: "person:{phone:88880001}"},
		{content: "tel\n8888 0001 / 2222 0002 (esposa)", want: "person:{phone:8888 0001},metadata:{tel:8888 0001 / 2222 0002 (esposa)}"},
		{content: "tel\nTel/Fax: 2222 0002", want: "person:{phone:2222 0002}"},
		{content: "tel\nfax 2222 0002", want: "line 2: phone: is labelled as a fax or as someone else's"},
		{content: `{"phones":[{"label":"spouse","value":"70000002"},{"label":"mobile","value":"88880001"}]}`, want: "person:{phone:88880001}"},
		{content: "BEGIN:VCARD\nVERSION:3.0\nTEL:88880001\nitem1.TEL:22220002\nitem1.X-ABLabel:_$!<Assistant>!$_\nEND:VCARD", want: "person:{phone:88880001},metadata:{Someone else's:22220002,"},
		{content: "BEGIN:VCARD\nVERSION:2.1\nTEL:88880001\nEMAIL;X-Secretaria:x@example.org\nEND:VCARD", want: "person:{phone:88880001}"},
		{content: "BEGIN:VCARD\nVERSION:3.0\nTEL;TYPE=VOICE,FAX:22220002\nEND:VCARD", want: "person:{phone:22220002}"},
		{content: "Nombre,Nombre completo,tel\nAna,Ana Prueba,88880001", want: "name:Ana Prueba,"},
		{content: "Código de país,tel\n+507,6123-0102", want: "person:{phone:+50761230102},metadata:{Código de país:+507}"},
		{content: "tel,Country code\n4155550101 / +50688880001,1", want: "phone:+50688880001,phones:[+14155550101]"},
		{content: "DDI,DDD,Telefone\n55,11,95555-0101", want: "phone:+5511955550101"},
		{content: "Fijo Tel,Prefijo,Tel 2\n22220001,+507,61230102", want: "phone:+50761230102,phones:[22220001]"},
		{content: "Country code,tel\nPA,88880001", want: "phone:88880001}"},
		{content: "Código de propiedad,tel\n507,61230102", want: "phone:61230102}"},
		{content: "¿A qué número te podemos llamar?,Nombre\n88880001,Ana", want: "phone:88880001}"},
		{content: "correo\n\"Personal: a@example.com, Correo laboral: b@example.com\"", want: "email:a@example.com,emails:[b@example.com]"},
		{content: "tel,correo\n88880001,Asesor: a@example.com", want: "person:{phone:88880001}"},
		{content: "tel,Fecha,Hora\n88880001,15/03/2024,2:30 p. m.", want: "2024-03-15T20:30:00Z"},
		{content: "tel,Submit Date (UTC)\n88880001,2024-03-15 15:30", want: "2024-03-15T15:30:00Z"},
		{content: "tel,Created At (UTC-03:30)\n88880001,2024-03-15 15:30", want: "2024-03-15T19:00:00Z"},
		{content: "tel,Connected On\n88880001,15 Mar 2024", want: "2024-03-15T06:00:00Z"},
		{content: "tel,Tipo\n88880001,Casa", want: "type:registration,person:{phone:88880001},metadata:{Tipo:Casa}"},
		{content: "tel,Fecha\n88880001,sin fecha", want: "person:{phone:88880001},metadata:{Fecha:sin fecha}"},
		{content: "Cliente,Correo,Vía\nAna,,WhatsApp\nBeto,b@example.com,Email", want: "line 2: person: needs a phone or an email"},
		{content: "Nombre,tel,Nota\nAna,88880001,\"llamar a\nBeto, 88880002\nsolo de tarde\ngracias\"", want: `message:llamar a\nBeto, 88880002\nsolo`},
	} {
		if got, _ := converted(t, c.content, Options{}); !strings.Contains(got, c.want) {
			t.Errorf("%q:\n got %s\nwant %s", c.content, got, c.want)
		}
	}
	got, _ := converted(t, "tel,Origen\n88880001,Feria\n88880001,", Options{Map: []string{"Origen=source"}})
	if !strings.HasPrefix(got, "{source:Feria,") || !strings.Contains(got, "\n{source:crm,") {
		t.Errorf("the source column gave %s", got)
	}
}

func TestAPlanAccountsForEveryRowAndWarns(t *testing.T) {
	const header = "Nombre,Teléfono,Correo,Dato,Cuándo,Email del asesor\n"
	file := save(t, t.TempDir(), "a.csv", "Clientes de 2024\n\n"+header+
		"Ana,8888 0001,no@example.com,7000 0001,2024-03-15,x@example.com\n"+header+
		"Beto,8888 0002,no@example.com,7000 0002,2024-03-15,x@example.com\n"+
		"Carla,S/N,no@example.com,,,\nDario,,,,,\n")
	report := func(flags ...string) string {
		im, err := Open(t.Context(), Options{File: file, Source: "crm", Country: "CR", Map: flags}, nil)
		if err != nil {
			t.Fatal(err)
		}
		defer im.Close()
		var out strings.Builder
		im.Describe(&out)
		plan, _ := im.Plan(t.Context(), io.Discard)
		plan.WriteSummary(&out)
		return out.String() + strings.Join(plan.Warnings, "\n")
	}
	got := report()
	for _, want := range []string{
		`not loaded: line 1: "Clientes de 2024"`, "8 rows: 4 records, 2 headers, 1 above the header, 1 empty", "1 bad cell kept",
		`"Dato" looks like phones`, `--map "Teléfono=phone" --map "Dato=phone"`, `--map "Cuándo=date"`,
		`3 rows share "no@example.com"`, `--map "Correo=metadata"`,
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
	got = report("Teléfono=phone", "Dato=phone", "Cuándo=date", "Correo=metadata")
	if strings.Contains(got, "pass --map") {
		t.Errorf("the flags did not settle the warnings:\n%s", got)
	}
}

func TestARowDatedInTheFutureIsWarnedOf(t *testing.T) {
	file := save(t, t.TempDir(), "a.csv", "tel,Fecha\n88880001,2024-03-15\n88880002,2024-03-16\n88880003,2042-03-17\n")
	now := time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)
	im, err := Open(t.Context(), Options{File: file, Source: "crm", Country: "CR", Now: now}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer im.Close()
	plan, err := im.Plan(t.Context(), io.Discard)
	want := []string{"1 row will be imported with a date in the future, the first on line 4"}
	if err != nil || !slices.Equal(plan.Warnings, want) {
		t.Errorf("got %q (%v)", plan.Warnings, err)
	}
}

func TestADryRunNamesTheMainZoneThatItTook(t *testing.T) {
	file := save(t, t.TempDir(), "a.csv", "tel,Fecha\n5555550101,2024-03-15\n")
	im, err := Open(t.Context(), Options{File: file, Source: "crm", Country: "MX"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer im.Close()
	var out strings.Builder
	im.Describe(&out)
	for _, want := range []string{"in America/Mexico_City", "the main time zone of MX"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in:\n%s", want, &out)
		}
	}
}

func TestRateSpacesTheRows(t *testing.T) {
	inOffice(t, func(t *testing.T, o *office) {
		start := time.Now()
		o.options.Rate = 6
		o.want(o.export(7), Counts{Created: 7})
		if took := time.Since(start); took != time.Minute {
			t.Errorf("7 rows at 6 a minute took %s on the fake clock", took)
		}
	})
}
