package sheet

import (
	"slices"
	"strings"
	"unicode"
)

// maxFooterLines bounds the lines that are held back because they may turn out to be a footer.
const maxFooterLines = 20

// A footer holds the remarks that have come since the last record. They are a report's footer if the file
// ends with them, and they follow a total or an empty line.
type footer struct {
	lines []Row
	// start is the position of the first line after a total or an empty line, if isApart.
	start               int
	isApart, hasSummary bool
}

// isRemark reports whether a row is one text, or a label and its value.
func (r Row) isRemark() bool {
	width := r.width()
	return width == 1 || (width == 2 && strings.HasSuffix(strings.TrimSpace(r.Cells[0]), ":"))
}

func (f *footer) setApart() {
	if !f.isApart {
		f.start = len(f.lines)
		f.isApart = true
	}
}

// split returns the lines that are records after all, and those that are not, once the file has ended.
func (f *footer) split() (records, notes []Row) {
	if !f.hasSummary {
		return f.lines, nil
	}
	return f.lines[:f.start], f.lines[f.start:]
}

// isSummary reports whether a row is a total or says when the file was made. Its first text is not searched for a
// contact, because a date or a sum can pass for a phone.
func (t *Table) isSummary(row Row, isRecord func([]string) bool) bool {
	first := slices.IndexFunc(row.Cells, func(text string) bool { return strings.TrimSpace(text) != "" })
	if t.opts.IsSummary == nil || t.Header.Line == 0 || !t.opts.IsSummary(row.Cells[first]) {
		return false
	}
	// An address such as total.1@example.com is a person's.
	cell := strings.ToLower(strings.TrimSpace(row.Cells[first]))
	if strings.Contains(cell, "@") && !strings.Contains(cell, " ") {
		return false
	}
	others := slices.Clone(row.Cells)
	others[first] = ""
	// The sum of a column of phones looks like one more.
	isBareTotal := strings.Contains(cell, "total") && len(strings.Fields(cell)) <= 2 &&
		!strings.ContainsFunc(strings.Join(others, ""), unicode.IsLetter)
	return isBareTotal || !isRecord(others)
}

func (s *Skipped) addSummaries(rows ...Row) {
	s.Summaries += len(rows)
	s.FirstSummaries = append(s.FirstSummaries, rows[:min(len(rows), maxFooterLines-len(s.FirstSummaries))]...)
}
