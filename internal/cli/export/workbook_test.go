package export

import (
	"bytes"
	"fmt"
	"io"
	"iter"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
)

// recordsOf takes each record's JSON.
func recordsOf(texts ...string) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		for _, text := range texts {
			if !yield(parseRecord([]byte(text))) {
				return
			}
		}
	}
}

func workbookOf(t *testing.T, maxRows int, texts ...string) *excelize.File {
	t.Helper()
	var book bytes.Buffer
	if err := writeWorkbook(&book, recordsOf(texts...), maxRows); err != nil {
		t.Fatal(err)
	}
	file, err := excelize.OpenReader(&book)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// wantCells takes the expected values by "Sheet!A1".
func wantCells(t *testing.T, file *excelize.File, want map[string]string) {
	t.Helper()
	for reference, value := range want {
		sheet, cell, _ := strings.Cut(reference, "!")
		got, err := file.GetCellValue(sheet, cell, excelize.Options{RawCellValue: true})
		formula, _ := file.GetCellFormula(sheet, cell)
		if err != nil || got != value || formula != "" {
			t.Errorf("%s is %.40q with the formula %q (%v), want %.40q", reference, got, formula, err, value)
		}
	}
}

func TestAWorkbookKeepsTextAsTextAndGoesOnPastASheetsLimit(t *testing.T) {
	t.Parallel()
	file := workbookOf(t, 3,
		`{"id":"l","name":"=1+1","phone":"+50688880000","first_seen_at":"2024-03-15T12:00:00Z"}`,
		`{"id":"a","lead_id":"l","message":"007 _x0041_ <b>"}`,
		fmt.Sprintf(`{"id":"b","lead_id":"l","message":%q}`, strings.Repeat("ñ", 40_000)),
		`{"id":"c","lead_id":"l"}`,
	)
	wantCells(t, file, map[string]string{
		"Leads!B2":        "=1+1",
		"Leads!C2":        "+50688880000",
		"Leads!I2":        "45366.5",
		"Activities!J2":   "007 _x0041_ <b>",
		"Activities!J3":   strings.Repeat("ñ", excelize.TotalCellChars),
		"Activities!O3":   strings.Repeat("ñ", 40_000-excelize.TotalCellChars),
		"Activities 2!A2": "c",
	})
	if tables, err := file.GetTables("Activities 2"); len(tables) != 1 {
		t.Errorf("the second sheet has %d tables (%v)", len(tables), err)
	}
}

func TestAWorkbookShowsASharedContactWhenTheLeadOwnsNone(t *testing.T) {
	t.Parallel()
	const shared = `"shared_contacts":["casa@example.com","+50622220000","+50622221111"]`
	file := workbookOf(t, 10,
		`{"id":"b","phone":null,"email":null,`+shared+`}`,
		`{"id":"a","phone":"+50688880000","email":null,`+shared+`}`,
	)
	wantCells(t, file, map[string]string{
		"Leads!C2": "+50622220000",
		"Leads!D2": "casa@example.com",
		"Leads!G2": "casa@example.com, +50622220000, +50622221111",
		"Leads!C3": "+50688880000",
		"Leads!D3": "casa@example.com",
	})
}

func TestEachFormatReportsAFailedRead(t *testing.T) {
	t.Parallel()
	for _, format := range []Format{JSONLines, XLSX} {
		if err := format(io.Discard, recordsOf(`{"id":"l"}`, `not JSON`)); err == nil {
			t.Error("a failed export gave a file")
		}
	}
}
