package sheet

import (
	"context"
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/unicode"
)

func scoreTel(cells []string) int {
	if slices.Contains(cells, "tel") {
		return len(cells)
	}
	return 0
}

func hasDigitsLast([]string) func([]string) bool {
	return func(cells []string) bool { return strings.ContainsAny(cells[len(cells)-1], "0123456789") }
}

func noRecords([]string) func([]string) bool { return func([]string) bool { return false } }

func save(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// read gives a file's header and rows as text, a faulty row with "!", or else the error.
func read(path string, opts Options) string {
	opts.Score = scoreTel
	if opts.IsRecord == nil {
		opts.IsRecord = noRecords
	}
	table, err := Open(path, opts)
	if err != nil {
		return err.Error()
	}
	defer table.Close()
	var text strings.Builder
	fmt.Fprintf(&text, "%q", table.Header.Cells)
	for row, err := range table.Rows(context.Background()) {
		if err != nil {
			return err.Error()
		}
		fmt.Fprintf(&text, " %d%q", row.Line, row.Cells)
		if row.Fault != "" {
			text.WriteString("!")
		}
	}
	return text.String()
}

func utf16(order unicode.Endianness, bom unicode.BOMPolicy, text string) string {
	encoded, _ := unicode.UTF16(order, bom).NewEncoder().String(text)
	return encoded
}

func TestTextFiles(t *testing.T) {
	const clean = "año,tel\nPeña,1\n"
	const want = `["año" "tel"] 2["Peña" "1"]`
	for _, c := range []struct{ name, content, encoding, want string }{
		{"a.csv", clean, "", want},
		{"a.csv", "\uFEFFaño;tel\r\nPeña;1", "", want},
		{"a.tsv", "año\ttel\rPeña\t1\r", "", want},
		{"a.txt", utf16(unicode.LittleEndian, unicode.UseBOM, clean), "", want},
		{"a.csv", utf16(unicode.BigEndian, unicode.UseBOM, clean), "", want},
		{"a.csv", "a\xf1o,tel\nPe\xf1a,1\n", "windows-1252", want},
		{"a.csv", "\uFEFF" + clean, "windows-1252", want},
		{"a.csv", "año,tel\nPe\xf1a,1\n", "", "line 2 is not UTF-8 text: save it as CSV UTF-8, or pass --encoding windows-1252"},
		{"a.csv", "\uFEFFaño,tel\nPe\xf1a,1\n", "utf-8", "--encoding"},
		{"a.csv", utf16(unicode.LittleEndian, unicode.IgnoreBOM, "a,tel\n"), "", "--encoding"},
		{"a.csv", clean, "klingon", `--encoding "klingon" is not known`},
		{"a.csv", "sep=;\nContactos, 2024\n\na;tel\n;\n1,5;2\n\na;tel\n3;4\n", "", `["a" "tel"] 6["1,5" "2"] 9["3" "4"]`},
		{"a.csv", "a,tel\n\"x,\r\n\"\"y\"\"\",1\n5\" tubo, \"2\" \n", "", `2["x,\n\"y\"" "1"] 4["5\" tubo" "2"]`},
		{"a.csv", "a,tel\n\"open,1\nb,2\n\"c\",3\n\"open,4\nd,5", "", `2["\"open" "1"]! 3["b" "2"] 4["c" "3"] 5["\"open" "4"]! 6["d" "5"]`},
		{"a.csv", clean + strings.Repeat("x", maxRowBytes+1), "", "line 3 is longer than 1 MiB"},
		{"a.csv", "", "", "no header"},
		{"a.xls", "", "", "save it as .xlsx or CSV"},
		{"a.xlsx", clean, "", "not an xlsx workbook"},
		{"a.jsonl", `{"tel":9007199254740993,"p":{"n":"Peña"}}` + "\n\n{broken\n" + `{"tel":null,"x":[1]}`, "",
			`["p.n" "tel" "x"] 1["Peña" "9007199254740993" ""] 3["{broken"]! 4["" "" "[1]"]`},
		{"a.json", "[{\"tel\":1},\n 2]", "", `["tel"] 1["1"] 2["2"]!`},
		{"a.json", `{"n":2,"data":{"tags":["x"],"list":[{"tel":1},{"tel":2}]}}`, "", `["tel"] 1["1"] 2["2"]`},
		{"a.json", "{\"list\":[\n{\"tel\":1},\n{\"tel\":2}\n]}", "", `["tel"] 1["1"] 2["2"]`},
		{"a.jsonl", `{"list":[{"tel":1}]}` + "\n" + `{"list":[{"tel":2}]}`, "", `["tel"] 1["1"] 2["2"]`},
		{"a.json", "{\n\"tel\": 1,\n\"of\": [{\"tel\": 2}]}", "", `["of" "tel"] 1["[{\"tel\":2}]" "1"]`},
		{"a.json", `{"list":[` + strings.Repeat(`{"tel":"`+strings.Repeat("1", 1000)+`"},`, 2000) + `{"tel":2}]}`, "", `2001["2"]`},
		{"a.json", "[{\"tel\":\"a\xf1o\"}]", "windows-1252", `1["año"]`},
		{"a.json", "[{\"tel\":\"a\xf1o\"}]", "", "item 1 is not UTF-8"},
		{"a.json", `[["Marzo"],["a","tel"],["x",1],[null,"2"],[],3]`, "", `["a" "tel"] 3["x" "1"] 4["" "2"] 6["3"]!`},
		{"a.json", `{"range":"A1:B2","values":[["a","tel"],["x",1]]}`, "", `["a" "tel"] 2["x" "1"]`},
		{"a.json", `{"one":[["tel"],[1]],"two":[["tel"],[2]]}`, "", `the lists ["one" "two"] all have contacts`},
		{"a.json", `[["tel"],[1` + strings.Repeat(",1", maxColumns) + `]]`, "", "item 2 has 2001 columns"},
		{"a.json", `{"users":[{"tel":1}],"leads":[{"tel":2}]}`, "", `the lists ["leads" "users"] all have contacts`},
		{"a.json", `[{"tel":1},{"tel":2}`, "", "damaged or cut short after item 2"},
		{"a.json", `[{"tel":1},{"tel`, "", "damaged or cut short after item 1"},
		{"a.json", `[{"tel":1}]]`, "", "damaged or cut short"},
		{"a.csv", "a,tel" + strings.Repeat(",", 16000) + "\nx,1" + strings.Repeat(",", 16000), "", `["a" "tel"] 2["x" "1"]`},
	} {
		if got := read(save(t, c.name, c.content), Options{Encoding: c.encoding}); !strings.Contains(got, c.want) {
			t.Errorf("%.60q:\n got %s\nwant %s", c.content, got, c.want)
		}
	}
}

func TestAFileSavedOverWhileOpenIsAnErrorAndNeverHalfARow(t *testing.T) {
	const row = "Cliente,88880000\n"
	path := save(t, "a.csv", "a,tel\n"+strings.Repeat(row, 5000))
	table, err := Open(path, Options{Score: scoreTel, IsRecord: noRecords})
	if err != nil {
		t.Fatal(err)
	}
	defer table.Close()
	var last error
	for r, err := range table.Rows(t.Context()) {
		last = err
		if err == nil && strings.Join(r.Cells, ",")+"\n" != row {
			t.Fatalf("got the row %q", r.Cells)
		}
		if r.Line == 2 {
			_ = os.WriteFile(path, []byte(strings.Repeat(row, 5001)), 0o600)
		}
	}
	if last == nil || !strings.Contains(last.Error(), "changed") {
		t.Errorf("got %v", last)
	}
}

func TestWorkbooks(t *testing.T) {
	book := excelize.NewFile()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	check(book.SetCellValue("Sheet1", "A1", "Portada"))
	_, err := book.NewSheet("Datos")
	check(err)
	check(book.SetSheetRow("Datos", "A3", &[]any{"tel", "b", "c", "d", "e", "f", "g"}))
	check(book.SetSheetRow("Datos", "A4",
		&[]any{50688880000, time.Date(2024, 2, 1, 9, 30, 0, 0, time.UTC), 45323, "007", 123, 0.1 + 0.2, true}))
	for cell, style := range map[string]*excelize.Style{"A4": {NumFmt: 11}, "C4": {CustomNumFmt: new("dd/mm/yy")}, "E4": {CustomNumFmt: new("00000")}} {
		id, err := book.NewStyle(style)
		check(err)
		check(book.SetCellStyle("Datos", cell, cell, id))
	}
	path := filepath.Join(t.TempDir(), "a.xlsx")
	want := func(opts Options, want string) {
		t.Helper()
		check(book.SaveAs(path))
		if got := read(path, opts); !strings.Contains(got, want) {
			t.Errorf("got %s\nwant %s", got, want)
		}
	}
	const row = `4["50688880000" "2024-02-01 09:30:00" "2024-02-01" "007" "00123" "0.3" "TRUE"]`
	want(Options{}, row)
	check(book.SetCellValue("Sheet1", "A2", "tel"))
	want(Options{}, "choose one with --sheet")
	want(Options{Sheet: "Datos"}, row)
	want(Options{Sheet: "Otra"}, `not one of the sheets ["Sheet1" "Datos"]`)
	check(book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: new(true)}))
	want(Options{Sheet: "Datos"}, "2028-02-02")
}

func FuzzDelimitedReadsWhatEncodingCSVWrites(f *testing.F) {
	f.Add("a", `"b,`, "c\n\"d")
	f.Add(` "x" `, "", "\n")
	f.Fuzz(func(t *testing.T, a, b, c string) {
		parse := func(text string) (all []Row) {
			for row := range (dialect{delimiter: ","}).rows(func(yield func(line, error) bool) {
				for i, l := range strings.Split(text, "\n") {
					if !yield(line{i + 1, l}, nil) {
						return
					}
				}
			}) {
				all = append(all, row)
			}
			return all
		}
		if len(parse(a+b+c)) == 0 {
			t.Errorf("%q gave no row", a+b+c)
		}
		var text strings.Builder
		if err := csv.NewWriter(&text).WriteAll([][]string{{a, b}, {c, a}}); err != nil || text.Len() > maxRecordBytes {
			t.Skip()
		}
		got := parse(strings.TrimSuffix(text.String(), "\n"))
		if len(got) != 2 || !slices.Equal(got[0].Cells, []string{a, b}) || !slices.Equal(got[1].Cells, []string{c, a}) {
			t.Errorf("%q read as %+v", text.String(), got)
		}
	})
}
