package columns

import (
	"strings"
	"testing"
	"time"
)

// mappingOf takes rows that "|" separates, whose cells commas separate.
func mappingOf(t *testing.T, file string, flags ...string) (Mapping, error) {
	t.Helper()
	rows := strings.Split(file, "|")
	header := strings.Split(rows[0], ",")
	sampler := NewSampler(header)
	for _, row := range rows[1:] {
		sampler.Add(strings.Split(row, ","))
	}
	overrides, err := ParseOverrides(flags)
	if err != nil {
		t.Fatal(err)
	}
	now := time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)
	return NewMapping(Evidence{Header: header, Samples: sampler.Samples, Overrides: overrides, Country: "CR", Now: now})
}

func fieldsOf(m Mapping, err error) string {
	if err != nil {
		return err.Error()
	}
	var fields []string
	for _, c := range m.Columns {
		fields = append(fields, strings.Replace(string(c.Field), "metadata", "-", 1))
	}
	return strings.Join(fields, " ")
}

func TestColumnsAreJudgedByTheirCellsToo(t *testing.T) {
	for file, want := range map[string]string{
		"Nombre,Contacto|Ana,88880001|Beto,b@example.com|Eva,88880003": "name phone",
		"Nombre,Datos de contacto|Ana,a@example.com":                   "name email",
		"Contacto,Teléfono|Ana Prueba,88880001":                        "name phone",
		"Correo,Teléfono|88880001,a@example.com":                       "phone email",
		"Email Campaign ID,Phone|88880001,88880002":                    "- phone",

		"Quién,Zona,Tel|Ana Prueba,Santa Ana,88880001|Luis Mora,San José,88880002":     "name - phone",
		"Titular,Tel|Yendry Chacón Ulate,88880001|Keylor Mora,88880002":                "name phone",
		"Titular,Plan,Tel|Ana Prueba,Gran Vega,88880001|Luis Mora,Los Campos,88880002": "name - phone",
		"Interés,Tel|Tres Ríos,88880001|Santa Cruz,88880002":                           "- phone",
		"Ciudad,Tel|Santiago,88880001|Victoria,88880002":                               "- phone",
		"Llevó,Tel|Sara Mora,88880001|Sara Mora,88880002":                              "- phone",
		"Uno,Dos,Tel|Ana Prueba,Sara Mora,88880001":                                    "- - phone",
		"Name,Billing Name,Billing Phone|#1001,Ana Prueba,88880001":                    "- name phone",

		"Tel,Fecha de rellamada|88880001,2024-04-20":                              "phone -",
		"Tel,Volver a contactar el|88880001,2024-04-20":                           "phone -",
		"Tel,Call back on|88880001,2024-04-20":                                    "phone -",
		"Tel,Fecha|88880001,2025-04-20":                                           "phone -",
		"Tel,Fecha de gestión,Recibido|88880001,2024-04-20,2024-03-15":            "phone - date",
		"Tel,Event Date,Order Date|88880001,2024-04-20,2024-03-15":                "phone - date",
		"Tel,Fecha de creación,Last Modified Date|88880001,2024-03-15,2024-04-20": "phone date date",
	} {
		if got := fieldsOf(mappingOf(t, file)); got != want {
			t.Errorf("%s:\n got %s\nwant %s", file, got, want)
		}
	}
}

