package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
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
		overrides = append(overrides, override{header: flag[:at], field: to})
	}
	return overrides, nil
}

func (o override) matches(header string) bool {
	return strings.TrimSpace(o.header) == header || (fold(header) != "" && fold(o.header) == fold(header))
}

// overrideFor returns what --map says of a column. Its rank is the position of the flag.
func overrideFor(header string, overrides []override) (g guess, found bool) {
	i := slices.IndexFunc(overrides, func(o override) bool { return o.matches(header) })
	if i < 0 {
		return guess{}, false
	}
	return guess{field: overrides[i].field, rank: i, settled: true, mobile: headerOf(header).has(mobileWords)}, true
}

type column struct {
	guess
	index  int
	header string
	// name is the header made unique, and the column's name in metadata.
	name string
	// chosen tells that --map names the column.
	chosen bool
	companions
	// zone is the one that a date column's header names, if any.
	zone *time.Location
	// lookalike is, for a metadata column, the field that its cells look like.
	lookalike field
}

// A mapping says what each column of a file is.
type mapping struct {
	columns []column // in the file's order
	byField map[field][]column
	// clean trims a cell, and undoes the escaping of a rejects file.
	clean func(cell string) string
}

func cleanerOf(header []string) func(string) string {
	isRejects := slices.Contains(header, rejectReasonHeader)
	return func(cell string) string {
		if isRejects {
			cell = unescapeCell(cell)
		}
		return strings.TrimFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' || r == 0 })
	}
}

// metadataNames gives each column a name of its own. Journals depend on these names.
func metadataNames(header []string) []string {
	clean, uses, taken := cleanerOf(header), map[string]int{}, map[string]bool{}
	var names []string
	position := 0 // in the original file, so that a corrected row gets the same metadata
	for _, text := range header {
		if !isRejectColumn(text) {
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

// newMapping guesses each column from its header, and checks the guess against a sample of its cells.
func newMapping(header []string, samples []sample, overrides []override, country string) (mapping, error) {
	m := mapping{clean: cleanerOf(header), byField: map[field][]column{}}
	for _, o := range overrides {
		if !slices.ContainsFunc(header, func(text string) bool { return o.matches(m.clean(text)) }) {
			return m, fmt.Errorf("--map names the column %q, but the columns are %q", o.header, header)
		}
	}
	for i, name := range metadataNames(header) {
		c := column{index: i, name: name, header: m.clean(header[i])}
		if c.guess, c.chosen = overrideFor(c.header, overrides); !c.chosen {
			c.guess = samples[i].confirm(guessFrom(c.header), country)
			// A field that --map names takes only the columns that it names.
			if c.field != fieldMetadata && slices.ContainsFunc(overrides, func(o override) bool { return o.field == c.field }) {
				c.guess = guess{field: fieldMetadata, settled: c.field == fieldDate}
			}
			if isRejectColumn(c.header) {
				c.field = fieldIgnore
			}
		}
		m.columns = append(m.columns, c)
	}
	findNamesBySubject(m.columns)
	for i := range m.columns {
		c := &m.columns[i]
		if c.field == fieldPhone || c.field == fieldDate {
			c.companions, c.zone = companionsOf(m.columns, samples, i), zoneNamedIn(c.header)
		}
		if c.field == fieldMetadata && !c.settled {
			c.lookalike = samples[i].lookalike(country)
		}
		m.byField[c.field] = append(m.byField[c.field], *c)
	}
	for _, columns := range m.byField {
		slices.SortStableFunc(columns, func(a, b column) int { return a.rank - b.rank })
	}
	return m, nil
}

// findNamesBySubject finds the name in a file that has its own word for the person, as "Invitee Name" beside
// "Invitee Email". The headers of the phones and emails tell which word that is.
func findNamesBySubject(columns []column) {
	if slices.ContainsFunc(columns, func(c column) bool { return c.field == fieldName }) {
		return
	}
	for _, reached := range columns {
		if reached.field != fieldPhone && reached.field != fieldEmail {
			continue
		}
		subject, found := headerOf(reached.header), false
		for i, c := range columns {
			rest := slices.DeleteFunc(headerOf(c.header), func(word string) bool { return slices.Contains(subject, word) })
			g := rest.name()
			if c.isFree() && !c.settled && g.field != fieldMetadata && !g.unsure {
				columns[i].guess, found = g, true
			}
		}
		if found {
			return
		}
	}
}

func (m mapping) has(f field) bool { return len(m.byField[f]) > 0 }

// A cell is a value that is not empty, and its column.
type cell struct {
	*column
	text string
}

// cells returns a row's values for a field, the best column first. "N/A" and the like count as empty, except in
// text, where they can be meant.
func (m mapping) cells(row []string, f field) []cell {
	isText := f == fieldName || f == fieldLastName || f == fieldMessage || f == fieldMetadata
	var found []cell
	for i := range m.byField[f] {
		c := &m.byField[f][i]
		if c.index >= len(row) {
			continue
		}
		if text := m.clean(row[c.index]); text != "" && (isText || !isPlaceholder(text)) {
			found = append(found, cell{column: c, text: text})
		}
	}
	return found
}

// flagsToAdd returns the flags that add a column to a field, and keep the columns that the field has already.
func (m mapping) flagsToAdd(c column, f field) string {
	var flags []string
	for _, mapped := range m.byField[f] {
		if !mapped.chosen && f != fieldDate {
			flags = append(flags, mapFlag(mapped, f))
		}
	}
	return strings.Join(append(flags, mapFlag(c, f)), " ")
}

// mapFlag quotes for a shell, since people paste the flag, and a header can hold anything.
func mapFlag(c column, f field) string {
	value := strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, c.header) + "=" + string(f)
	if strings.ContainsAny(value, "\"$`\\!") {
		return "--map '" + strings.ReplaceAll(value, "'", `'\''`) + "'"
	}
	return `--map "` + value + `"`
}
