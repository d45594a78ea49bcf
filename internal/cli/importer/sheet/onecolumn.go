package sheet

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// orSplit takes the result of withHeader. If a column holds whole lines of CSV, as when a spreadsheet has opened a file
// with the wrong delimiter, it returns the table in which that column is split.
func orSplit(table *Table, err error, format string, all rows, opts Options) (*Table, error) {
	var top, headers [][]string
	if missing, hasNoHeader := errors.AsType[*NoHeaderError](err); hasNoHeader {
		top, headers = missing.Top, missing.Top
	} else if err == nil {
		// Only the header can tell. A message such as "Hola, mi teléfono" would pass for one.
		top = cellsOf(slices.DeleteFunc(slices.Clone(table.Top), func(row Row) bool { return row.Line < table.Header.Line }))
		headers = top[:min(len(top), 1)]
	}
	for _, header := range headers {
		for column := range header {
			for _, delimiter := range delimiters {
				if p := (packing{column: column, delimiter: delimiter.text}); p.fits(header, top, opts) {
					return withHeader(format+", with whole rows in one cell", p.unpack(all), opts)
				}
			}
		}
	}
	return table, err
}

func cellsOf(all []Row) (cells [][]string) {
	for _, row := range all {
		cells = append(cells, row.Cells)
	}
	return cells
}

// A packing is a column whose cells each hold count values.
type packing struct {
	column, count int
	delimiter     string
}

func (p *packing) values(cells []string) []string {
	if p.column >= len(cells) {
		return nil
	}
	values, _ := splitCells(cells[p.column], p.delimiter)
	return values
}

// fits reports whether the header's cell is a header by itself, or else a whole row, and most rows have as many values.
func (p *packing) fits(header []string, top [][]string, opts Options) bool {
	if !strings.Contains(header[p.column], p.delimiter) {
		return false
	}
	values := p.values(header)
	fitting := 0
	isWholeRow := len(header) == 1 &&
		slices.ContainsFunc(values, func(text string) bool { return strings.ContainsFunc(text, unicode.IsLetter) }) &&
		(opts.NoHeader || !slices.ContainsFunc(top, func(cells []string) bool { return opts.Score(cells) > 0 }))
	p.count = len(values)
	if p.count < 2 || (!isWholeRow && (opts.NoHeader || opts.Score(values) == 0)) {
		return false
	}
	for _, cells := range top {
		if len(p.values(cells)) == p.count {
			fitting++
		}
	}
	// Beside other columns, it is more likely a header such as "Teléfono, celular".
	return fitting == len(top) || (fitting > 1 && 2*fitting >= len(top) && Row{Cells: header}.width() == 1)
}

func (p *packing) unpack(all rows) rows {
	return func(yield func(Row, error) bool) {
		for row, err := range all {
			values := p.values(row.Cells)
			switch cells := withoutEmptyEnd(row.Cells); {
			case p.column >= len(cells):
			case values == nil:
				row.Fault = "a cell starts with a quote and does not end with one"
			case len(values) != p.count && len(cells) > p.column+1:
				row.Fault = fmt.Sprintf(
					"a cell has %d values and its header %d, so its columns may have shifted",
					len(values),
					p.count,
				)
			default:
				row.Cells = slices.Concat(cells[:p.column], values, cells[p.column+1:])
			}
			if !yield(row, err) {
				return
			}
		}
	}
}

// IsInOneCell reports whether the row's only cell is a line of CSV with as many values as the header has columns.
func (r Row) IsInOneCell(columns int) bool {
	const fewest = 3
	return columns >= fewest && len(r.Cells) > 0 && r.width() == 1 &&
		slices.ContainsFunc(delimiters, func(d struct{ text, name string }) bool {
			return strings.Count(r.Cells[0], d.text)+1 == columns && strings.ContainsFunc(r.Cells[0], unicode.IsLetter)
		})
}
