package sheet

import "strings"

// A quoteState is how a line of delimited text ends.
type quoteState int

const (
	wellFormed quoteState = iota
	quoteOpen
	quoteMisplaced
)

// splitCells follows RFC 4180, and also accepts quotes inside a bare cell and spaces around a quoted one.
func splitCells(record, delimiter string) (cells []string, state quoteState) {
	for more := true; more; {
		var cell string
		quoted, isQuoted := strings.CutPrefix(strings.TrimLeft(record, " "), `"`)
		if !isQuoted {
			cell, record, more = strings.Cut(record, delimiter)
			cells = append(cells, cell)
			continue
		}
		end := closingQuote(quoted)
		if end < 0 {
			return nil, quoteOpen
		}
		var after string
		after, record, more = strings.Cut(quoted[end+1:], delimiter)
		if strings.Trim(after, " ") != "" {
			return nil, quoteMisplaced
		}
		cells = append(cells, strings.ReplaceAll(quoted[:end], `""`, `"`))
	}
	return cells, wellFormed
}

// stateInsideQuote returns how a line ends if it starts inside a quoted cell. That does not depend on the lines
// before it, so each line has to be scanned only once.
func stateInsideQuote(text, delimiter string) quoteState {
	_, state := splitCells(`"`+text, delimiter)
	return state
}

func closingQuote(text string) int {
	for i := 0; i < len(text); i++ {
		if text[i] != '"' {
			continue
		}
		if !strings.HasPrefix(text[i:], `""`) {
			return i
		}
		i++
	}
	return -1
}
