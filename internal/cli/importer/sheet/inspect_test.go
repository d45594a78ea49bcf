package sheet

import (
	"archive/zip"
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
)

func TestADamagedWorkbookIsRefusedWhole(t *testing.T) {
	book := excelize.NewFile()
	_ = book.SetSheetCol("Sheet1", "A1", &[]string{"tel", "uno", "dos", "tres"})
	sound, err := book.WriteToBuffer()
	if err != nil {
		t.Fatal(err)
	}
	edited := func(part string, edit func(string) string) string {
		in, _ := zip.NewReader(bytes.NewReader(sound.Bytes()), int64(sound.Len()))
		var text strings.Builder
		out := zip.NewWriter(&text)
		for _, file := range in.File {
			r, _ := file.Open()
			content, _ := io.ReadAll(r)
			if strings.HasSuffix(file.Name, part) {
				content = []byte(edit(string(content)))
			}
			w, _ := out.Create(file.Name)
			_, _ = w.Write(content)
		}
		_ = out.Close()
		return text.String()
	}
	cutAt := func(marker string) func(string) string {
		return func(xml string) string { before, _, _ := strings.Cut(xml, marker); return before }
	}
	for want, content := range map[string]string{
		"damaged or cut short":         sound.String()[:sound.Len()/2],
		"broken at or after row 2":     edited("sheet1.xml", cutAt(`<row r="3"`)),
		"sharedStrings.xml is broken":  edited("sharedStrings.xml", cutAt("tres")),
		"4 shared texts, and it has 3": edited("sharedStrings.xml", strings.NewReplacer("<si><t>tres</t></si>", "").Replace),
		"broken at or after row 3":     edited("sheet1.xml", strings.NewReplacer(`r="A3"`, `r="3"`).Replace),
		"sheet1.xml is broken: EOF":    edited("sheet1.xml", cutAt("<")),
	} {
		if got := read(save(t, "a.xlsx", content), Options{}); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestACallingCodeInACellsFormatCounts(t *testing.T) {
	for format, want := range map[string]string{`"+1" 000 000 0000`: "+1 415 555 0102", `\+\1\ ###\-###\-####`: "+1 415-555-0102", "#,##0": "4155550102"} {
		book := excelize.NewFile()
		style, _ := book.NewStyle(&excelize.Style{CustomNumFmt: &format})
		_ = book.SetSheetCol("Sheet1", "A1", &[]any{"tel", 4155550102})
		_ = book.SetCellStyle("Sheet1", "A2", "A2", style)
		content, _ := book.WriteToBuffer()
		if got := read(save(t, "a.xlsx", content.String()), Options{}); !strings.Contains(got, `2["`+want+`"]`) {
			t.Errorf("%s: got %s, want %s", format, got, want)
		}
	}
}
