// Package oversized writes small files that would use much memory or time if the importer had no limits.
package oversized

import (
	"archive/zip"
	"bufio"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A File is one such file. Want is text that a dry run of the file must print.
type File struct {
	Name, Want string
	write      func(w io.Writer)
}

// Write creates the file in a temporary folder, and returns its path.
func (f File) Write(t testing.TB) string {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), f.Name))
	if err != nil {
		t.Fatal(err)
	}
	buffer := bufio.NewWriter(file)
	f.write(buffer)
	if buffer.Flush() != nil || file.Close() != nil {
		t.Fatal("cannot write ", f.Name)
	}
	return file.Name()
}

// repeated writes a middle many times between a start and an end.
func repeated(start, middle string, times int, end string) func(io.Writer) {
	return func(w io.Writer) {
		const batch = 1000
		fmt.Fprint(w, start, strings.Repeat(middle, times%batch))
		for many, n := []byte(strings.Repeat(middle, min(times, batch))), 0; n < times/batch; n++ {
			_, _ = w.Write(many) // the buffer keeps its error
		}
		fmt.Fprint(w, end)
	}
}

func text(content string) func(io.Writer) { return repeated(content, "", 0, "") }

const (
	spreadsheet = `xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"`
	office      = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
	sheetStart  = `<worksheet ` + spreadsheet + `><sheetData><row r="1"><c t="inlineStr"><is><t>Phone</t></is></c></row>`
	sheetEnd    = `</sheetData></worksheet>`
	phone       = `<c><v>88880001</v></c>`
	sheetName   = "xl/worksheets/sheet1.xml"
	textsName   = "xl/sharedStrings.xml"
)

type parts map[string]func(io.Writer)

func workbook(given parts) func(io.Writer) {
	relationship := func(kind, target string) func(io.Writer) {
		return text(`<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">` +
			`<Relationship Id="r1" Type="` + office + "/" + kind + `" Target="` + target + `"/></Relationships>`)
	}
	all := parts{
		"[Content_Types].xml":        text(`<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"/>`),
		"_rels/.rels":                relationship("officeDocument", "xl/workbook.xml"),
		"xl/_rels/workbook.xml.rels": relationship("worksheet", "worksheets/sheet1.xml"),
		"xl/workbook.xml": text(
			`<workbook ` + spreadsheet + ` xmlns:r="` + office + `"><sheets><sheet name="A" sheetId="1" r:id="r1"/></sheets></workbook>`,
		),
		sheetName: text(sheetStart + "<row>" + phone + "</row>" + sheetEnd),
	}
	maps.Copy(all, given)
	return func(w io.Writer) {
		archive := zip.NewWriter(w)
		for name, write := range all {
			part, _ := archive.Create(name) // the buffer keeps its error
			write(part)
		}
		_ = archive.Close()
	}
}

// Files lists the oversized files.
func Files() []File {
	kilobyte := strings.Repeat("x", 1000)
	styles := func(count int) parts {
		return parts{"xl/styles.xml": repeated(`<styleSheet `+spreadsheet+`><fonts><font/></fonts><fills><fill/></fills>`+
			`<borders><border/></borders><cellXfs>`, "<xf/>", count, "</cellXfs></styleSheet>")}
	}
	inlineCell := sheetStart + "<row>" + phone + `<c t="inlineStr"><is>`
	return []File{
		{"one-text-in-every-row.xlsx", "more than 256 MiB of text", workbook(parts{
			textsName: repeated("<sst "+spreadsheet+"><si><t>", kilobyte, 32, "</t></si></sst>"),
			sheetName: repeated(sheetStart, "<row>"+phone+`<c t="s"><v>0</v></c></row>`, 60_000, sheetEnd),
		})},
		{"4-million-styles.xlsx", "xl/styles.xml has 19 MiB unzipped, and may have 16 MiB", workbook(styles(4_000_000))},
		{"3-million-styles.xlsx", "more than 600000 elements", workbook(styles(3_000_000))},
		{"60000-styles.xlsx", "1 record", workbook(styles(60_000))},
		{"200-MB-cell.xlsx", "longer than 1 MiB", workbook(parts{
			sheetName: repeated(inlineCell+"<t>", kilobyte, 200_000, "</t></is></c></row>"+sheetEnd),
		})},
		{"cell-of-many-runs.xlsx", "longer than 1 MiB", workbook(parts{
			sheetName: repeated(inlineCell, "<r><t>x</t></r>", 2_000_000, "</is></c></row>"+sheetEnd),
		})},
		{"picture.xlsx", "1 record", workbook(parts{"xl/media/image1.png": repeated("", kilobyte, 200_000, "")})},
		{"blank-in-last-column.xlsx", "a file may have 2000 columns", workbook(parts{
			sheetName: repeated(
				sheetStart,
				"<row>"+phone+`<c r="XFD2" t="inlineStr"><is><t> </t></is></c></row>`,
				100_000,
				sheetEnd,
			),
		})},
		{"50000-columns.csv", "has 50001 columns", repeated("Phone", ",Zona", 50_000, "\n88880001\n")},
		{"2000-phone-columns.csv", "1 record", func(w io.Writer) {
			for n := range 1999 {
				fmt.Fprintf(w, "Phone of %c%c%c,", 'a'+n%26, 'a'+n/26%26, 'q'+n/676)
			}
			repeated("Name\n", "88880001,", 1999, "Ana\n")(w)
		}},
		{"long-names.csv", "name: must have at most", func(w io.Writer) {
			repeated("Nombre,Apellido,Phone\n", "ab ", 130_000, ",")(w)
			repeated("", "cd ", 130_000, ",88880001\n")(w)
		}},
		{"long-item.json", "longer than 1 MiB", repeated(`[{"phone":"`, kilobyte, 20_000, `"}]`)},
		{"long-card.vcf", "longer than 16 MiB", repeated("BEGIN:VCARD\nNOTE:", "\n "+kilobyte, 20_000, "\nEND:VCARD\n")},
	}
}
