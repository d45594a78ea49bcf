package importer

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"unicode"

	"letsrealty.io/api/internal/cli/importer/sheet"
)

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

// lookalike returns the field that most of the cells look like, if any.
func (s sample) lookalike(country string) field {
	isPhone := phoneTest(country)
	switch {
	case s.atLeastOneIn(2, hasEmail):
		return fieldEmail
	case s.atLeastOneIn(2, isWrittenDate):
		return fieldDate
	case s.atLeastOneIn(2, func(text string) bool { return len(words(text)) <= 12 && isPhone(text) }):
		return fieldPhone
	}
	return ""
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
