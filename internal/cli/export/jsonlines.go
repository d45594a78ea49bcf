package export

import (
	"bufio"
	"bytes"
	"io"
	"iter"
)

// JSONLines is the [Format] with one line for each lead: the lead as the API shows it, plus a list of "activities".
// A line can be of any length, so it is written piece by piece.
func JSONLines(w io.Writer, records iter.Seq2[Record, error]) error {
	// A bufio.Writer remembers its first error, so only Flush is checked.
	out := bufio.NewWriter(w)
	var endOfLine, separator string
	for record, err := range records {
		if err != nil {
			return err
		}
		if record.IsLead() {
			_, _ = out.WriteString(endOfLine)
			_, _ = out.Write(bytes.TrimSuffix(record.JSON, []byte("}")))
			_, _ = out.WriteString(`,"activities":[`)
			endOfLine = "]}\n"
			separator = ""
			continue
		}
		_, _ = out.WriteString(separator)
		_, _ = out.Write(record.JSON)
		separator = ","
	}
	_, _ = out.WriteString(endOfLine)
	return out.Flush()
}
