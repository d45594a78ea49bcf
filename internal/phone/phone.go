// Package phone reads phone numbers as people write them.
package phone

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/nyaruka/phonenumbers"
)

// Country returns the upper-case form of a country code in which phones can be read.
func Country(code string) (string, error) {
	country := strings.ToUpper(strings.TrimSpace(code))
	if !phonenumbers.GetSupportedRegions()[country] {
		return "", fmt.Errorf("country %q is not a two-letter ISO 3166-1 code, such as CR", code)
	}
	return country, nil
}

// E164 reads a number in the country unless it names its own. It asks for a possible
// length and not an assigned range, because ranges open faster than metadata is updated.
func E164(text, country string) (string, error) {
	text = strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return ' '
		}
		if unicode.Is(unicode.Cf, r) { // direction marks, which come with numbers copied from a phone
			return -1
		}
		return r
	}, text)
	text = strings.TrimLeftFunc(text, func(r rune) bool { return !unicode.IsDigit(r) && r != '+' && r != '＋' })
	number, err := phonenumbers.Parse(text, country)
	if err != nil || phonenumbers.IsPossibleNumberWithReason(number) != phonenumbers.IS_POSSIBLE {
		return "", fmt.Errorf("must be a whole phone number of %s, or start with + and its country code", country)
	}
	// The library dials letters as a keypad would, and makes 8888 2272 of "8888 casa".
	beforeExtension := text
	if number.GetExtension() != "" {
		beforeExtension = strings.TrimRightFunc(text[:max(strings.LastIndex(text, number.GetExtension()), 0)], isNotDigit)
	}
	if strings.ContainsFunc(beforeExtension, unicode.IsLetter) {
		return "", errors.New("must be a phone number without words after it")
	}
	return phonenumbers.Format(number, phonenumbers.E164), nil
}

func isNotDigit(r rune) bool { return !unicode.IsDigit(r) }

// TimeZone names the country's time zone, or is empty unless its calling code has just one.
func TimeZone(country string) string {
	zones, err := phonenumbers.GetTimezonesForPrefix(fmt.Sprint(phonenumbers.GetCountryCodeForRegion(country)))
	if err != nil || len(zones) != 1 || zones[0] == phonenumbers.UNKNOWN_TIMEZONE {
		return ""
	}
	return zones[0]
}
