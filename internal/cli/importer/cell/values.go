package cell

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	// The ways in which a spreadsheet writes a phone or an id that it took for a number.
	zeroDecimals = regexp.MustCompile(`^(\d+)[.,]0$|^(\d{7,})[.,]00$`)
	thousands    = regexp.MustCompile(`^\d{1,3}(,\d{3}){2,}$`)
	scientific   = regexp.MustCompile(`^(\d)(?:[.,](\d+))?[eE]\+(\d+)$`)
)

// placeholders are what exports write for "no value". None has more than four bytes.
var placeholders = []string{"-", "--", "—", "n/a", "#n/a", "na", "n/d", "null", "none", "nan", `\n`, "[]", "{}"}

// IsPlaceholder reports whether a text stands for no value.
func IsPlaceholder(value string) bool {
	return len(value) <= len("null") &&
		slices.ContainsFunc(placeholders, func(p string) bool { return strings.EqualFold(p, value) })
}

var (
	emailValue = regexp.MustCompile(`[^\s@]@[^\s@]+\.\pL`)
	phoneValue = regexp.MustCompile(`^(?:\pL{1,8}[.:]+ ?)?[='"+(\s]*(?:\d[ ().-]*){8,}(?:$|[/,;:"]|\pL)`)
)

// IsContact tells, without knowing the country, whether a cell holds a phone or an email.
func IsContact(text string) bool {
	return emailValue.MatchString(text) || (phoneValue.MatchString(text) && !IsWrittenDate(text))
}

var (
	numberInText = regexp.MustCompile(`(?:^|[^\w\[#.-])\d(?:[ ().-]{0,2}\d){7,}`)
	exampleWord  = regexp.MustCompile(`(?i)\b(?:ej|ejm|ejemplo|ex|exemplo|example|e\.?g|formato?|como|like)\b`)
)

// MentionsPhone reports whether a text has a phone number among its words, as "WhatsApp 5511988880102" does. A number
// that is given as an example, as in "Teléfono (ej. 8888 8888)", does not count.
func MentionsPhone(text string) bool {
	return numberInText.MatchString(withoutDates(text)) && !exampleWord.MatchString(text)
}

// RestoreDigits undoes what a spreadsheet does to a phone or an id that it takes for a number, as in 88880001.0. It
// returns an error if digits have been lost, as in 5.06889E+10.
func RestoreDigits(text string) (string, error) {
	// Most texts lack the start or the punctuation that all of these forms have.
	if !strings.ContainsAny(text, ".,+='") || !strings.ContainsAny(text[:1], "0123456789='") {
		return text, nil
	}
	if inner, ok := strings.CutPrefix(text, `="`); ok {
		text = strings.TrimSuffix(inner, `"`)
	}
	text = strings.TrimPrefix(text, "'")
	if parts := scientific.FindStringSubmatch(text); parts != nil {
		if exponent, _ := strconv.Atoi(parts[3]); exponent != len(parts[2]) {
			return "", fmt.Errorf(
				"%.30s has lost digits in a spreadsheet: import the .xlsx, or format the column as text and export again",
				text,
			)
		}
		return parts[1] + parts[2], nil
	}
	if thousands.MatchString(text) {
		return strings.ReplaceAll(text, ",", ""), nil
	}
	return zeroDecimals.ReplaceAllString(text, "$1$2"), nil
}

// IsRounded reports whether a text is a number as a spreadsheet writes one that is too long for its column.
func IsRounded(text string) bool { return scientific.MatchString(text) }
