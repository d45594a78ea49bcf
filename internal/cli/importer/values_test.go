package importer

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"letsrealty.io/api/internal/cli/export"
	"letsrealty.io/api/pkg/client"
)

func wantEvents(t *testing.T, opts Options, cases [][2]string) {
	t.Helper()
	for _, c := range cases {
		if got, _ := converted(t, c[0], opts); !strings.Contains(got, c[1]) {
			t.Errorf("%q:\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

func TestADateIsNeverAPhone(t *testing.T) {
	for _, country := range []string{"CR", "MX", "BR", "DK"} {
		for _, date := range []string{
			"2024-03-15", "22-03-2024", "22.03.2024", "2024/03/15", "03-22-2024", "2024-03-15 14:30", "2024-03-15T14:30:00Z",
			"22-03-2024 14:30:05", "alta 2024-03-15", "25 03 2024", "22. 03. 2024", "2024–03–15", "2024 03 15 14:30",
		} {
			want := "person:{email:a@example.com},metadata:{tel:" + date + "}"
			wantEvents(t, Options{Country: country}, [][2]string{{"tel,correo\n" + date + ",a@example.com", want}})
		}
	}
	wantEvents(t, Options{}, [][2]string{
		{"tel\n2024-03-15", `phone: has a date where a phone number should be ("2024-03-15" in the column "tel")`},
		{"tel\n8888 0001 2024-03-15", "person:{phone:8888 0001}"},
		{"tel\n2024-0315\n", "phone:2024-0315"},
		{"tel\n2222-01-01", "phone:2222-01-01"},
		{"tel\n22-33-2024", "phone:22-33-2024"},
		{"tel\n+506 22-03-2024", "phone:+506 22-03-2024"},
		{"tel\n506-22-03-2024", "phone:506-22-03-2024"},
		{"tel\n506 22 03 2024", "phone:506 22 03 2024"},
	})
}

func TestOnlyALinkToAChatHasAPhone(t *testing.T) {
	wantEvents(t, Options{}, [][2]string{
		{"tel\nhttps://chat.whatsapp.com/Ab88880112cd", "line 2: phone: must be"},
		{"tel\n8888 0001 www.example.com/profile?id=88880002", "person:{phone:8888 0001}"},
		{"tel\nhttps://wa.me/50688880001", "phone:50688880001"},
		{"tel\nhttps://api.whatsapp.com/send?phone=50688880001", "phone:50688880001"},
	})
}

func TestAStrayPlusSignMakesNoForeignNumber(t *testing.T) {
	wantEvents(t, Options{Country: "CL"}, [][2]string{
		{"tel\n+955550102", "phone:955550102"},
		{"tel\n+98830101", "line 2: phone: must be"},
		{"tel\n+34612345678", "phone:+34612345678"},
	})
	wantEvents(
		t,
		Options{},
		[][2]string{{"tel\n+8888 0001 / +1 415 555 0101", "phone:8888 0001,phones:[+1 415 555 0101]"}},
	)
}

func TestAWhatsAppIDIsNeverAnEmail(t *testing.T) {
	wantEvents(t, Options{}, [][2]string{
		{"tel,correo\n88880001,50688880002-1612345678@g.us", "person:{phone:88880001}"},
		{"tel,correo\n88880001,50688880002@hosted.lid", "person:{phone:88880001}"},
		{"tel,correo\n88880001,0@s.whatsapp.net", "person:{phone:88880001}"},
		{"tel,correo\n88880001,123456789012345@lid", "person:{phone:88880001}"},
		{"correo\na@example.com; 120363025555550102@G.US", "person:{email:a@example.com}"},
		{"correo\na@example.com; 50688880001@c.us", "person:{phone:50688880001@c.us,email:a@example.com}"},
	})
}

func TestAHeaderHasNoPhoneOrEmail(t *testing.T) {
	const rest = "\nCarla,8888 0003"
	wantEvents(t, Options{}, [][2]string{
		{"Ana WhatsApp,8888 0001" + rest, "pass --no-header"},
		{"Ana;8888 0001\nCliente Celular;8888 0002\nCarla;8888 0003", "pass --no-header"},
		{"WhatsApp 8888 0002," + rest, "pass --no-header"},
		{"Ana,sin teléfono" + rest, "no header with a phone"},
		{"Nombre,No. teléfono" + rest, "name:Carla,phone:8888 0003"},
		{"Nombre,Teléfono (ej. 8888 8888)" + rest, "name:Carla,phone:8888 0003"},
		{"Nombre,Teléfono al 2024-03-15" + rest, "name:Carla,phone:8888 0003"},
		{"Nombre,phone_360012345678,Ventas 2023-2024" + rest, "name:Carla,phone:8888 0003"},
	})
}

func TestMappingAwayTheOnlyContactSaysThatNoneIsLeft(t *testing.T) {
	for _, flag := range []string{"Celular=id", "Celular=metadata"} {
		wantEvents(t, Options{Map: []string{flag}}, [][2]string{
			{"Zona,Celular\nEste,8888 0001", `none of the columns ["Zona" "Celular"] has the leads' phones or emails`},
		})
	}
}

func TestPlaceholdersAreLeftOutOfNames(t *testing.T) {
	for cells, want := range map[string]string{
		"Ana,null": "Ana", "Ana,Null": "Ana", "Ana,-": "Ana", "Ana,.": "Ana", "Ana,(null)": "Ana", "Ana,N.A.": "Ana", "NA,Mora": "Mora",
		"Ana NULL Mora,": "Ana Mora", "Ana undefined,": "Ana", "Ana nan,None": "Ana", `Ana,\N`: "Ana",
		"Ana,Sin apellido": "Ana", "Ana,NO APLICA": "Ana", "Ana,[not provided]": "Ana", "Ana,Não informado": "Ana",
		"Ana,<NA>": "Ana", "Ana,xxx": "Ana", "Ana,0": "Ana", "Ana,(en blanco)": "Ana", "Ana,{{last_name}}": "Ana",
		"Sem nome,Mora": "Mora", "Ana sin apellido,": "Ana", "Nil,Sin": "Nil Sin", "Ana,no tiene apellido": "Ana", "Ana (no tiene WhatsApp),": "Ana (no tiene WhatsApp)",
		"Jae No,Temer": "Jae No Temer",
		"Na,Li":        "Na Li", "Nan,Hale": "Nan Hale", "Chris Null,": "Chris Null", "Ana - Luis,": "Ana - Luis",
	} {
		wantEvents(t, Options{}, [][2]string{{"Nombre,Apellido,tel\n" + cells + ",88880001", "name:" + want + ",phone"}})
	}
}

func TestBothSurnamesAreInTheName(t *testing.T) {
	for _, headers := range []string{
		"Materno,Paterno", "MATERNO,PATERNO", "A. Materno,A. Paterno", "apmaterno,appaterno", "ApeMat,ApePat", "APELLIDO_MAT,APELLIDO_PAT",
		"Apellido M,Apellido P", "apellidomaterno,apellidopaterno", "segundoapellido,primerapellido", "Seg. apellido,Apellido",
		"SegApellido,PrimApellido", "Último apelido,Primeiro apelido", "Apelido 2,Apelido 1",
		"Second Last Name,Last Name", "Last Name 2,Last Name", "2nd surname,Surname", "Maternal surname,Paternal surname",
	} {
		wantEvents(t, Options{}, [][2]string{{headers + ",Nombre,tel\nMora,Prueba,Ana,88880001", "name:Ana Prueba Mora,"}})
	}
	wantEvents(t, Options{}, [][2]string{{"Nombre,AM,App,Apelido,tel\nAna,Sara,Web,Aninha,88880001", "name:Ana,"}})
}

func TestATimeIsReadOrReported(t *testing.T) {
	const start = "tel;Fecha;Hora\n88880001;"
	for _, cells := range []string{
		"15/03/2024;14:30 hrs", "15/03/2024;14:30 Hrs.", "15/03/2024;14:30hs", "15/03/2024;14.30 horas", "15/03/2024;1430",
		"15/03/2024;0,6041666667", "15/03/2024;1899-12-30 14:30:00", "2024-03-15 00:00:00;14:30", "15/03/2024 12:00 AM;2:30 PM",
		"15/03/2024;2.30pm", "15/03/2024;14h30min", "15/03/2024;14,30", "15/03/2024;2:30 de la tarde", "15/03/2024 2.30 da tarde;",
		"45366;14:30", "15/03/2024 14:30 hrs;", "15/03/2024 14:30;14:30",
	} {
		wantEvents(t, Options{}, [][2]string{{start + cells, "2024-03-15T20:30:00Z"}})
	}
	wantEvents(t, Options{}, [][2]string{
		{"Hora;tel;Fecha\n14:30;88880001;15/03/2024", "2024-03-15T20:30:00Z"},
		{"Fecha;tel;Fecha de cita;Hora\n15/03/2024;88880001;20/03/2024;14:30", "2024-03-15T06:00:00Z"},
		{
			start + "15/03/2024;25:70",
			`line 2: date: is not a time of day such as 14:30 or 2:30 pm ("25:70" in the column "Hora")`,
		},
		{start + "15/03/2024;9:00\n88880002;15/03/2024;Mediodía", "2024-03-15T18:00:00Z"},
		{start + "15/03/2024;12 m.", "2024-03-15T18:00:00Z"},
		{start + "15/03/2024;9 de la mañana", "2024-03-15T15:00:00Z"},
		{start + "15/03/2024;8:15 de la noche", "2024-03-16T02:15:00Z"},
		{start + "15/03/2024;12:05 de la noche", "line 2: date: is not a time of day"},
		{start + "15/03/2024;0.25\n88880002;15/03/2024;14.30", "2024-03-15T06:25:00Z"},
		{start + "15/03/2024;0.25\n88880002;15/03/2024;0.75", "2024-03-15T12:00:00Z"},
		{start + "15/03/2024;de 2 a 4", "line 2: date: is not a time of day"},
	})
	_, records := converted(t, start+"15/03/2024;tarde\n88880002;15/03/2024;9:00", Options{})
	if len(records) != 2 || len(records[0].BadCells) != 1 {
		t.Errorf("a time in words is not counted as a bad cell: %+v", records)
	}
}

func TestARowThatContinuesAnotherIsRefused(t *testing.T) {
	wantEvents(t, Options{}, [][2]string{
		{
			"ID,Nombre,tel\n1,Ana,88880001\n,,22220001\n,,22220002",
			"line 4: the row has no id and no name, so it seems to continue line 2",
		},
		{"ID,Nombre,tel\n1,Ana,88880001\n2,,22220001", "person:{phone:22220001}"},
		{"Nombre,tel\nAna,88880001\n,22220001", "person:{phone:22220001}"},
		{`{"id":1,"name":"Ana","tel":88880001}` + "\n" + `{"tel":22220001}`, "person:{phone:22220001}"},
	})
}

func TestNotesAreTheMessage(t *testing.T) {
	wantEvents(t, Options{}, [][2]string{
		{"tel,OBSERVACIONES\n88880001,Busca casa", "message:Busca casa}"},
		{"tel,Notas,Mensaje\n88880001,Llamar,Hola", "message:Hola,metadata:{Notas:Llamar}"},
		{"tel,Notas\n88880001,NULL\n88880002,Hola", "person:{phone:88880001},metadata:{Notas:NULL}"},
		{"tel,Nota\n88880001,9", "person:{phone:88880001},metadata:{Nota:9}"},
	})
}

func TestListsAndFoldsInCards(t *testing.T) {
	card := func(property string) string {
		return "BEGIN:VCARD\nVERSION:3.0\nTEL:88880001\n" + property + "\nEND:VCARD"
	}
	wantEvents(t, Options{}, [][2]string{
		{card("N:Prueba,Mora;Ana;María,José;;"), "name:Ana María José Prueba Mora,"},
		{card(`N:Prueba\, S.A.;Ana;;;`), "name:Ana Prueba, S.A.,"},
		{card("FN;ENCODING=QUOTED-PRINTABLE:Ana Pr=\n ue=\n ba"), "name:Ana Prueba,"},
		{card("FN;ENCODING=QUOTED-PRINTABLE:Ana=\n Prue=\nba"), "name:Ana Prueba,"},
		{card("FN:Ana") + "\uFEFF" + card("FN:Eva") + card("FN:Iris"), "name:Iris,"},
	})
}

func TestARowTakesTheEarlierOfItsCreationAndFirstContact(t *testing.T) {
	const header = "tel,Fecha de creación,Primer contacto\n88880001,"
	wantEvents(t, Options{}, [][2]string{
		{header + "2024-09-01,2024-03-15", "occurred_at:2024-03-15T06:00:00Z,metadata:{Fecha de creación:2024-09-01}"},
		{header + "2024-03-15,2024-09-01", "occurred_at:2024-03-15T06:00:00Z,metadata:{Primer contacto:2024-09-01}"},
	})
}

func TestOurOwnExportComesBackWhole(t *testing.T) {
	for extension, format := range map[string]export.Format{"jsonl": export.JSONLines, "xlsx": export.XLSX} {
		t.Run(extension, func(t *testing.T) {
			inOffice(t, func(t *testing.T, o *office) {
				time.Sleep(time.Until(time.Date(2024, 9, 1, 0, 0, 0, 0, time.UTC)))
				for day, person := range []client.Person{
					{Name: "Ana Mora", Phone: "2222 0001", Email: "casa@example.com"},
					{Name: "Luis Cruz", Phone: "2222 0001"},
					{Name: "Eva Soto", Phone: "2222 0001"},
					{Name: "Iris Paz", Phone: "8888 0004", Email: "casa@example.com"},
				} {
					when := time.Date(2024, 3, day+1, 15, 30, 0, 0, time.UTC)
					event := client.Event{Source: "web", Type: client.Call, Person: person, OccurredAt: when}
					if _, err := o.client(nil).Ingest(t.Context(), event); err != nil {
						t.Fatal(err)
					}
				}
				var file bytes.Buffer
				if err := export.Run(
					t.Context(),
					&file,
					export.FromAPI(o.client(nil)),
					export.Options{Format: format},
				); err != nil {
					t.Fatal(err)
				}
				want := o.people()
				o.key = o.NewAgency()
				o.options.Map = []string{"source=source"}
				if extension == "xlsx" {
					o.options.Sheet = "Leads"
				}
				o.want(save(t, o.dir, "leads."+extension, file.String()), Counts{Created: 4})
				if got := o.people(); !maps.Equal(got, want) || strings.Contains(o.warnings, "looks like") ||
					o.warnings != "" && !strings.Contains(o.warnings, "rows share") {
					t.Errorf("got %v, want %v; warnings: %s", got, want, o.warnings)
				}
			})
		})
	}
}

// people describes each lead by its name, whichever of them owns a shared contact.
func (o *office) people() map[string]string {
	leads, _ := o.Stored(o.key.AgencyID)
	described := map[string]string{}
	for _, lead := range leads {
		contacts := slices.Concat(lead.Phones, lead.Emails, lead.Shared)
		slices.Sort(contacts)
		described[lead.Name] = fmt.Sprint(contacts, lead.Source, lead.FirstSeenAt.UTC())
	}
	return described
}

func TestADryRunShowsTheSameValuesHoweverTheFileWasSaved(t *testing.T) {
	const want = `The first rows, as they would be sent:
  line 2
    id        "7"
    name      "Ana Mora"
    phone     +50688880001
    email     ana@example.com
    date      2024-03-15 14:30:00 -06:00
    type      registration
    message   "Hola\x1b[2J"
    metadata  "ID": "7", "Zona": "Este"
1 to send (under a minute), 0 already loaded, 0 to refuse, 1 repeated
The file has 3 rows: 2 records,`
	for _, file := range [][2]string{
		{"ID,Nombre,Celular,Correo,Fecha,Notas,Zona\n", "7,Ana Mora,8888 0001,ana@example.com,2024-03-15 14:30,Hola\x1b[2J,Este\n"},
		{"ID;NOMBRE;CELULAR;CORREO;FECHA;NOTAS;Zona\n", "7;Ana Mora;88880001;ANA@EXAMPLE.COM;15-MAR-24 2:30 PM;Hola\x1b[2J;Este\n"},
	} {
		path := save(t, t.TempDir(), "a.csv", file[0]+file[1]+file[1])
		im, err := Open(t.Context(), Options{File: path, Source: "crm", Country: "CR"}, nil)
		if err != nil {
			t.Fatal(err)
		}
		var out strings.Builder
		if err := im.DryRun(t.Context(), &out); err != nil || !strings.Contains(out.String(), want) {
			t.Errorf("got (%v)\n%s", err, &out)
		}
		im.Close()
	}
}
