// Package sheet reads CSV, TSV, xlsx, vCard and JSON files as rows of text under a header.
package sheet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Options say how to read a file.
type Options struct {
	// Encoding names the encoding of a text file that has no byte-order mark. The default is UTF-8.
	Encoding string
	// Sheet names the worksheet of a workbook, or the list of a JSON document.
	Sheet string
	// NoHeader says that the file has no header. Its columns are then called "column 1", "column 2" and so on.
	NoHeader bool
	// OwnHeader is the first cell of a rejects file, which has a header even with NoHeader.
	OwnHeader string
	// Score returns how much a row looks like the header, or 0 if it cannot be the header.
	Score func(cells []string) int
	// IsRecord returns a test of whether a row has a person, given the header.
	IsRecord func(header []string) func(cells []string) bool
	// IsSummary reports whether a row's first text makes it a total or a footer. It may be nil.
	IsSummary func(text string) bool
	// IsOthersLabel reports whether the label of a card's phone or email says that it is someone else's. It may be nil.
	IsOthersLabel func(label string) bool
}

// A Row is one record of a file.
type Row struct {
	// Line is where the row starts, from 1.
	Line  int
	Cells []string
	// FormerCells are the cells as release 115fac2 read them, if it read them differently. The row's external id is
	// made from these, so that a better reading does not import the row again.
	FormerCells []string
	// Fault says why the row could not be split into cells, which then hold its text.
	Fault string
	// Uncalculated has the positions of the cells that hold a formula in place of its value.
	Uncalculated []int
}

// IdentifyingCells returns the cells from which the row's external id is made.
func (r Row) IdentifyingCells() []string {
	if r.FormerCells != nil {
		return r.FormerCells
	}
	return r.Cells
}

// width counts the cells that are not empty.
func (r Row) width() (count int) {
	for _, cell := range r.Cells {
		if strings.TrimSpace(cell) != "" {
			count++
		}
	}
	return count
}

// Skipped counts the rows of a file that are not records.
type Skipped struct {
	AboveHeader, Headers, Empty, Summaries int
	// FirstSummaries are the first totals and lines of the footer.
	FirstSummaries []Row
}

func (r Row) blank() bool {
	return !slices.ContainsFunc(r.Cells, func(cell string) bool { return strings.TrimSpace(cell) != "" })
}

// rows reads a file from its start. An error ends the sequence.
type rows = iter.Seq2[Row, error]

// A Table is an open file whose header has been found.
type Table struct {
	// Format describes the file to its user, such as "text separated by semicolons".
	Format string
	// Delimiter separates the cells of a text file.
	Delimiter string
	Header    Row
	// Top has the first rows that are not empty, among which the header was sought.
	Top []Row
	// Skipped is complete once Rows has run to its end.
	Skipped Skipped
	file    *os.File
	spool   io.Closer
	opts    Options
	rows    rows
	score   int
}

// Open opens a file and finds its header. The extension decides the format.
func Open(path string, opts Options) (table *Table, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err) // without the path, which the caller has
	}
	defer func() {
		if err != nil {
			_ = file.Close()
		}
	}()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("not a regular file")
	}
	text := textFile{file: file, opened: info, encoding: opts.Encoding}
	extension := strings.ToLower(filepath.Ext(path))
	if opts.NoHeader && slices.Contains([]string{".vcf", ".vcard", ".jsonl", ".ndjson", ".json"}, extension) {
		return nil, errors.New("--no-header is for CSV files and workbooks")
	}
	switch extension {
	case ".xlsx", ".xlsm":
		table, err = openWorkbook(io.NewSectionReader(text, 0, info.Size()), opts)
	case ".vcf", ".vcard":
		table, err = openCards(text, opts)
	case ".jsonl", ".ndjson", ".json":
		table, err = openJSON(text, opts)
	case ".xls", ".ods", ".numbers":
		err = fmt.Errorf("%s files cannot be read: save it as .xlsx or CSV", extension)
	default:
		table, err = openDelimited(text, opts)
	}
	if err != nil {
		return nil, err
	}
	table.file = file
	table.opts = opts
	return table, nil
}

// Rows yields the rows under the header, except empty ones, repeats of the header, totals and a footer.
// It can be used more than once. An error ends the sequence.
func (t *Table) Rows(ctx context.Context) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		t.Skipped = Skipped{}
		isRecord := t.opts.IsRecord(t.Header.Cells)
		held := footer{}
		yieldAll := func(rows []Row) bool {
			return !slices.ContainsFunc(rows, func(row Row) bool { return !yield(row, nil) })
		}
		for row, err := range t.rows {
			switch err = cmp.Or(err, ctx.Err()); {
			case err != nil:
				yield(Row{}, err)
				return
			case row.blank():
				t.Skipped.Empty++
				held.setApart()
			case row.Line < t.Header.Line:
				t.Skipped.AboveHeader++
			case row.Line == t.Header.Line || slices.Equal(row.Cells, t.Header.Cells):
				t.Skipped.Headers++
				if !yieldAll(held.lines) {
					return
				}
				held = footer{}
			case t.isSummary(row, isRecord):
				t.Skipped.addSummaries(row)
				held.setApart()
				held.hasSummary = true
			case len(held.lines) < maxFooterLines && row.isRemark() && !isRecord(row.Cells):
				held.lines = append(held.lines, row)
			default:
				if !yieldAll(held.lines) || !yield(row, nil) {
					return
				}
				held = footer{}
			}
		}
		records, notes := held.split()
		t.Skipped.addSummaries(notes...)
		slices.SortFunc(t.Skipped.FirstSummaries, func(a, b Row) int { return a.Line - b.Line })
		yieldAll(records)
	}
}

// IsGrid reports whether the file is a grid of cells, as CSV files and workbooks are. Unlike a vCard or a JSON object,
// a row of a grid can continue the row above it.
func (t *Table) IsGrid() bool { return len(t.Top) > 0 }

// Close releases the file.
func (t *Table) Close() {
	_ = t.file.Close()
	if t.spool != nil {
		_ = t.spool.Close()
	}
}
