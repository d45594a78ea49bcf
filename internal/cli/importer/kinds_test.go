package importer

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
)

func TestOrdinaryFilesLoadAsTheyWereMeant(t *testing.T) {
	const card = "BEGIN:VCARD\nVERSION:3.0\nTEL:88880001\n%s\nEND:VCARD"
	for content, want := range map[string]string{
		"tel,Country\n61230103,Panama":                                                               "phone:+50761230103",
		"tel,País de residencia\n6123-0103,Panamá (+507)":                                            "phone:+50761230103",
		"Address 1 - Country,Phone\nEE. UU.,(415) 555-0101":                                          "phone:+14155550101",
		"Celular,Land\n030 901820,Deutschland":                                                       "phone:+4930901820",
		"Celular,Country Code\n030 901820,DE":                                                        "phone:+4930901820",
		"Celular,Pais\n612 345 678,ESP":                                                              "phone:+34612345678",
		"tel,País\n8888 0001,Estados Unidos":                                                         "phone:8888 0001",
		"tel,País de nacimiento\n61230103,Panamá":                                                    "phone:61230103",
		"Nombre completo,Sufijo,tel\nOmar Leiva,III,88880001":                                        "name:Omar Leiva III,",
		"Name,Name Suffix,tel\nTom Hale Junior,Jr.,88880001":                                         "name:Tom Hale Junior,",
		"Nome,Sobrenome,Sufixo,tel\nPaulo,Reis,Filho,88880001":                                       "name:Paulo Reis Filho,",
		"Name,Street Suffix,Suffix,tel\nTom Hale,II,PhD,88880001":                                    "name:Tom Hale,",
		fmt.Sprintf(card, "N:Hale;Tom;;Mr.;Jr.\nFN:Tom Hale"):                                        "name:Tom Hale Jr.,",
		fmt.Sprintf(card, `N:Hale\; Cole;Tom\: T;;;`):                                                "name:Tom: T Hale; Cole,",
		fmt.Sprintf(card, `FN:Hale\, Tom\; Jr`):                                                      "name:Hale, Tom; Jr,",
		"tel,Último contacto,Primer contacto\n88880001,2024-09-01,2024-03-15":                        "occurred_at:2024-03-15",
		"tel,Fecha,Data da primeira visita\n88880001,2024-09-01,2024-03-15":                          "occurred_at:2024-03-15",
		"tel,Last Activity Date,firstInteraction\n88880001,2024-09-01,1710516600":                    "occurred_at:2024-03-15",
		"tel,Updated At,Cliente desde,Precio desde\n88880001,2024-09-01,2024-03-15,45000":            "occurred_at:2024-03-15",
		"correo\n\"\"\"Mora, Ana\"\" <a@example.com>\"":                                              "name:Mora, Ana,email:a@example.com",
		"correo\na@example.com (Ana Mora)":                                                           "name:Ana Mora,email:a@example.com",
		"correo\n=?utf-8?q?Ana_Pe=C3=B1a?= <a@example.com>":                                          "name:Ana Peña,",
		"correo\nTrabajo <a@example.com>":                                                            "person:{email:a@example.com}",
		"nombre,tel\nAna Mora [mailto:a@example.com],88880001":                                       "name:Ana Mora,phone:88880001,email:a@example.com",
		"nombre,apellido,tel\nJos&#xE9;,D&amp;#39;Alva,88880001":                                     "name:José D'Alva,",
		"nombre,tel\nAna &amp; Luis&notario,88880001":                                                `name:Ana \u0026 Luis\u0026notario,`,
		"nombre,apellido,tel\nAna,#REF!,88880001":                                                    "name:Ana,phone:88880001},metadata:{apellido:#REF!}",
		"nombre,tel\n#N/D,88880001\nErr:502,88880002":                                                "person:{phone:88880002}",
		"nombre,tel\n#WERT!,88880001":                                                                "person:{phone:88880001}",
		"\"Nombre;Teléfono;Fecha de alta\"\n\"Ana;88880001;2024-03-15\"":                             "name:Ana,phone:88880001},occurred_at",
		"tel;nombre;correo\n88880001,Ana,a@example.com":                                              "the whole row is in one cell",
		"Nombre;Celular;Mensaje, si hay\nAna;88880001;Hola, mi teléfono\nEva;88880002;Hola, gracias": "Hola, mi teléfono",
		"Teléfono, celular;Nombre\n88880001, 88880002;Ana\n88880003;Eva":                             "name:Eva,phone:88880003",
		"Name,Number\nAna,+506 8888 0001":                                                            "phone:+506 8888 0001",
		"Número,Celular\n22220001,88880001":                                                          "person:{phone:88880001}",
		"Prénom,Nom,Portable,Courriel\nAna,Mora,88880001,a@example.com":                              "name:Ana Mora,phone:88880001,email",
		"tel,fecha\n88880001,15 de marzo de 2024 a las 3 p. m.":                                      "2024-03-15T21:00:00Z",
		"tel,fecha\n88880001,15/03/2024 15h":                                                         "2024-03-15T21:00:00Z",
		"tel,fecha\n88880001,15.03.2024 15.30":                                                       "2024-03-15T21:30:00Z",
		"tel,fecha\n88880001,\"Mar 15, 2024 9 AM EST\"":                                              "2024-03-15T14:00:00Z",
		"tel,fecha,hora\n88880001,15/03/2024,3pm":                                                    "2024-03-15T21:00:00Z",
	} {
		if got, _ := converted(t, content, Options{}); !strings.Contains(got, want) {
			t.Errorf("%q:\n got %s\nwant %s", content, got, want)
		}
	}
}

