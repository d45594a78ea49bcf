package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// An override is one --map.
type override struct {
	header string
	field  field
}

func parseOverrides(flags []string) ([]override, error) {
	var overrides []override
	for _, flag := range flags {
		at := strings.LastIndex(flag, "=")
		to := field(strings.ToLower(strings.TrimSpace(flag[at+1:])))
		if at < 1 || !slices.Contains(fields, to) {
			return nil, fmt.Errorf("--map %q must be COLUMN=FIELD, with a field out of %v", flag, fields)
		}
		overrides = append(overrides, override{flag[:at], to})
	}
	return overrides, nil
}

func (o override) matches(header string) bool {
	return strings.TrimSpace(o.header) == header || (fold(header) != "" && fold(o.header) == fold(header))
}

type column struct {
	index int
	// name is the header, made unique: the column's name in metadata.
	name  string
	field field
	// rank orders the columns of one field; the lowest that has a value wins.
	rank int
	// appended columns add to their field's value instead.
	appended bool
}

// A mapping says what each column of a file is.
type mapping struct {
	columns []column // in the file's order
	byRank  []column
	// isRejects marks a file that this command wrote, whose cells are escaped.
	isRejects bool
}

func newMapping(header []string, overrides []override) mapping {
	m := mapping{isRejects: slices.Contains(header, rejectReasonHeader)}
	taken := map[string]bool{}
	position := 0 // in the original file, so that a corrected row gets the same metadata
	for i, text := range header {
		if !isRejectColumn(text) {
			position++
		}
		c := classify(m.clean(text), overrides)
		c.index = i
		base := cmp.Or(c.name, fmt.Sprint("column ", position))
		c.name = base
		for n := 2; taken[c.name]; n++ {
			c.name = fmt.Sprintf("%s (%d)", base, n)
		}
		taken[c.name] = true
		m.columns = append(m.columns, c)
	}
	m.byRank = slices.SortedStableFunc(slices.Values(m.columns), func(a, b column) int { return a.rank - b.rank })
	return m
}

func classify(header string, overrides []override) column {
	c := column{name: strings.TrimPrefix(header, "metadata."), field: fieldMetadata}
	if i := slices.IndexFunc(overrides, func(o override) bool { return o.matches(header) }); i >= 0 {
		c.field, c.rank = overrides[i].field, i
		c.appended = slices.Contains([]field{fieldID, fieldName, fieldLastName, fieldMessage}, c.field)
		return c
	}
	if isRejectColumn(header) {
		c.field = fieldIgnore
		return c
	}
	folded := fold(strings.TrimPrefix(header, "person."))
	known := column{name: c.name, field: fieldMetadata}
	for f, headers := range knownHeaders {
		if rank := slices.Index(headers, folded); rank >= 0 {
			known.field, known.rank = f, rank
		}
	}
	if slices.Contains(secondSurnames, folded) {
		known.field, known.rank, known.appended = fieldLastName, len(knownHeaders[fieldLastName]), true
	}
	// A field that --map names takes only the columns that it names.
	if slices.ContainsFunc(overrides, func(o override) bool { return o.field == known.field }) {
		return c
	}
	return known
}

// clean gives a cell's text as its author meant it.
func (m mapping) clean(cell string) string {
	if m.isRejects {
		cell = unescapeCell(cell)
	}
	return strings.TrimFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' || r == 0 })
}

func (m mapping) has(f field) bool {
	return slices.ContainsFunc(m.columns, func(c column) bool { return c.field == f })
}

// score tells how much a row looks like the header. One that gives no way to reach a person is none.
func score(cells []string, overrides []override) int {
	m := newMapping(cells, overrides)
	if !m.has(fieldPhone) && !m.has(fieldEmail) {
		return 0
	}
	// A letterhead such as "Teléfono | 2222 2222" loses a tie.
	points := 0
	if slices.ContainsFunc(cells, contactLike.MatchString) {
		points--
	}
	for _, c := range m.columns {
		if c.field != fieldMetadata {
			points += 2
		}
	}
	return points
}

func (m mapping) check(header []string, overrides []override) error {
	for _, o := range overrides {
		if !slices.ContainsFunc(header, func(text string) bool { return o.matches(m.clean(text)) }) {
			return fmt.Errorf("--map names the column %q, but the columns are %q", o.header, header)
		}
	}
	return nil
}

// values sorts a row's cells into fields and metadata. A value that loses to
// another column of its field goes to metadata, so nothing is dropped.
func (m mapping) values(cells []string) (values map[field]string, metadata map[string]string) {
	values, metadata = map[field]string{}, map[string]string{}
	for _, c := range m.byRank {
		if c.index >= len(cells) || c.field == fieldIgnore {
			continue
		}
		value := m.clean(cells[c.index])
		switch {
		case value == "":
		case c.field == fieldMetadata || (values[c.field] != "" && !c.appended):
			metadata[c.name] = value
		case isPlaceholder(c.field, value):
		default:
			values[c.field] = strings.TrimSpace(values[c.field] + " " + value)
			if c.field == fieldID {
				metadata[c.name] = value
			}
		}
	}
	return values, metadata
}
