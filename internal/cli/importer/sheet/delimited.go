package sheet

import (
	"errors"
	"iter"
	"strings"
)

// maxRecordBytes bounds the search for a closing quote. It is twice what the API accepts of a row.
const maxRecordBytes = 128 << 10

var delimiters = []struct{ text, name string }{{",", "commas"}, {";", "semicolons"}, {"\t", "tabs"}, {"|", "bars"}}

// openDelimited takes the delimiter that gives the best header.
func openDelimited(file textFile, opts Options) (*Table, error) {
	var best *Table
	widest := &NoHeaderError{}
	for _, delimiter := range delimiters {
		table, err := withHeader("text separated by "+delimiter.name, delimitedRows(file.lines(), delimiter.text), opts.Score)
		missing, noHeader := errors.AsType[*NoHeaderError](err)
		switch {
		case noHeader && len(missing.First) > len(widest.First):
			widest = missing
		case err != nil && !noHeader:
			return nil, err
		case err == nil && (best == nil || table.score > best.score):
			best = table
		}
	}
	if best == nil {
		return nil, widest
	}
	return best, nil
}

// delimitedRows does not use encoding/csv, which lets one stray quote swallow the
// rows after it. Here it spoils only its own line.
func delimitedRows(lines iter.Seq2[line, error], delimiter string) rows {
	return func(yield func(Row, error) bool) {
		next, stop := iter.Pull2(lines)
		defer stop()
		var ahead []line // read, and not yet part of a row
		var readErr error
		have := func(n int) bool {
			if len(ahead) < n {
				if l, err, ok := next(); err != nil {
					readErr = err
				} else if ok {
					ahead = append(ahead, l)
				}
			}
			return len(ahead) >= n
		}
		for have(1) {
			record, used := []byte(ahead[0].text), 1
			cells, state := splitCells(ahead[0].text, delimiter)
			for ; state == quoteOpen && len(record) < maxRecordBytes && have(used+1); used++ {
				record = append(append(record, '\n'), ahead[used].text...)
				if strings.Contains(ahead[used].text, `"`) {
					cells, state = splitCells(string(record), delimiter)
				}
			}
			if readErr != nil {
				break
			}
			row := Row{Line: ahead[0].number, Cells: cells}
			if state != wellFormed {
				row.Cells, used = strings.Split(ahead[0].text, delimiter), 1
				row.Fault = "a cell starts with a quote and does not end with one"
			}
			if ahead = ahead[used:]; !yield(row, nil) {
				return
			}
		}
		if readErr != nil {
			yield(Row{}, readErr)
		}
	}
}

type splitState int

const (
	wellFormed splitState = iota
	quoteOpen
	quoteMisplaced
)

// splitCells follows RFC 4180, and also takes quotes inside a bare cell and spaces around a quoted one.
func splitCells(record, delimiter string) (cells []string, state splitState) {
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
		if after, record, more = strings.Cut(quoted[end+1:], delimiter); strings.Trim(after, " ") != "" {
			return nil, quoteMisplaced
		}
		cells = append(cells, strings.ReplaceAll(quoted[:end], `""`, `"`))
	}
	return cells, wellFormed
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
