// Package sheet reads CSV, TSV, xlsx, vCard and JSON Lines files as rows of text under a header.
package sheet

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// HeaderSearchRows is how many rows may come before the header, not counting empty ones.
const HeaderSearchRows = 50

// maxColumns bounds the formats whose rows are as wide as their widest.
const maxColumns = 1000

// Options say how to read a file.
type Options struct {
	// Encoding is that of a text file with no byte-order mark. The default is UTF-8.
	Encoding string
	// Sheet names the worksheet of a workbook.
	Sheet string
	// Score tells how much a row looks like the header; 0 for not at all.
	Score func(cells []string) int
	// IsRecord returns a test of whether a row has a person, given the header.
	IsRecord func(header []string) func(cells []string) bool
}

// A Row is one record of a file.
type Row struct {
	// Line is where the row starts, from 1.
	Line  int
	Cells []string
	// Fault says why the row could not be split into cells, which then hold its text.
	Fault string
	// BareNumbers has, by column, the stored number of each cell whose text has a calling code from its format.
	BareNumbers map[int]string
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
type Skipped struct{ AboveHeader, Headers, Empty int }

func (r Row) blank() bool {
	return !slices.ContainsFunc(r.Cells, func(cell string) bool { return strings.TrimSpace(cell) != "" })
}

// rows reads a file from its start. An error ends the sequence.
type rows = iter.Seq2[Row, error]

// A Table is an open file whose header has been found.
type Table struct {
	// Format describes the file to its user, such as "text separated by semicolons".
	Format string
	Header Row
	// Top has the first rows that are not empty, among which the header was sought.
	Top []Row
	// Skipped is complete once Rows has run to its end.
	Skipped Skipped
	file    *os.File
	rows    rows
	score   int
}

// ErrUnavailable marks a failure of the machine, such as a full disk, and not a fault of the file.
var ErrUnavailable = errors.New("cannot be read now")

// A NoHeaderError means that no row scored.
type NoHeaderError struct {
	// First is the file's first row that is not empty, if any.
	First []string
}

func (e *NoHeaderError) Error() string { return "no header row was found" }

// Open reads a file, by its extension, as far as its header.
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
	switch extension := strings.ToLower(filepath.Ext(path)); extension {
	case ".xlsx", ".xlsm":
		table, err = openWorkbook(io.NewSectionReader(text, 0, info.Size()), opts)
	case ".vcf", ".vcard":
		table, err = openCards(text)
	case ".jsonl", ".ndjson", ".json":
		table, err = openJSONLines(text, opts)
	case ".xls", ".ods", ".numbers":
		err = fmt.Errorf("%s files cannot be read: save it as .xlsx or CSV", extension)
	default:
		table, err = openDelimited(text, opts)
	}
	if err != nil {
		return nil, err
	}
	table.file = file
	return table, nil
}

// Rows yields the rows under the header, except empty ones and repeats of the header.
// It can be used more than once. An error ends the sequence.
func (t *Table) Rows() iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		t.Skipped = Skipped{}
		for row, err := range t.rows {
			switch {
			case err == nil && row.blank():
				t.Skipped.Empty++
			case err == nil && row.Line < t.Header.Line:
				t.Skipped.AboveHeader++
			case err == nil && (row.Line == t.Header.Line || slices.Equal(row.Cells, t.Header.Cells)):
				t.Skipped.Headers++
			case !yield(row, err):
				return
			}
		}
	}
}

// Close releases the file.
func (t *Table) Close() { _ = t.file.Close() }

// withHeader takes the first row that scores for the header. A later row takes its place only if the first could
// be a title: it is narrower, or it is as wide and no person has come under it yet.
func withHeader(format string, all rows, opts Options) (*Table, error) {
	table := &Table{Format: format, rows: all}
	isRecord, hasRecords := func([]string) bool { return false }, false
	for row, err := range all {
		if err != nil {
			return nil, err
		}
		if row.blank() {
			continue
		}
		table.Top = append(table.Top, row)
		hasRecords = hasRecords || isRecord(row.Cells)
		score, wider := opts.Score(row.Cells), row.width()-table.Header.width()
		isBetter := (wider > 0 && score >= table.score) || (wider == 0 && !hasRecords && score > table.score)
		// With a wider title above it, the header still scores far more.
		isBetter = isBetter || (!hasRecords && score > 2*table.score)
		if score > 0 && row.Fault == "" && isBetter {
			table.Header, table.score = row, score
			isRecord, hasRecords = opts.IsRecord(row.Cells), false
		}
		if len(table.Top) > HeaderSearchRows {
			break
		}
	}
	switch {
	case table.score > 0:
		return table, nil
	case len(table.Top) > 0:
		return nil, &NoHeaderError{First: table.Top[0].Cells}
	}
	return nil, &NoHeaderError{}
}
