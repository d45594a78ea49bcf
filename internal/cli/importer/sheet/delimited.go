package sheet

import (
	"errors"
	"iter"
	"strings"
)

// maxRecordBytes bounds the search for a closing quote. It is twice what the API accepts of a row.
const maxRecordBytes = 128 << 10

var delimiters = []struct{ text, name string }{{",", "commas"}, {";", "semicolons"}, {"\t", "tabs"}, {"|", "bars"}}

// openDelimited tries each delimiter, and keeps the one that gives the best header.
func openDelimited(file textFile, opts Options) (*Table, error) {
	var best *Table
	var tooWide error
	widest := &NoHeaderError{}
	for _, delimiter := range delimiters {
		table, err := withHeader("text separated by "+delimiter.name, dialect{delimiter: delimiter.text}.rows(file.lines()),
			opts)
		missing, noHeader := errors.AsType[*NoHeaderError](err)
		switch {
		case noHeader && missing.tooWide != nil:
			tooWide = missing.tooWide
		case noHeader && len(missing.First) > len(widest.First):
			widest = missing
		case err != nil && !noHeader:
			return nil, err
		case err == nil && (best == nil || table.hasBetterHeaderThan(best)):
			known := dialect{
				delimiter: delimiter.text,
				columns:   len(table.Header.Cells),
				isRecord:  opts.IsRecord(table.Header.Cells),
			}
			best = table
			table.Delimiter = delimiter.text
			table.rows = known.rows(file.lines())
		}
	}
	// With the wrong delimiter, a line of thousands of columns is one cell that may look like a header.
	if tooWide != nil && (best == nil || len(best.Header.Cells) == 1) {
		return nil, tooWide
	}
	// Saved again, a sheet with whole rows in one cell has each line in quotes.
	if best == nil {
		return orSplit(nil, widest, "text", dialect{delimiter: ","}.rows(file.lines()), opts)
	}
	return orSplit(best, nil, best.Format, best.rows, opts)
}

func (t *Table) hasBetterHeaderThan(other *Table) bool {
	return t.score > other.score || (t.score == other.score && t.Header.width() > other.Header.width())
}

// A dialect splits text into rows. It does not use encoding/csv, which lets a stray quote swallow the rows after
// it. Here a stray quote spoils only its own line.
type dialect struct {
	delimiter string
	// columns and isRecord are known once the header is.
	columns  int
	isRecord func(cells []string) bool
}

func (d dialect) rows(lines iter.Seq2[line, error]) rows {
	return func(yield func(Row, error) bool) {
		next, stop := iter.Pull2(lines)
		defer stop()
		w := &window{dialect: d, next: next}
		for w.has(0) {
			row := Row{Line: w.lines[0].number}
			var state quoteState
			row.Cells, state = splitCells(w.lines[0].text, d.delimiter)
			used := 1
			if state == quoteOpen {
				used = w.recordLength()
				if used > 1 {
					row.Cells, state = splitCells(w.join(used), d.delimiter)
				}
			}
			if w.err != nil {
				break
			}
			if state != wellFormed {
				row.Cells = strings.Split(w.lines[0].text, d.delimiter)
				row.Fault = "a cell starts with a quote and does not end with one"
			}
			if len(row.Cells) > maxColumns {
				row.Cells = withoutEmptyEnd(row.Cells)
			}
			w.drop(used)
			if !yield(row, nil) {
				return
			}
		}
		if w.err != nil {
			yield(Row{}, w.err)
		}
	}
}

// A window holds the lines that have been read and are not yet part of a row. It remembers how far it has searched
// for a closing quote, which keeps the time linear when every line opens one.
type window struct {
	dialect
	next  func() (line, error, bool)
	err   error
	lines []line
	size  int
	// A quote that lines[0] opens is known to be still open after lines[openThrough].
	openThrough int
	// noEnd tells that the line after those cannot end a record that starts here.
	noEnd bool
}

func (w *window) has(index int) bool {
	if index == len(w.lines) && w.err == nil {
		l, err, ok := w.next()
		w.err = err
		if ok && err == nil {
			w.lines = append(w.lines, l)
			w.size += len(l.text) + 1
		}
	}
	return index < len(w.lines)
}

func (w *window) drop(count int) {
	for _, l := range w.lines[:count] {
		w.size -= len(l.text) + 1
	}
	w.noEnd = w.noEnd && count <= w.openThrough
	w.lines = w.lines[count:]
	w.openThrough = max(w.openThrough-count, 0)
}

// recordLength returns the number of lines up to the one that closes the first line's quote, or 1 if it is stray.
func (w *window) recordLength() int {
	for !w.noEnd && w.size < maxRecordBytes && w.has(w.openThrough+1) {
		last := w.openThrough + 1
		switch state := stateInsideQuote(w.lines[last].text, w.delimiter); {
		case state == quoteOpen:
			w.openThrough = last
		case state == wellFormed && !w.areRows(w.lines[:last+1]):
			return last + 1
		default:
			w.noEnd = true
		}
	}
	return 1
}

// areRows reports whether lines that are one record by the rules of CSV are really rows between two stray quotes.
// They are if the first is a whole row by itself, and at least half of the others have a person.
func (w *window) areRows(lines []line) bool {
	if w.columns < 2 || strings.Count(lines[0].text, w.delimiter)+1 < w.columns {
		return false
	}
	records, others := 0, 0
	for _, l := range lines[1:] {
		if cells := strings.Split(l.text, w.delimiter); 2*len(cells) > w.columns && w.isRecord(cells) {
			records++
		} else if strings.Trim(l.text, w.delimiter+" ") != "" {
			others++
		}
	}
	return records > 0 && records >= others
}

func (w *window) join(count int) string {
	texts := make([]string, count)
	for i, l := range w.lines[:count] {
		texts[i] = l.text
	}
	return strings.Join(texts, "\n")
}
