package sheet

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// HeaderSearchRows is how many rows may come before the header, not counting empty ones.
const HeaderSearchRows = 50

// A NoHeaderError reports that none of the first rows of a file can be its header.
type NoHeaderError struct {
	// First is the file's first row that is not empty, if any.
	First []string
	// Top has the first rows that are not empty, if the file is a table of cells.
	Top [][]string
	// tooWide is a row that has too many columns to be the header.
	tooWide error
}

func (e *NoHeaderError) Error() string { return "no header row was found" }

// withHeader takes for the header the first row that can be one. A later row takes its place only if the first could
// be a title: it is narrower, or it is as wide and no person has come under it yet.
func withHeader(format string, all rows, opts Options) (*Table, error) {
	table := &Table{Format: format, rows: all}
	missing := &NoHeaderError{}
	isRecord := func([]string) bool { return false }
	hasRecords := false
	for row, err := range all {
		if err != nil {
			return nil, err
		}
		if row.blank() {
			continue
		}
		if len(row.Cells) > maxColumns && table.score == 0 {
			missing.tooWide = pastLimit("line %d has %d columns, and a file may have %d", row.Line, len(row.Cells), maxColumns)
		}
		if len(row.Cells) > maxColumns {
			break
		}
		table.Top = append(table.Top, row)
		hasRecords = hasRecords || isRecord(row.Cells)
		score := opts.Score(row.Cells)
		wider := row.width() - table.Header.width()
		isBetter := (wider > 0 && score >= table.score) || (wider == 0 && !hasRecords && score > table.score)
		// With a wider title above it, the header still scores far more.
		isBetter = isBetter || (!hasRecords && score > 2*table.score)
		if score > 0 && row.Fault == "" && isBetter {
			table.Header = row
			table.score = score
			isRecord = opts.IsRecord(row.Cells)
			hasRecords = false
		}
		if len(table.Top) > HeaderSearchRows {
			break
		}
	}
	switch {
	case opts.NoHeader && len(table.Top) > 0 && table.Top[0].Cells[0] != opts.OwnHeader:
		table.numberColumns(opts)
		return table, nil
	case table.score > 0:
		table.takeSecondHeaderRow(opts)
		return table, nil
	case len(table.Top) > 0:
		missing.First = table.Top[0].Cells
		missing.Top = cellsOf(table.Top)
	}
	return nil, missing
}

// numberColumns makes up a header. Its score is how well the rows fit it, which is what chooses a delimiter.
func (t *Table) numberColumns(opts Options) {
	t.Header = Row{}
	t.score = 1
	for _, row := range t.Top {
		for len(t.Header.Cells) < len(row.Cells) {
			t.Header.Cells = append(t.Header.Cells, fmt.Sprint("column ", len(t.Header.Cells)+1))
		}
	}
	isRecord := opts.IsRecord(t.Header.Cells)
	for _, row := range t.Top {
		if isRecord(row.Cells) {
			t.score += 2
		}
		if len(row.Cells) > 1 && len(row.Cells) == len(t.Header.Cells) {
			t.score++
		}
	}
}

// wholeAnswer is what a survey writes under a question that has one answer.
var wholeAnswer = regexp.MustCompile(`(?i)(?:response|respuesta|resposta)(?: abierta| aberta)?$`)

// takeSecondHeaderRow reads a survey's header, whose second row names the parts of each question.
func (t *Table) takeSecondHeaderRow(opts Options) {
	at := slices.IndexFunc(t.Top, func(row Row) bool { return row.Line > t.Header.Line })
	if at < 0 {
		return
	}
	second := t.Top[at]
	if second.Fault != "" || len(second.Cells) > len(t.Header.Cells) || opts.Score(second.Cells) == 0 {
		return
	}
	// In a row of data, a word such as "WhatsApp" is under a header of its own.
	merged := slices.Clone(t.Header.Cells)
	namesAContact := false
	for i, text := range second.Cells {
		text = strings.TrimSpace(text)
		if text != "" && !wholeAnswer.MatchString(text) {
			namesAContact = namesAContact || (strings.TrimSpace(merged[i]) == "" && opts.Score([]string{text}) > 0)
			merged[i] = text
		}
	}
	if namesAContact && opts.Score(merged) > t.score {
		t.Header = Row{Line: second.Line, Cells: merged}
	}
}
