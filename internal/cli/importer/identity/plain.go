package identity

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"letsrealty.io/api/internal/cli/importer/cell"
)

// Plain normalises a text for comparison: single spaces, no control characters, and Unicode form NFC.
func Plain(text string) string {
	if isPlain(text) {
		return text
	}
	return strings.Join(strings.Fields(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && !unicode.IsSpace(r) {
			return -1
		}
		return r
	}, norm.NFC.String(text))), " ")
}

// isPlain quickly recognises most cells: Latin letters, digits and punctuation, with single spaces between words.
func isPlain(text string) bool {
	const noBreakSpace, firstCombiningMark = '\u00a0', '\u0300'
	previous := ' '
	for _, r := range text {
		if r < ' ' || (r > '~' && r <= noBreakSpace) || r >= firstCombiningMark || (r == ' ' && previous == ' ') {
			return false
		}
		previous = r
	}
	return previous != ' '
}

var (
	numericDate = regexp.MustCompile(`^(\d{1,4})[/.-](\d\d?)[/.-](\d{1,4})( |$)`)
	hasYear     = regexp.MustCompile(`^(?:(?:19|20)\d\d\D|\d\d?\D\d\d?\D(?:19|20)\d\d)`)
	wholeNumber = regexp.MustCompile(`^'?\+?(\d+)(?:\.0)?$`)
	longNumber  = regexp.MustCompile(`^'?\+?((?:[ ()-]*\d){7,})(?:\.0)?$`)
)

// MayBeNumeric is a quick test of whether a text can be a number or a numeric date.
func MayBeNumeric(text string) bool {
	return text != "" && len(text) <= 40 && strings.ContainsAny(text[:1], "0123456789'+(")
}

// PlainValue is like [Plain], and also undoes what a spreadsheet does to whole numbers and dates. It keeps a number's
// separators, which can tell two plots or accounts apart.
func PlainValue(text string) string {
	text = Plain(text)
	if !MayBeNumeric(text) || cell.IsDigits(text) {
		return text
	}
	if parts := wholeNumber.FindStringSubmatch(text); parts != nil {
		return parts[1]
	}
	if hasYear.MatchString(text) {
		text, _ = PlainDate(text)
	}
	return text
}

// PlainDate rewrites a numeric date as year, month and day, if the order of its three numbers is certain.
func PlainDate(text string) (plain string, isDate bool) {
	parts := numericDate.FindStringSubmatch(text)
	if parts == nil {
		return text, false
	}
	first, _ := strconv.Atoi(parts[1])
	second, _ := strconv.Atoi(parts[2])
	third, _ := strconv.Atoi(parts[3])
	switch rest := text[len(parts[0]):]; {
	case first > 31:
		return fmt.Sprint(first, second, third, " ", rest), true
	case first > 12 || first == second:
		return fmt.Sprint(third, second, first, " ", rest), true
	case second > 12:
		return fmt.Sprint(third, first, second, " ", rest), true
	}
	return text, true
}

// DigitsOf returns the digits of a long number, however they are grouped.
func DigitsOf(text string) (digits string, isNumber bool) {
	if !MayBeNumeric(text) {
		return text, false
	}
	if cell.IsDigits(text) {
		return text, len(text) >= 7
	}
	parts := longNumber.FindStringSubmatch(text)
	if parts == nil {
		return text, false
	}
	return strings.Join(strings.FieldsFunc(parts[1], func(r rune) bool { return r < '0' }), ""), true
}
