package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"letsrealty.io/api/internal/testkit/oversized"
	"letsrealty.io/api/internal/testkit/repo"
)

func dryRun(b *testing.B, binary, file string, rows int) (seconds, peakMB float64) {
	var out strings.Builder
	cmd := exec.CommandContext(b.Context(), binary, "import", file, "--source", "bench", "--country", "CR", "--dry-run")
	cmd.Env, cmd.Stdout = []string{}, &out
	seconds, peakMB, err := measure(b, cmd)
	if !strings.Contains(out.String(), fmt.Sprint(rows, " records")) {
		b.Fatalf("%v: %.1000s", err, &out)
	}
	return seconds, peakMB
}

const (
	csvHeader = "ID;Nombre;Apellido;Teléfono;Correo;Mensaje;Fecha;Zona\r\n"
	csvRow    = "%[1]d;Cliente;Número %[1]d;88%06[1]d;cliente%[1]d@example.com;\"Busca casa; con jardín\";15/03/2024 14:30;Escazú\r\n"
	jsonRow   = `{"id":%[1]d,"nombre":"Cliente","apellido":"Número %[1]d","telefono":"88%06[1]d","correo":"cliente%[1]d@example.com",` +
		`"mensaje":"Busca casa; con jardín","fecha":"15/03/2024 14:30","zona":"Escazú"}` + "\n"
)

func textExport(b *testing.B, name, header, row string, rows int) string {
	text := []byte(header)
	for n := range rows {
		text = fmt.Appendf(text, row, n)
	}
	file := filepath.Join(b.TempDir(), name)
	if err := os.WriteFile(file, text, 0o600); err != nil {
		b.Fatal(err)
	}
	return file
}

func workbookExport(b *testing.B, rows int) string {
	book, file := excelize.NewFile(), filepath.Join(b.TempDir(), "export.xlsx")
	err := book.SetSheetRow("Sheet1", "A1", new(strings.Split(strings.TrimSpace(csvHeader), ";")))
	for n := 0; n < rows && err == nil; n++ {
		err = book.SetSheetRow("Sheet1", fmt.Sprint("A", n+2), &[]any{
			n, "Cliente", fmt.Sprint("Número ", n), 88000000 + n, fmt.Sprintf("cliente%d@example.com", n), "Busca casa",
			time.Date(2024, 3, 15, 14, 30, 0, 0, time.UTC), "Escazú",
		})
	}
	if err != nil || book.SaveAs(file) != nil {
		b.Fatal("the workbook could not be written: ", err)
	}
	return file
}

func BenchmarkDryRun(b *testing.B) {
	const rows = 100_000
	binary := bundle(b, "./cmd/letsrealty")
	withinTargets := func(b *testing.B, file string, rows int) (seconds, peakMB float64) {
		seconds, peakMB = dryRun(b, binary, file, rows)
		b.Logf("%.3f s", seconds)
		report(b, peakMB, "MB-peak", 100)
		return seconds, peakMB
	}
	b.Run("csv", func(b *testing.B) {
		seconds, peak := withinTargets(b, textExport(b, "a.csv", csvHeader, csvRow, rows), rows)
		tenfoldSeconds, tenfoldPeak := dryRun(b, binary, textExport(b, "a.csv", csvHeader, csvRow, 10*rows), 10*rows)
		released := filepath.Join(b.TempDir(), "letsrealty")
		releases := repo.Releases(b)
		repo.Go(b, repo.Checkout(b, releases[len(releases)-1]), "build", "-o", released, "./cmd/letsrealty")
		releasedSeconds, _ := dryRun(b, released, textExport(b, "a.csv", csvHeader, csvRow, rows), rows)
		report(b, seconds/releasedSeconds, "x-last-release", 1.1)
		// The tenth above linear allows for the noise of one run.
		report(b, tenfoldSeconds/seconds, "x-time-at-1M", 11)
		report(b, tenfoldPeak/peak, "x-memory-at-1M", 10)
	})
	b.Run("jsonl", func(b *testing.B) { withinTargets(b, textExport(b, "a.jsonl", "", jsonRow, rows), rows) })
	b.Run("json", func(b *testing.B) {
		pages := `{"results":[` + strings.TrimSpace(jsonRow) + "]}"
		withinTargets(b, textExport(b, "a.json", "", pages, rows), rows)
	})
	b.Run("xlsx", func(b *testing.B) {
		seconds, _ := withinTargets(b, workbookExport(b, rows), rows)
		csvSeconds, _ := dryRun(b, binary, textExport(b, "a.csv", csvHeader, csvRow, rows), rows)
		report(b, seconds/csvSeconds, "x-csv", 3)
	})
	b.Run("stray-quotes", func(b *testing.B) {
		withinTargets(b, textExport(b, "a.csv", "Nombre,Teléfono,Mensaje\n", `Ana",88%06d,"x`+"\n", rows), rows)
	})
	b.Run("formatted-to-last-column", func(b *testing.B) {
		withinTargets(b, repo.Path("internal/cli/importer/testdata/exports/formatted-to-last-column.xlsx"), 500)
	})
}

func BenchmarkOversizedFiles(b *testing.B) {
	binary := bundle(b, "./cmd/letsrealty")
	for _, file := range oversized.Files() {
		b.Run(file.Name, func(b *testing.B) {
			var out strings.Builder
			cmd := exec.CommandContext(
				b.Context(),
				binary,
				"import",
				file.Write(b),
				"--source",
				"bench",
				"--country",
				"CR",
				"--dry-run",
			)
			cmd.Env, cmd.Stdout, cmd.Stderr = []string{}, &out, &out
			seconds, peakMB, err := measure(b, cmd)
			if !strings.Contains(out.String(), file.Want) {
				b.Fatalf("%v: %.1000s", err, &out)
			}
			report(b, seconds, "s", 5)
			report(b, peakMB, "MB-peak", 300)
		})
	}
}
