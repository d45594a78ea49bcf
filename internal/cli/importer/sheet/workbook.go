package sheet

import (
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
)

// maxWorkbookBytes bounds a workbook once unzipped, since it is read into memory.
const maxWorkbookBytes = 256 << 20

// openWorkbook takes the named sheet, or else the one visible sheet that has a header.
func openWorkbook(file io.Reader, opts Options) (*Table, error) {
	book, err := excelize.OpenReader(file, excelize.Options{UnzipSizeLimit: maxWorkbookBytes, UnzipXMLSizeLimit: maxWorkbookBytes})
	if err != nil {
		return nil, fmt.Errorf("not an xlsx workbook without a password and under 256 MiB unzipped: %w", err)
	}
	defer func() { _ = book.Close() }()
	names := book.GetSheetList()
	if opts.Sheet != "" && !slices.Contains(names, opts.Sheet) {
		return nil, fmt.Errorf("--sheet %q is not one of the sheets %q", opts.Sheet, names)
	}
	var table *Table
	var candidates []string
	missing := &NoHeaderError{}
	for _, name := range names {
		if visible, _ := book.GetSheetVisible(name); name != opts.Sheet && (opts.Sheet != "" || !visible) {
			continue
		}
		cells, err := readSheet(book, name)
		if err != nil {
			return nil, fmt.Errorf("sheet %q: %w", name, err)
		}
		found, err := withHeader(fmt.Sprintf("xlsx, sheet %q", name), rowsOf(cells), opts.Score)
		if none, ok := errors.AsType[*NoHeaderError](err); !ok {
			table, candidates = found, append(candidates, name)
		} else if missing.First == nil {
			missing = none
		}
	}
	switch len(candidates) {
	case 0:
		return nil, missing
	case 1:
		return table, nil
	}
	return nil, fmt.Errorf("the sheets %q all have contacts: choose one with --sheet", candidates)
}

func rowsOf(cells [][]string) rows {
	return func(yield func(Row, error) bool) {
		for i, row := range cells {
			if !yield(Row{Line: i + 1, Cells: row}, nil) {
				return
			}
		}
	}
}

// readSheet gives numbers in full and dates in ISO order, whatever their display
// format, which would round a phone and leave a day and a month in doubt.
func readSheet(book *excelize.File, name string) ([][]string, error) {
	shown, err := book.GetRows(name)
	if err != nil {
		return nil, err
	}
	raw, err := book.GetRows(name, excelize.Options{RawCellValue: true})
	if err != nil {
		return nil, err
	}
	properties, err := book.GetWorkbookProps()
	if err != nil {
		return nil, err
	}
	from1904 := properties.Date1904 != nil && *properties.Date1904
	for r, row := range raw {
		for c, value := range row {
			display := ""
			if r < len(shown) && c < len(shown[r]) {
				display = shown[r][c]
			}
			number, err := strconv.ParseFloat(value, 64)
			if err != nil || display == value {
				continue
			}
			isDate, err := hasDateFormat(book, name, c+1, r+1)
			if err != nil {
				return nil, err
			}
			row[c] = numberText(number, display, isDate, from1904)
		}
	}
	return raw, nil
}

func numberText(number float64, display string, isDate, from1904 bool) string {
	if when, err := excelize.ExcelDateToTime(number, from1904); isDate && err == nil {
		switch when = when.Round(time.Second); {
		case number < 1:
			return when.Format(time.TimeOnly)
		case number == math.Trunc(number):
			return when.Format(time.DateOnly)
		}
		return when.Format(time.DateTime)
	}
	// A spreadsheet keeps 15 digits; those past them are noise from binary.
	number, _ = strconv.ParseFloat(strconv.FormatFloat(number, 'g', 15, 64), 64)
	plain := strconv.FormatFloat(number, 'f', -1, 64)
	// Here the display is the data: a truth value, or the zeros and plus sign that a format gives a phone or a code.
	if display == "TRUE" || display == "FALSE" || strings.TrimLeft(display, "+0") == plain {
		return display
	}
	return plain
}

// literals are the parts of a number format that are not placeholders.
var literals = regexp.MustCompile(`"[^"]*"|\[[^\]]*\]|[\\_*].`)

func hasDateFormat(book *excelize.File, sheet string, column, row int) (bool, error) {
	cell, err := excelize.CoordinatesToCellName(column, row)
	if err != nil {
		return false, err
	}
	id, err := book.GetCellStyle(sheet, cell)
	if err != nil || id == 0 {
		return false, err
	}
	style, err := book.GetStyle(id)
	if err != nil {
		return false, err
	}
	if style.CustomNumFmt != nil {
		return strings.ContainsAny(strings.ToLower(literals.ReplaceAllString(*style.CustomNumFmt, "")), "ymdh"), nil
	}
	// The built-in date and time formats of ECMA-376.
	return (style.NumFmt >= 14 && style.NumFmt <= 22) || (style.NumFmt >= 45 && style.NumFmt <= 47), nil
}
