// Package sheet reads CSV, TSV, xlsx and JSON Lines files as rows of text under a header.
package sheet

import (
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// HeaderSearchRows is how many rows may come before the header, not counting empty ones.
const HeaderSearchRows = 50

// Options say how to read a file.
type Options struct {
	// Encoding is that of a text file with no byte-order mark. The default is UTF-8.
	Encoding string
	// Sheet names the worksheet of a workbook.
	Sheet string
	// Score tells how much a row looks like the header; 0 for not at all.
	Score func(cells []string) int
}

// A Row is one record of a file.
type Row struct {
	// Line is where the row starts, from 1.
	Line  int
	Cells []string
	// Fault says why the row could not be split into cells, which then hold its text.
	Fault string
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
	Header Row
	file   *os.File
	rows   rows
	score  int
}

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
		table, err = openWorkbook(file, opts)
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
		for row, err := range t.rows {
			if err == nil && (row.Line <= t.Header.Line || row.blank() || slices.Equal(row.Cells, t.Header.Cells)) {
				continue
			}
			if !yield(row, err) {
				return
			}
		}
	}
}

// Close releases the file.
func (t *Table) Close() { _ = t.file.Close() }

// withHeader takes the first of the best-scoring rows near the top for the header.
func withHeader(format string, all rows, score func([]string) int) (*Table, error) {
	table := &Table{Format: format, rows: all}
	missing := &NoHeaderError{}
	seen := 0
	for row, err := range all {
		if err != nil {
			return nil, err
		}
		if row.blank() {
			continue
		}
		if missing.First == nil {
			missing.First = row.Cells
		}
		if points := score(row.Cells); points > table.score && row.Fault == "" {
			table.Header, table.score = row, points
		}
		if seen++; seen > HeaderSearchRows {
			break
		}
	}
	if table.score == 0 {
		return nil, missing
	}
	return table, nil
}
