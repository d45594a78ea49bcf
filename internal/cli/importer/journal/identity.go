package journal

import (
	"fmt"
	"strings"

	"letsrealty.io/api/internal/cli/importer/columns"
	"letsrealty.io/api/internal/cli/importer/convert"
	"letsrealty.io/api/pkg/client"
)

// An Identity is what a journal knows a row by.
type Identity struct {
	// Key comes from the source and the record's id, or else its content.
	Key     Digest
	Content Digest
}

// IdempotencyKey is the key of the row's request.
func (id Identity) IdempotencyKey() string { return fmt.Sprintf("import-%x", id.Key[:]) }

// Identify digests normalised values, so that a file saved again or another --timezone gives the same keys.
func Identify(source string, r convert.Record) (id Identity) {
	var phones, emails []string
	for _, c := range r.Contacts {
		if c.Column.Field == columns.Phone {
			phones = append(phones, c.Value)
		} else {
			emails = append(emails, strings.ToLower(c.Text))
		}
	}
	e := r.Event
	values := []any{e.Person.Name, strings.Join(phones, " "), strings.Join(emails, " "), e.Type, e.Message, r.WrittenAt, e.Metadata}
	if e.Source != source {
		values = append(values, e.Source)
	}
	id.Content = digestOf(values...)
	id.Key = digestOf(source, "content", id.Content)
	if r.ID != "" {
		id.Key = digestOf(source, "id", r.ID)
	}
	return id
}

// HasLoaded tells whether the row on a line has been loaded.
func (j *Journal) HasLoaded(line int, id Identity) bool {
	entry := j.entries[id.Key]
	return (entry.State == Loaded && entry.Content == id.Content) || j.released[line].State == Loaded
}

// InFlight returns the entry of a row whose request had no answer, and its event if that was not today's.
func (j *Journal) InFlight(line int, id Identity) (entry Entry, sent []client.Event, found bool) {
	if row := j.released[line]; row.State == Sending {
		return row.Entry, row.events, true
	}
	entry = j.entries[id.Key]
	return entry, nil, entry.State == Sending
}
