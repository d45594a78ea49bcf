// Package export writes all of an agency's data, so that it can leave with it.
package export

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"

	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/leads"
)

// Write gives each lead one line: the lead as the API shows it, with one more member, "activities". Leads and
// activities are newest first. It holds one page of each in memory, however many a lead has.
func Write(ctx context.Context, w io.Writer, book leads.Book) error {
	out := bufio.NewWriter(w)
	for lead, err := range book.AllLeads(ctx) {
		if err == nil {
			err = writeLead(ctx, out, book, lead)
		}
		if err != nil {
			return errors.Join(errors.New("the export is incomplete"), err)
		}
	}
	return out.Flush()
}

// writeLead checks only its last write, because a bufio.Writer keeps its first error.
func writeLead(ctx context.Context, out *bufio.Writer, book leads.Book, lead leads.Lead) error {
	_, _ = out.Write(bytes.TrimSuffix(encode(api.WireLead(lead)), []byte("}")))
	_, _ = out.WriteString(`,"activities":[`)
	separator := ""
	for activity, err := range book.AllActivities(ctx, lead) {
		if err != nil {
			return err
		}
		_, _ = out.WriteString(separator)
		_, _ = out.Write(encode(api.WireActivity(activity)))
		separator = ","
	}
	_, err := out.WriteString("]}\n")
	return err
}

func encode(value any) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // wire types always encode
	return bytes.TrimSuffix(text.Bytes(), []byte("\n"))
}