func TestSomeoneElsesContactIsNeverTheLeads(t *testing.T) {
	const three = "|Ana,88880001,x@example.org|Beto,88880002,x@example.org|Eva,88880003,x@example.org"
	for _, c := range []struct {
		file, want string
		flags      []string
	}{
		{file: "Name,Phone,Host Email|Ana,88880001,x@example.org", want: "name phone -"},
		{file: "Name,Email,Guest Email|Ana,a@example.com,x@example.org", want: "name email -"},
		{file: "Name,Phone,Guest Name,Guest Email|Ana,88880001,Sara,x@example.org", want: "name phone - -"},
		{file: "Name,Email,Booked With,Booked With Email|Ana,a@example.com,Sara,x@example.org", want: "name email - -"},
		{file: "Name,Guest Name,Guest Email|Boda,Ana,a@example.com", want: "- name email"},
		{file: "User Email,Invitee Email|x@example.org,a@example.com", want: "- email"},
		{file: "Name,Phone,user_email|Ana,88880001,a@example.com", want: "name phone email"},
		{file: "Name,Phone,Notify Email" + three, want: "name phone -"},
		{file: "Name,Phone,Email" + three, want: "name phone -"},
		{file: "Name,Phone,Email" + three, flags: []string{"Email=email"}, want: "name phone email"},
		{file: "Name,Phone,Email" + three + "|Luis,88880004,l@example.com", want: "name phone email"},
		{file: "Name,Phone,Email" + strings.Repeat("|Ana,88880001,a@example.com", 5), want: "name phone email"},
		{file: "Celular,Teléfono|88880001,22220000|88880002,22220000|88880003,22220000", want: "phone phone"},
		{file: "Teléfono del cliente,Teléfono|88880001,70000000|88880002,70000000|88880003,70000000", want: "phone -"},

		{file: "Nombre,Teléfono,Referido por,Teléfono referido por|Ana,88880001,Sara,88880002", want: "name phone - -"},
		{file: "Nombre,Teléfono,Registrado por (email)|Ana,88880001,x@example.org", want: "name phone -"},
		{file: "Nombre,Teléfono dado por el cliente,Email facilitado por el cliente|Ana,88880001,a@example.com", want: "name phone email"},
		{file: "Nombre del referido,Teléfono del referido|Ana,88880001", want: "name phone"},
		{file: "Nombre,Teléfono,Teléfono del referido|Ana,88880001,88880002", want: "name phone -"},
		{file: "Nombre,Teléfono validado por SMS,Contacto por WhatsApp|Ana,88880001,88880002", want: "name phone phone"},
		{file: "Nombre,Teléfono,Referido por (email)|Ana,88880001,x@example.org", want: "name phone -"},
		{file: "Buyer,Buyer Phone,Co-buyer Email|Ana,88880001,x@example.org", want: "name phone -"},
		{file: "Nombre,Teléfono,Email del fiador|Ana,88880001,x@example.org", want: "name phone -"},
		{file: "Nombre,Teléfono,Celular de la mamá|Ana,88880001,88880002", want: "name phone -"},
		{file: "Nombre,Teléfono,Teléfono del albacea|Ana,88880001,88880002", want: "name phone -"},
		{file: "Name,Phone,Trustee's Phone|Ana,88880001,88880002", want: "name phone -"},
		{file: "Nombre,Teléfono,Teléfono del trabajo|Ana,88880001,88880002", want: "name phone phone"},
		{file: "Name,Phone,What's the best number to reach you?|Ana,88880001,88880002", want: "name phone phone"},
		{file: "Nombre del padre,Celular del padre|Luis,88880001", want: "name phone"},

		{file: "Nombre,Email,Celular de la mamá|Ana,a@example.com,88880002", want: `"Celular de la mamá" names another person`},
		{file: "Name,Phone,Guest Email|Ana,88880001,x@example.org", want: `pass --map "Guest Email=email"; to leave it, --map "Guest Email=metadata"`},
		{file: "Name,Phone,Guest Email|Ana,88880001,x@example.org", flags: []string{"Guest Email=email"}, want: "name phone email"},
		{file: "Name,Code,Notify Email" + three, want: `"Notify Email" repeats: at least 3 rows share "x@example.org"`},
		{file: "Tenant Name,Tenant Phone,Sponsor Name,Sponsor Phone|Ana,88880001,Sara,88880002", want: `first, pass --map "Sponsor Phone=metadata"`},
		{file: "Tenant Name,Tenant Phone,Sponsor Name,Sponsor Phone|Ana,88880001,Sara,88880002", flags: []string{"Sponsor Phone=metadata"}, want: "name phone - -"},
		{file: "Tenant Name,Tenant Phone,Sponsor Name,Sponsor Email|Ana,88880001,Sara,x@example.org", flags: []string{"Tenant Phone=phone"}, want: "name phone - -"},
	} {
		got := fieldsOf(mappingOf(t, c.file, c.flags...))
		if isError := strings.Contains(c.want, `"`); got != c.want && (!isError || !strings.Contains(got, c.want)) {
			t.Errorf("%s %q:\n got %s\nwant %s", c.file, c.flags, got, c.want)
		}
	}
}

func TestAContactUnderUnknownWordsIsNeverTakenInSilence(t *testing.T) {
	for header, want := range map[string]string{
		"Trustee Phone":          `"Trustee Phone" is taken for the lead's own phone. If it is someone else's, pass --map "Trustee Phone=metadata"`,
		"Teléfono del albacea":   `"Teléfono del albacea" goes to metadata, because it seems to be about someone else`,
		"Teléfono 2 (opcional)":  "",
		"Teléfono para llamarle": "",
	} {
		m, err := mappingOf(t, "Nombre,Teléfono,"+header+"|Ana,88880001,88880002")
		if got := strings.Join(m.Warnings(), "\n"); err != nil || !strings.Contains(got, want) || (want == "" && got != "") {
			t.Errorf("%s (%v):\n got %s\nwant %s", header, err, got, want)
		}
	}
}

func TestNamesThatNoListKnowsAreNotDroppedInSilence(t *testing.T) {
	m, err := mappingOf(t, "Titular,Tel|Oluwaseun Adeyemi,88880001|Siddharth Venkataraman,88880002")
	if got := strings.Join(m.Warnings(), "\n"); err != nil || !strings.Contains(got, `--map "Titular=name"`) {
		t.Errorf("%v: %s", err, got)
	}
}

func TestLabelsThatMarkAnothersContact(t *testing.T) {
	for _, label := range []string{"Work Fax", "workFax", "businessfax", "work_fax", "Pager", "_$!<Assistant>!$_", "X-EVOLUTION-ASSISTANT", "(de la mamá)", "Asesor:"} {
		if !IsOthersLabel(label) {
			t.Errorf("%q is taken for the lead's", label)
		}
	}
	for _, label := range []string{"", "Mobile", "Tel/Fax:", "(dueño)", "Empresa", "(llamar antes, contesta la esposa)"} {
		if IsOthersLabel(label) {
			t.Errorf("%q is taken for someone else's", label)
		}
	}
}

func TestSummariesAreToldFromPeople(t *testing.T) {
	for _, text := range []string{"Total", "TOTAL:", "Total: 2 registros", "Gran total", "Total de clientes 25", "25 records", "Cantidad de leads: 4", "Página 1 de 3", "Generado el 25/03/2024", "Report generated by Sara", "© 2024", "*** Fin del informe ***"} {
		if !IsSummary(text) {
			t.Errorf("%q is not taken for a summary", text)
		}
	}
	for _, text := range []string{"Total Inmobiliaria", "Page Smith", "Sumaya", "Gerardo", "25", "8888 0001"} {
		if IsSummary(text) {
			t.Errorf("%q is taken for a summary", text)
		}
	}
}
