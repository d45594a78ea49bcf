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

func dryRunCommand(b *testing.B, binary, file string) *exec.Cmd {
	cmd := exec.CommandContext(b.Context(), binary, "import", file, "--source", "bench", "--country", "CR", "--dry-run")
	cmd.Env = []string{}
	return cmd
}

// A cost is what a dry run took. Runs are compared by processor time, which other work on the machine affects least.
type cost struct{ seconds, cpuSeconds, peakMB float64 }

func (c cost) report(b *testing.B) {
	report(b, c.seconds, "s")
	report(b, c.peakMB, "MB-peak")
}

func dryRun(b *testing.B, binary, file string, rows int) cost {
	var out strings.Builder
	cmd := dryRunCommand(b, binary, file)
	cmd.Stdout = &out
	seconds, peakMB, err := measure(b, cmd)
	if !strings.Contains(out.String(), fmt.Sprint(rows, " records")) {
		b.Fatalf("%v: %.1000s", err, &out)
	}
	cpu := cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	return cost{seconds: seconds, cpuSeconds: cpu.Seconds(), peakMB: peakMB}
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
	book := excelize.NewFile()
	file := filepath.Join(b.TempDir(), "export.xlsx")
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
	const rows = 20_000
	binary := bundle(b, "./cmd/letsrealty")
	csv := textExport(b, "a.csv", csvHeader, csvRow, rows)
	base := dryRun(b, binary, csv, rows)
	// compare reports a dry run of the file, and limits its processor time to a multiple of the CSV's.
	compare := func(b *testing.B, file string, rows int, limit float64) (peakMB float64) {
		run := dryRun(b, binary, file, rows)
		run.report(b)
		wantAtMost(b, run.cpuSeconds/base.cpuSeconds, "x-cpu-csv-20k", limit)
		return run.peakMB
	}
	b.Run("csv-20k", func(b *testing.B) {
		releases := repo.Releases(b)
		released := dryRun(b, repo.ReleasedCommand(b, releases[len(releases)-1]), csv, rows)
		base.report(b)
		wantAtMost(b, base.cpuSeconds/released.cpuSeconds, "x-cpu-last-release", 1.75)
	})
	b.Run("csv-100k", func(b *testing.B) {
		// Linear growth gives 5, and quadratic growth 25.
		peakMB := compare(b, textExport(b, "a.csv", csvHeader, csvRow, 5*rows), 5*rows, 10)
		wantAtMost(b, peakMB/base.peakMB, "x-memory-20k", 2.5)
	})
	b.Run("xlsx-20k", func(b *testing.B) { compare(b, workbookExport(b, rows), rows, 8) })
	b.Run("jsonl-20k", func(b *testing.B) { compare(b, textExport(b, "a.jsonl", "", jsonRow, rows), rows, 4) })
	b.Run("json-20k", func(b *testing.B) {
		page := `{"results":[` + strings.TrimSpace(jsonRow) + "]}"
		compare(b, textExport(b, "a.json", "", page, rows), rows, 5)
	})
	b.Run("stray-quotes-20k", func(b *testing.B) {
		compare(b, textExport(b, "a.csv", "Nombre,Teléfono,Mensaje\n", `Ana",88%06d,"x`+"\n", rows), rows, 4)
	})
	b.Run("formatted-to-last-column-500", func(b *testing.B) {
		compare(b, repo.Path("internal/cli/importer/testdata/exports/formatted-to-last-column.xlsx"), 500, 1)
	})
}

// Each of these small files would take gigabytes or minutes if the importer had no limits.
func BenchmarkOversizedFiles(b *testing.B) {
	binary := bundle(b, "./cmd/letsrealty")
	var slowest, largest float64
	for _, file := range oversized.Files() {
		var stdout, stderr strings.Builder
		cmd := dryRunCommand(b, binary, file.Write(b))
		cmd.Stdout = &stdout
		cmd.Stderr = &stderr
		seconds, peakMB, err := measure(b, cmd)
		if out := stdout.String() + stderr.String(); !strings.Contains(out, file.Want) {
			b.Errorf("%s: got %.1000s (%v), want %q", file.Name, out, err, file.Want)
		}
		if _, message, _ := strings.Cut(stderr.String(), "letsrealty: "); len(message) > 600 {
			b.Errorf("%s: the error has %d bytes", file.Name, len(message))
		}
		if peakMB > 200 {
			b.Errorf("%s took %.0f MB", file.Name, peakMB)
		}
		slowest = max(slowest, seconds)
		largest = max(largest, peakMB)
	}
	report(b, slowest, "s-worst")
	report(b, largest, "MB-worst")
}
