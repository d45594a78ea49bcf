package importer

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"letsrealty.io/api/internal/cli/importer/identity"
)

func (o *office) wantActivityCount(want int) {
	o.t.Helper()
	if _, activities := o.Stored(o.key.AgencyID); len(activities) != want {
		o.t.Errorf("%d activities, want %d", len(activities), want)
	}
}

func TestAGrownFileKeepsItsRowsAlthoughItsMappingChanges(t *testing.T) {
	inOffice(t, func(t *testing.T, o *office) {
		const first = "Nombre,Correo,Teléfono del trabajo anterior\nAna,a@example.com,8888 0001\n"
		o.want(save(t, o.dir, "a.csv", first), Counts{Created: 1})
		grown := first + "Beto,b@example.com,no\nCarla,c@example.com,no\nDario,d@example.com,no\n"
		o.want(save(t, o.dir, "a.csv", grown), Counts{Created: 3, AlreadyLoaded: 1})
		o.wantActivityCount(4)
	})
}

func TestAFileSavedInAnotherWayHasTheSameRows(t *testing.T) {
	inOffice(t, func(t *testing.T, o *office) {
		o.want(
			save(t, o.dir, "a.csv", "nombre,tel,fecha\nAna,8888 0001,2024-03-15\nLuis,8888 0002,2024-03-01\n"),
			Counts{Created: 2},
		)
		o.want(
			save(t, o.dir, "a.csv", "Fecha;Teléfono;Nombre\n1 mar 2024;+50688880002;Luis\n45366;88880001.0;Ana\n"),
			Counts{AlreadyLoaded: 2},
		)
		o.want(save(t, o.dir, "a.json", `[{"tel":88880002,"nombre":"Luis","fecha":"2024-01-03"}]`), Counts{Matched: 1})
	})
}

func TestARowInFlightIsLoadedOnceAlthoughItsMappingChanges(t *testing.T) {
	for _, file := range []string{"Tel,Zona\n8888 0001,Este\n", "ID,Tel,Zona\n1,8888 0001,Este\n"} {
		t.Run(file[:2], func(t *testing.T) {
			inOffice(t, func(t *testing.T, o *office) {
				o.network = func(r *http.Request, stop func()) (*http.Response, error) {
					_, _ = o.api(r)
					stop()
					return nil, io.ErrUnexpectedEOF
				}
				path := save(t, o.dir, "a.csv", file)
				if _, err := o.load(path); !errors.Is(err, context.Canceled) {
					t.Fatal(err)
				}
				o.network = nil
				o.options.Map = []string{"Zona=message"}
				o.want(path, Counts{AlreadyLoaded: 1})
				o.wantActivityCount(1)
			})
		})
	}
}

func TestTotalsAndFootersAreSkippedAndCounted(t *testing.T) {
	const data = "Teléfono,Nombre,Celular\n8888 0001,Ana,\n"
	for rest, want := range map[string]string{
		"Total: 1\nUsuario:,Sara\n":                               "1 record, 1 header, 0 above the header, 0 empty, 2 of totals",
		"TOTAL,,88880001\n":                                       "1 record, 1 header, 0 above the header, 0 empty, 1 of totals",
		"Generado el 25/03/2024\n":                                "1 record, 1 header, 0 above the header, 0 empty, 1 of totals",
		"Subtotal,,5\n8888 0002,Total Inmobiliaria,1\nTotal,,6\n": "2 records, 1 header, 0 above the header, 0 empty, 2 of totals",
		",Dario\n\nClientes\nTotal: 2\nAgencia de Prueba\n":       "2 records, 1 header, 0 above the header, 1 empty, 3 of totals",
		"\n,Dario\n": "2 records, 1 header, 0 above the header, 1 empty\n",
	} {
		im, err := Open(
			t.Context(),
			Options{File: save(t, t.TempDir(), "a.csv", data+rest), Source: "crm", Country: "CR"},
			nil,
		)
		if err != nil {
			t.Fatal(err)
		}
		var out strings.Builder
		plan, _ := im.Plan(t.Context(), io.Discard)
		plan.WriteSummary(&out)
		if !strings.Contains(out.String(), want) {
			t.Errorf("%q: got %s, want %s", rest, &out, want)
		}
		im.Close()
	}
}

func TestPlainNormalisesWhatItsShortcutMustNotPass(t *testing.T) {
	for text, want := range map[string]string{
		"José Solís": "José Solís", "Jose\u0301": "José", " a": "a", "a ": "a", "a  b": "a b", "a\u00a0b": "a b",
		"a\u0085b": "a b", "a\x7fb": "ab", "a\tb": "a b", "": "",
	} {
		if got := identity.Plain(text); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}
