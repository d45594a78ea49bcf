package columns

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"
	"unicode"

	"letsrealty.io/api/internal/cli/importer/cell"
)

// A Column describes one column of a file, and the field that its cells go to.
type Column struct {
	guess
	Index  int
	Header string
	// Name is the header made unique, and the column's name in metadata.
	Name string
	// Chosen is true if --map names the column.
	Chosen bool
	companions
	// Zone is the time zone that a date column's header names, or nil.
	Zone *time.Location
	// Lookalike is, for a metadata column, the field that its cells look like.
	Lookalike Field
	// HeaderNamesPhones is true if the header has a word for a phone, whatever the cells and --map say.
	HeaderNamesPhones bool
	// CouldBeID marks a column that a user is likely to choose as the id with --map.
	CouldBeID bool
	// HasName marks a column of contacts whose lists or objects also give the name.
	HasName bool

	words  header
	sample Sample
	// note warns the user of a doubtful choice.
	note string
	// othersBecause says why the column's contacts are not the lead's.
	othersBecause string
}

// A Mapping says what each column of a file is.
type Mapping struct {
	Columns []Column // in the file's order
	ByField map[Field][]Column
	// Clean trims a cell, and undoes the escaping of a rejects file.
	Clean func(text string) string

	// Suffix is the position, from 1, of a column that can end a name with Jr. or III.
	Suffix int

	overrides []Override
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
	clean := cleanerOf(header)
	uses := map[string]int{}
	taken := map[string]bool{}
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
		taken[name] = true
		names = append(names, name)
	}
	return names
}

// NewMapping guesses each column from its header, checks the guess against its cells, and then weighs the columns
// against each other. It fails where it cannot tell whose a contact is.
func NewMapping(e Evidence) (Mapping, error) {
	m := Mapping{Clean: cleanerOf(e.Header), overrides: e.Overrides}
	for _, o := range e.Overrides {
		if !slices.ContainsFunc(e.Header, func(text string) bool { return o.matches(m.Clean(text)) }) {
			return m, fmt.Errorf("--map names the column %q, but the columns are %s", o.header, Listed(e.Header))
		}
	}
	for i, name := range metadataNames(e.Header) {
		c := Column{Index: i, Name: name, Header: m.Clean(e.Header[i]), sample: e.Samples[i]}
		c.words = headerOf(c.Header)
		c.HeaderNamesPhones = c.words.has(phoneWords)
		c.CouldBeID = c.looksLikeID()
		c.guess, c.Chosen = overrideFor(c.Header, e.Overrides)
		if !c.Chosen {
			c.guess = e.confirm(guessFrom(c.Header), c.sample)
			// A field that --map names takes only the columns that it names.
			if c.Field != Metadata && m.isFlagged(c.Field) {
				c.guess = guess{Field: Metadata, settled: c.Field == Date}
			}
			if IsRejectColumn(c.Header) {
				c.Field = Ignore
			}
		}
		m.Columns = append(m.Columns, c)
	}
	m.questionBareNumbers()
	if err := m.leaveOutOthers(); err != nil {
		return m, err
	}
	m.questionUnknownContacts()
	m.findNames()
	m.chooseDates()
	hasCreationDate := slices.ContainsFunc(m.Columns, func(c Column) bool {
		return c.Field == Date && c.Rank == rankCreated && len(c.sample) > 0
	})
	for c := range m.where(Metadata) {
		if !c.settled && c.Lookalike == "" {
			c.Lookalike = e.lookalike(c.sample)
		}
		if c.Lookalike == Date && hasCreationDate {
			c.Lookalike = ""
		}
	}
	m.index()
	return m, nil
}

// questionBareNumbers moves a column such as "Número" to metadata if the file has other phones. It may be the number
// of an order, a house or a document, which can have as many digits as a phone.
func (m *Mapping) questionBareNumbers() {
	hasOthers := slices.ContainsFunc(
		m.Columns,
		func(c Column) bool { return c.Field == Phone && !c.isLastResort && len(c.sample) > 0 },
	)
	for c := range m.where(Phone) {
		if c.isLastResort && hasOthers {
			c.guess = guess{Field: Metadata}
		}
	}
}

// Listed quotes the first cells of a row, for an error message.
func Listed(cells []string) string {
	const most = 40
	if len(cells) > most {
		return fmt.Sprintf("%.40q and %d more", cells[:most], len(cells)-most)
	}
	return fmt.Sprintf("%.40q", cells)
}

// index fills in what follows from the columns' fields.
func (m *Mapping) index() {
	m.ByField = map[Field][]Column{}
	for i := range m.Columns {
		c := &m.Columns[i]
		switch c.Field {
		case Phone, Date:
			c.companions = companionsOf(m.Columns, i)
			c.Zone = zoneNamedIn(c.Header)
		case Email:
			c.companions = companions{Label: labelBeside(m.Columns, i)}
		default:
			if c.isFree() && c.words.has(suffixWords) && c.words.hasOnly(suffixWords, nameWords) {
				m.Suffix = i + 1
			}
		}
		m.ByField[c.Field] = append(m.ByField[c.Field], *c)
	}
	for _, columns := range m.ByField {
		slices.SortStableFunc(columns, func(a, b Column) int { return a.Rank - b.Rank })
	}
}

// where yields pointers to the columns of the given fields, so that the caller can change them.
func (m Mapping) where(fields ...Field) iter.Seq[*Column] {
	return func(yield func(*Column) bool) {
		for i := range m.Columns {
			if slices.Contains(fields, m.Columns[i].Field) && !yield(&m.Columns[i]) {
				return
			}
		}
	}
}

// uses reports whether a column of the field has values.
func (m Mapping) uses(f Field) bool {
	return slices.ContainsFunc(m.Columns, func(c Column) bool { return c.Field == f && len(c.sample) > 0 })
}

func (m Mapping) isFlagged(f Field) bool {
	return slices.ContainsFunc(m.overrides, func(o Override) bool { return o.Field == f })
}

func (c *Column) leaveOut() { c.guess = guess{Field: Metadata, settled: true} }

// Warnings describes the doubtful choices of the mapping, each with the --map flag that settles it.
func (m Mapping) Warnings() (warnings []string) {
	for _, c := range m.Columns {
		if c.note != "" {
			warnings = append(warnings, c.note)
		}
		if c.Lookalike == "" {
			continue
		}
		warning := fmt.Sprintf("the column %q looks like %ss, but goes to metadata. ", c.Name, c.Lookalike)
		if c.othersBecause != "" {
			warning = fmt.Sprintf("the column %q goes to metadata, because it %s. ", c.Name, c.othersBecause)
		}
		if c.Header == "" {
			warnings = append(warnings, warning+"To use it, give it a header.")
			continue
		}
		warnings = append(warnings, warning+fmt.Sprintf("To use it, pass %s; to leave it, %s",
			m.FlagsToAdd(c, c.Lookalike), MapFlag(c, Metadata)))
	}
	return warnings
}

// Has reports whether any column goes to the field.
func (m Mapping) Has(f Field) bool { return len(m.ByField[f]) > 0 }

// A Value is a cell that is not empty, and its column.
type Value struct {
	*Column
	Text string
}

// Describe shows the cell's text and its column, for a message.
func (v Value) Describe() string { return fmt.Sprintf("%.40q in the column %.40q", v.Text, v.Name) }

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
