package sheet

import (
	"errors"
	"slices"
	"strings"
	"unicode"
)

// orSplit takes the result of withHeader. If every row is one cell that holds a whole line of CSV, as when a spreadsheet
// has opened a file with the wrong delimiter, it returns the table of those lines instead.
func orSplit(table *Table, err error, format string, all rows, opts Options) (*Table, error) {
	missing, hasNoHeader := errors.AsType[*NoHeaderError](err)
	if (err != nil && !hasNoHeader) || (err == nil && table.Header.width() > 1) ||
		(hasNoHeader && len(missing.First) != 1) {
		return table, err
	}
	for _, delimiter := range delimiters {
		split, splitErr := withHeader(format+", with whole rows in one cell", splitRows(all, delimiter.text), opts)
		if none, ok := errors.AsType[*NoHeaderError](splitErr); ok && hasNoHeader && len(none.First) > len(missing.First) {
			missing, err = none, none
		}
		if splitErr != nil || (err == nil && split.Header.width() <= table.Header.width()) {
			continue
		}
		fitting := slices.DeleteFunc(
			slices.Clone(split.Top),
			func(row Row) bool { return len(row.Cells) != len(split.Header.Cells) },
		)
		if len(split.Header.Cells) > 1 && 2*len(fitting) > len(split.Top) {
			table, err = split, nil
		}
	}
	return table, err
}

func splitRows(all rows, delimiter string) rows {
	return func(yield func(Row, error) bool) {
		for row, err := range all {
			if cells := withoutEmptyEnd(row.Cells); len(cells) > 1 {
				row.Fault = "part of the row is outside its first cell"
			} else if len(cells) == 1 {
				var state quoteState
				if row.Cells, state = splitCells(cells[0], delimiter); state != wellFormed {
					row.Cells, row.Fault = cells, "a cell starts with a quote and does not end with one"
				}
			}
			if !yield(row, err) {
				return
			}
		}
	}
}

// IsInOneCell tells whether the row's only cell is a line of CSV with as many values as the header has columns.
func (r Row) IsInOneCell(columns int) bool {
	const fewest = 3
	return columns >= fewest && len(r.Cells) > 0 && r.width() == 1 &&
		slices.ContainsFunc(delimiters, func(d struct{ text, name string }) bool {
			return strings.Count(r.Cells[0], d.text)+1 == columns && strings.ContainsFunc(r.Cells[0], unicode.IsLetter)
		})
}
