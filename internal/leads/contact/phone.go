package contact

//go:generate go run ./generate

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

var (
	extension = regexp.MustCompile(`(?i)[ ,;(]*(?:x|#|~|int|anexo|ext(?:ensi[oó]n)?)[ .:=-]*\d{1,7}[)#]?\s*$`)

	errWords = errors.New("must be one phone number, without words after it")
)

// Country returns the upper-case form of a country code in which phones can be read.
func Country(code string) (string, error) {
	country := strings.ToUpper(strings.TrimSpace(code))
	if len(country) != 2 || planOf(country) == nil {
		return "", fmt.Errorf("country %q is not a two-letter ISO 3166-1 code, such as CR", code)
	}
	return country, nil
}

// TimeZone names the country's time zone, or is empty unless its calling code has just one.
func TimeZone(country string) string {
	if p := planOf(country); p != nil {
		return p.zone
	}
	return ""
}

// E164 reads a number in the country unless it names its own, and drops a label before
// it and an extension after it. It asks for a possible length and not an assigned
// range, because ranges open faster than the plans are updated.
func E164(text, country string) (string, error) {
	var digits []byte
	plus := false
	for _, r := range strings.TrimRight(extension.ReplaceAllString(text, ""), ",; ") {
		switch {
		case r >= '0' && r <= '9':
			digits = append(digits, byte(r))
		case len(digits) == 0:
			plus = plus || r == '+'
		case unicode.IsLetter(r) || unicode.IsNumber(r) || strings.ContainsRune(",;+", r):
			return "", errWords
		}
	}
	if number, ok := resolve(string(digits), plus, planOf(country)); ok {
		return number, nil
	}
	return "", fmt.Errorf("must be a whole phone number of %s, or start with + and its country code", country)
}
func ParsePhone(text, country string) (Contact, error) {
	v, err := E164(text, country)
	return Contact{Kind: Phone, Value: v, Spellings: []string{v}}, err
}
