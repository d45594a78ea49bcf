package released

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"letsrealty.io/api/internal/cli/importer/sheet"
)

// An override is one --map.
type override struct {
	header string
	field  field
}

// parseOverrides leaves out what the releases did not accept.
func parseOverrides(flags []string) (overrides []override) {
	for _, flag := range flags {
		at := strings.LastIndex(flag, "=")
		if to := field(strings.ToLower(strings.TrimSpace(flag[at+1:]))); at > 0 && slices.Contains(fields, to) {
			overrides = append(overrides, override{header: flag[:at], field: to})
		}
	}
	return overrides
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
func newMapping(header []string, samples []sample, overrides []override, country string) mapping {
	m := mapping{clean: cleanerOf(header), byField: map[field][]column{}}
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
		m.byField[c.field] = append(m.byField[c.field], *c)
	}
	for _, columns := range m.byField {
		slices.SortStableFunc(columns, func(a, b column) int { return a.rank - b.rank })
	}
	return m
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

const (
	sampleSize = 200
	// Longer cells are prose, and their start is enough to show it.
	maxSampledLength = 200
)

// A sample is the first cells of a column that are not empty, wherever in the file they are.
type sample []string

func sampleColumns(ctx context.Context, table *sheet.Table) ([]sample, error) {
	samples, clean := make([]sample, len(table.Header.Cells)), cleanerOf(table.Header.Cells)
	full := 0
	for row, err := range table.Rows() {
		if err = cmp.Or(err, ctx.Err()); err != nil || full == len(samples) {
			return samples, err
		}
		for i, text := range row.Cells[:min(len(row.Cells), len(samples))] {
			if text = clean(text); row.Fault != "" || len(samples[i]) == sampleSize || text == "" || isPlaceholder(text) {
				continue
			}
			samples[i] = append(samples[i], strings.Clone(text[:min(len(text), maxSampledLength)]))
			if len(samples[i]) == sampleSize {
				full++
			}
		}
	}
	return samples, nil
}

// atLeastOneIn tells whether one in every n cells passes the test.
func (s sample) atLeastOneIn(n int, test func(string) bool) bool {
	passed := 0
	for _, text := range s {
		if test(text) {
			passed++
		}
	}
	return passed > 0 && passed*n >= len(s)
}

// confirm returns the guess if the cells bear it out, and otherwise makes the column metadata.
func (s sample) confirm(g guess, country string) guess {
	holds := true
	switch g.field {
	case fieldPhone:
		holds = s.atLeastOneIn(3, phoneTest(country)) || (!g.unsure && !s.atLeastOneIn(2, hasEmail))
	case fieldEmail:
		holds = s.atLeastOneIn(3, hasEmail) || (!g.unsure && !s.atLeastOneIn(2, phoneTest(country)))
	case fieldDate:
		holds = !g.unsure || (s.atLeastOneIn(2, isDate) && (g.rank <= rankBareDate || s.atLeastOneIn(2, isWrittenDate)))
	case fieldType:
		holds = len(s) == 0 || s.atLeastOneIn(2, func(text string) bool {
			_, err := parseType(text)
			return err == nil
		})
	case fieldName, fieldLastName:
		holds = (!g.unsure && g.rank != rankLeadTitle) || s.atLeastOneIn(2, couldBeName)
	default:
	}
	if !holds {
		return guess{field: fieldMetadata}
	}
	return g
}

func phoneTest(country string) func(string) bool {
	return func(text string) bool {
		return scientific.MatchString(text) || (!isWrittenDate(text) && len(phonesIn(text, country).found) > 0)
	}
}

func hasEmail(text string) bool { return len(emailsIn(text).found) > 0 }

func isDate(text string) bool {
	_, _, err := parseMoment(text, unknownOrder)
	return err == nil || errors.Is(err, errAmbiguous)
}

// isWrittenDate leaves out serials and Unix times, which look like any other number.
func isWrittenDate(text string) bool { return strings.ContainsAny(text, "/- ") && isDate(text) }

var yesOrNo = newWordSet("yes no si sim nao true false verdadero falso y n x")

func couldBeName(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return unicode.IsDigit(r) || r == '@' }) && !yesOrNo[fold(text)]
}
