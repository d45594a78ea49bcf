package identity

import (
	"maps"
	"slices"
	"strings"
	"unique"

	"letsrealty.io/api/internal/cli/importer/cell"
	"letsrealty.io/api/internal/cli/importer/columns"
	"letsrealty.io/api/internal/cli/importer/convert"
	"letsrealty.io/api/internal/cli/importer/sheet"
)

// A Reading is what an earlier import made of a row, reduced to digests so that 100,000 of them fit in memory.
//
// The same row can give another event today, because the user passes another --map or because a later release reads
// a column better. [Row.Gave] tells such a row from one that has been edited.
type Reading struct {
	// kept has the names of the columns that went to metadata, one on each line, and keptValues their cells.
	kept       unique.Handle[string]
	keptValues Digest
	fields     fieldDigests
	contacts   []Digest
}

// fieldDigests has a digest of each of an event's name, message, date and type.
type fieldDigests [4]Digest

func fieldDigestsOf(e Event) fieldDigests {
	// An earlier release kept placeholders, such as the NULL of "Ana NULL".
	name := cell.MeantWords(Plain(e.Person.Name))
	message := Plain(e.Message)
	if cell.IsPlaceholder(message) {
		message = ""
	}
	return fieldDigests{DigestOf(name...), DigestOf(message), Digest(e.OccurredAt.UnixMilli()), DigestOf(string(e.Type))}
}

// ReadingOf returns the reading that gave an activity's event.
func ReadingOf(e Event) Reading {
	var names, values []string
	for _, name := range slices.Sorted(maps.Keys(e.Metadata)) {
		names = append(names, Plain(name))
		values = append(values, PlainValue(e.Metadata[name]))
	}
	reading := Reading{
		kept:       unique.Make(strings.Join(names, "\n")),
		keptValues: DigestOf(values...),
		fields:     fieldDigestsOf(e),
	}
	for _, c := range e.Contacts {
		reading.contacts = append(reading.contacts, DigestOf(c))
	}
	return reading
}

// A Row is a row of the file, ready to be compared with earlier readings.
type Row struct {
	converter *convert.Converter
	cells     []string
	record    convert.Record
	// rereadings saves work when many activities have kept the same columns.
	rereadings map[unique.Handle[string]]*rereading
}

// NewRow takes a row's cells, and the record that the converter makes of them.
func NewRow(converter *convert.Converter, cells []string, record convert.Record) Row {
	return Row{converter: converter, cells: cells, record: record, rereadings: map[unique.Handle[string]]*rereading{}}
}

// A rereading is a row as it reads when certain columns go to metadata.
type rereading struct {
	keptValues Digest
	// asToday and asKept are the row's fields with and without those columns. A column can be used and also be kept, as
	// "Ana <ana@example.com>" is, so an activity may have either.
	asToday, asKept fieldDigests
	// contacts are those of the other columns.
	contacts []Digest
}

// Gave reports whether this row, as it stands, gave the reading. It reads the row again as that import did, with the
// same columns in metadata, and then compares every cell.
func (r Row) Gave(earlier Reading) bool {
	again, isKnown := r.rereadings[earlier.kept]
	if !isKnown {
		again = r.reread(earlier.kept.Value())
		r.rereadings[earlier.kept] = again
	}
	if again == nil || again.keptValues != earlier.keptValues {
		return false
	}
	for i, field := range earlier.fields {
		if field != again.asToday[i] && field != again.asKept[i] {
			return false
		}
	}
	isNew := func(contact Digest) bool { return !slices.Contains(earlier.contacts, contact) }
	// What is a bad cell today can have passed for a contact then.
	mostContacts := len(r.record.Contacts) + len(r.record.BadCells)
	return !slices.ContainsFunc(again.contacts, isNew) && len(earlier.contacts) <= mostContacts
}

// reread returns nil if no import of this row can have kept exactly the named columns.
func (r Row) reread(names string) *rereading {
	m := r.converter.Mapping
	isKept := make([]bool, len(m.Columns))
	rest := slices.Clone(r.cells)
	var values []string
	for name := range strings.Lines(names) {
		name = strings.TrimSuffix(name, "\n")
		i := slices.IndexFunc(m.Columns, func(c columns.Column) bool { return c.Name == name || Plain(c.Name) == name })
		if i < 0 || i >= len(r.cells) {
			return nil
		}
		isKept[i] = true
		rest[i] = ""
		values = append(values, PlainValue(m.Clean(r.cells[i])))
	}
	for _, value := range append(m.Values(r.cells, columns.ID), m.Values(r.cells, columns.Metadata)...) {
		if !isKept[value.Index] {
			return nil
		}
	}
	asKept := r.converter.Convert(sheet.Row{Cells: rest})
	if asKept.Refusal != "" && len(asKept.Contacts) > 0 {
		return nil
	}
	again := &rereading{
		keptValues: DigestOf(values...),
		asToday:    fieldDigestsOf(OfRecord(r.record)),
		asKept:     fieldDigestsOf(OfRecord(asKept)),
	}
	for _, c := range r.record.Contacts {
		if !isKept[c.Column.Index] {
			again.contacts = append(again.contacts, DigestOf(c.Value))
		}
	}
	return again
}
