package columns

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"letsrealty.io/api/internal/cli/importer/cell"
)

// A Column is what one column of a file is taken for.
type Column struct {
	guess
	Index  int
	Header string
	// Name is the header made unique, and the column's name in metadata.
	Name string
	// Chosen tells that --map names the column.
	Chosen bool
	companions
	// Zone is the one that a date column's header names, if any.
	Zone *time.Location
	// Lookalike is, for a metadata column, the field that its cells look like.
	Lookalike Field
}

// A Mapping says what each column of a file is.
type Mapping struct {
	Columns []Column // in the file's order
	ByField map[Field][]Column
	// Clean trims a cell, and undoes the escaping of a rejects file.
	Clean func(text string) string
}

func cleanerOf(header []string) func(string) string {
	isRejects := slices.Contains(header, RejectReasonHeader)
	return func(text string) string {
		if isRejects {
			text = cell.Unescape(text)
		}
		return strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' || r == 0 })
	}
}

// metadataNames gives each column a name of its own.
func metadataNames(header []string) []string {
	clean, uses, taken := cleanerOf(header), map[string]int{}, map[string]bool{}
	var names []string
	position := 0 // in the original file, so that a corrected row gets the same metadata
	for _, text := range header {
		if !IsRejectColumn(text) {
			position++
		}
		base := cmp.Or(strings.TrimPrefix(clean(text), "metadata."), fmt.Sprint("column ", position))
		name := base
		for taken[name] {
			uses[base]++
			name = fmt.Sprintf("%s (%d)", base, uses[base]+1)
		}
		taken[name], names = true, append(names, name)
	}
	return names
}

// NewMapping guesses each column from its header, and checks the guess against a sample of its cells.
func NewMapping(header []string, samples []Sample, overrides []Override, country string) (Mapping, error) {
	m := Mapping{Clean: cleanerOf(header), ByField: map[Field][]Column{}}
	for _, o := range overrides {
		if !slices.ContainsFunc(header, func(text string) bool { return o.matches(m.Clean(text)) }) {
			return m, fmt.Errorf("--map names the column %q, but the columns are %q", o.header, header)
		}
	}
	for i, name := range metadataNames(header) {
		c := Column{Index: i, Name: name, Header: m.Clean(header[i])}
		if c.guess, c.Chosen = overrideFor(c.Header, overrides); !c.Chosen {
			c.guess = samples[i].confirm(guessFrom(c.Header), country)
			// A field that --map names takes only the columns that it names.
			if c.Field != Metadata && slices.ContainsFunc(overrides, func(o Override) bool { return o.Field == c.Field }) {
				c.guess = guess{Field: Metadata, settled: c.Field == Date}
			}
			if IsRejectColumn(c.Header) {
				c.Field = Ignore
			}
		}
		m.Columns = append(m.Columns, c)
	}
	findNamesBySubject(m.Columns)
	for i := range m.Columns {
		c := &m.Columns[i]
		if c.Field == Phone || c.Field == Date {
			c.companions, c.Zone = companionsOf(m.Columns, samples, i), zoneNamedIn(c.Header)
		}
		if c.Field == Metadata && !c.settled {
			c.Lookalike = samples[i].lookalike(country)
		}
		m.ByField[c.Field] = append(m.ByField[c.Field], *c)
	}
	for _, columns := range m.ByField {
		slices.SortStableFunc(columns, func(a, b Column) int { return a.Rank - b.Rank })
	}
	return m, nil
}

// findNamesBySubject finds the name in a file that has its own word for the person, as "Invitee Name" beside
// "Invitee Email". The headers of the phones and emails tell which word that is.
func findNamesBySubject(columns []Column) {
	if slices.ContainsFunc(columns, func(c Column) bool { return c.Field == Name }) {
		return
	}
	for _, reached := range columns {
		if reached.Field != Phone && reached.Field != Email {
			continue
		}
		subject, found := headerOf(reached.Header), false
		for i, c := range columns {
			rest := slices.DeleteFunc(headerOf(c.Header), func(word string) bool { return slices.Contains(subject, word) })
			g := rest.name()
			if c.isFree() && !c.settled && g.Field != Metadata && !g.unsure {
				columns[i].guess, found = g, true
			}
		}
		if found {
			return
		}
	}
}

// Has tells whether any column is of the field.
func (m Mapping) Has(f Field) bool { return len(m.ByField[f]) > 0 }

// A Value is a cell that is not empty, and its column.
type Value struct {
	*Column
	Text string
}

// Values returns a row's values for a field, the best column first. "N/A" and the like count as empty, except in
// text, where they can be meant.
func (m Mapping) Values(row []string, f Field) []Value {
	isText := f == Name || f == LastName || f == Message || f == Metadata
	var found []Value
	for i := range m.ByField[f] {
		c := &m.ByField[f][i]
		if c.Index >= len(row) {
			continue
		}
		if text := m.Clean(row[c.Index]); text != "" && (isText || !cell.IsPlaceholder(text)) {
			found = append(found, Value{Column: c, Text: text})
		}
	}
	return found
}