// workbook takes a cell that begins with = for a formula, which it does not calculate.
func workbook(t *testing.T, rows ...[]string) string {
	book := excelize.NewFile()
	path := filepath.Join(t.TempDir(), "a.xlsx")
	_, err := book.NewSheet("Clientes")
	for r, row := range rows {
		for c, text := range row {
			name, _ := excelize.CoordinatesToCellName(c+1, r+1)
			if formula, isFormula := strings.CutPrefix(text, "="); isFormula {
				err = errors.Join(err, book.SetCellFormula("Clientes", name, formula))
			} else {
				err = errors.Join(err, book.SetCellStr("Clientes", name, text))
			}
		}
	}
	if err = errors.Join(err, book.SaveAs(path)); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestWorkbooksWithFormulasOrWholeRowsInACell(t *testing.T) {
	header := []string{"Nombre", "Teléfono", "Correo"}
	for _, c := range []struct {
		rows [][]string
		want string
	}{
		{[][]string{header, {`="Ana "&"""M"""`, "=+506-8888-0001", `=HYPERLINK("mailto:a@example.com","Escribir")`}}, `name:Ana \M\,phone:+506-8888-0001,email:a@example.com`},
		{[][]string{header, {"Ana", `="88880001"`}}, "phone:88880001"},
		{[][]string{header, {}, {"Ana", "88880001", `=LOWER(A3)&"@example.com"`}}, "line 3: the cell C3 has a formula that was never calculated"},
		{[][]string{{"Clientes"}, {"ID;Nombre;Fecha de alta;Celular"}, {`1;"Mora; Ana";2024-03-15;88880001`}}, "name:Mora; Ana,phone:88880001"},
		{[][]string{{"Nombre|Correo"}, {"Ana|a@example.com"}, {"Eva|b@example.com", "x"}}, "line 3: the row has 3 cells and the header 2"},
		{[][]string{{}, {"", "Nombre,Celular", "Zona"}, {"", "Ana,88880001", "Este"}}, "name:Ana,phone:88880001},metadata:{Zona:Este}"},
		{[][]string{{"Apellido, Nombre", "Celular"}, {"Mora, Ana", "88880001"}}, "name:Mora, Ana,"},
		{[][]string{{"Teléfono, celular"}, {"88880001"}, {"88880002"}, {"88880003, 88880004"}}, "phone:88880003,phones:[88880004]"},
	} {
		if got, _ := converted(t, "", Options{File: workbook(t, c.rows...)}); !strings.Contains(got, c.want) {
			t.Errorf("%q:\n got %s\nwant %s", c.rows, got, c.want)
		}
	}
}

var advisedFlag = regexp.MustCompile(
	`(--(?:no-header|map|encoding|timezone|date-order))(?: "([^"]+)"| ([^-\s][^\s,]*))?`,
)

func TestEveryFlagThatARefusalAdvisesLoadsTheFile(t *testing.T) {
	for i, content := range []string{
		"Ana Peña,415 555 0101,ana@example.com\n", "Peña, Ana;415 555 0101\n", "415 555 0101\n", "\"Ana Peña|415 555 0101\"\n",
		"Clientes\nQuién,Dato $1\nAna Peña,415 555 0101\n", "Contacto,Dato\nAna Peña,415 555 0101\n",
		"Nombre;Tel\x82fono\nAna Pe\xa4a;415 555 0101\n", "Nombre;Tel\xe9fono\nAna Pe\xf1a;415 555 0101\n", "Nombre;Tel\x8efono\nAna Pe\x96a;415 555 0101\n",
		strings.Join(strings.Split("tel\n4155550101\n", ""), "\x00") + "\x00", "\x00" + strings.Join(strings.Split("tel\n4155550101\n", ""), "\x00"),
		"tel,fecha\n415 555 0101,2024-03-15 09:30\n", "tel,fecha\n415 555 0101,01/02/2024 09:30Z\n",
		"Teléfono del asesor,Nombre\n415 555 0101,Ana Peña\n", "Nombre,Email del tutor,Email del huésped\nAna Peña,a@example.com,b@example.com\n",
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			inOffice(t, func(t *testing.T, o *office) {
				agency, _ := o.Accounts.CreateAgency(t.Context(), "Agency", "US")
				o.key = o.NewKey(agency.ID)
				file := save(t, o.dir, "a.csv", content)
				_, refusal := o.load(file)
				if refusal == nil || !advisedFlag.MatchString(refusal.Error()) {
					t.Fatalf("%q gave no advice: %v", content, refusal)
				}
				for _, choice := range regexp.MustCompile(` or |; `).Split(strings.ReplaceAll(refusal.Error(), "'", `"`), -1) {
					o.options = Options{Source: choice[:min(len(choice), 100)], AllowOtherSource: true}
					flags := advisedFlag.FindAllStringSubmatch(choice, -1)
					for _, flag := range flags {
						o.parseFlags([]string{flag[1], flag[2] + flag[3]})
					}
					if got, err := o.load(file); flags != nil && (err != nil || got.Created+got.Matched != 1) {
						t.Errorf("%q with %q: %+v (%v)", content, choice, got.Counts, err)
					}
				}
				if all, _ := o.Stored(agency.ID); strings.Contains(content, "Ana Pe") && all[0].Name != "Ana Peña" {
					t.Errorf("%q gave the name %q after: %v", content, all[0].Name, refusal)
				}
			})
		})
	}
}

func TestTheRejectsOfAFileWithNoHeaderLoadWithTheSameFlags(t *testing.T) {
	inOffice(t, func(t *testing.T, o *office) {
		o.options = Options{NoHeader: true, Map: []string{"1=name", "2=phone"}}
		path := o.want(save(t, o.dir, "a.csv", "Ana,8888 0001\nEva,12\n"), Counts{Created: 1, Refused: 1}).RejectsPath
		text, _ := os.ReadFile(path)
		o.want(save(t, o.dir, "b.csv", strings.Replace(string(text), "Eva,12", "Eva,88880002", 1)), Counts{Created: 1})
	})
}
