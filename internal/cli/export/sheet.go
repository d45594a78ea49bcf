package export

import (
	"errors"
	"fmt"
	"time"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"
)

// A sheet takes any number of rows of one kind. When a worksheet is full it starts another, such as "Activities 2".
type sheet struct {
	file                 *excelize.File
	name                 string
	columns              []string
	textStyle, dateStyle int
	maxRows              int

	worksheets int
	// stream writes the current worksheet, which has this many rows so far.
	stream *excelize.StreamWriter
	rows   int
}

func newSheet(file *excelize.File, name string, columns []string, maxRows int) (*sheet, error) {
	const textFormat = 49 // Excel's built-in "@"
	textStyle, err := file.NewStyle(&excelize.Style{NumFmt: textFormat})
	if err != nil {
		return nil, err
	}
	dateStyle, err := file.NewStyle(&excelize.Style{CustomNumFmt: new("yyyy-mm-dd hh:mm:ss")})
	if err != nil {
		return nil, err
	}
	s := &sheet{file: file, name: name, columns: columns, textStyle: textStyle, dateStyle: dateStyle, maxRows: maxRows}
	return s, s.begin()
}

// begin starts a worksheet with its header row.
func (s *sheet) begin() (err error) {
	s.worksheets++
	s.rows = 0
	name := s.name
	if s.worksheets > 1 {
		name = fmt.Sprint(name, " ", s.worksheets)
	}
	if _, err := s.file.NewSheet(name); err != nil {
		return err
	}
	s.stream, err = s.file.NewStreamWriter(name)
	if err != nil {
		return err
	}
	header := make([]any, len(s.columns))
	for i, column := range s.columns {
		header[i] = column
	}
	const width = 22
	frozenHeader := &excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"}
	return errors.Join(s.stream.SetColWidth(1, len(header), width), s.stream.SetPanes(frozenHeader), s.add(header))
}

// add writes a row of strings and times. Strings are stored as text, so that Excel never reads one as a formula. A
// string that is too long for a cell continues after the last column.
func (s *sheet) add(values []any) error {
	if s.rows == s.maxRows {
		if err := errors.Join(s.end(), s.begin()); err != nil {
			return err
		}
	}
	var cells, overflow []any
	for _, value := range values {
		switch value := value.(type) {
		case time.Time:
			cells = append(cells, excelize.Cell{StyleID: s.dateStyle, Value: value.UTC().Truncate(time.Second)})
		case string:
			parts := splitIntoCells(value)
			cells = append(cells, excelize.Cell{StyleID: s.textStyle, Value: parts[0]})
			for _, part := range parts[1:] {
				overflow = append(overflow, excelize.Cell{StyleID: s.textStyle, Value: part})
			}
		default:
			return fmt.Errorf("a cell cannot hold a %T", value)
		}
	}
	s.rows++
	return s.stream.SetRow(fmt.Sprint("A", s.rows), append(cells, overflow...))
}

// splitIntoCells cuts a text at Excel's limit for a cell, which counts UTF-16 code units.
func splitIntoCells(text string) (parts []string) {
	var start, units int
	for i, r := range text {
		if units+utf16.RuneLen(r) > excelize.TotalCellChars {
			parts = append(parts, text[start:i])
			start = i
			units = 0
		}
		units += utf16.RuneLen(r)
	}
	return append(parts, text[start:])
}

// end finishes the current worksheet. It makes the rows an Excel table, which gives each column a filter.
func (s *sheet) end() error {
	corner, err := excelize.CoordinatesToCellName(len(s.columns), max(s.rows, 2))
	if err != nil {
		return err
	}
	if err := s.stream.AddTable(&excelize.Table{Range: "A1:" + corner, StyleName: "TableStyleLight1"}); err != nil {
		return err
	}
	return s.stream.Flush()
}
