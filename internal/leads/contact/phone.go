package contact

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/nyaruka/phonenumbers"
	"golang.org/x/text/unicode/norm"
)

var (
	extension = regexp.MustCompile(`(?i)[ ,;(]*(?:x|#|~|int|anexo|ramal|ext(?:ensi[oó]n)?)[ .:=-]*\d{1,7}[)#]?\s*$`)

	errWords = errors.New("must be one phone number, without words after it")
)

// A notANumberError reports digits that cannot be a phone number.
type notANumberError struct{ country string }

func (e notANumberError) Error() string {
	return fmt.Sprintf("must be a whole phone number of %s, or start with + and its country code", e.country)
}

// Country checks that phones can be read in the country of a two-letter code, and returns the code in upper case.
func Country(code string) (string, error) {
	country := strings.ToUpper(strings.TrimSpace(code))
	if !phonenumbers.GetSupportedRegions()[country] {
		return "", fmt.Errorf("country %q is not a two-letter ISO 3166-1 code, such as CR", code)
	}
	return country, nil
}

// CountryOfCallingCode returns the main country of a calling code such as "507", or "" if it has none.
func CountryOfCallingCode(digits string) string {
	code, err := strconv.Atoi(digits)
	if err != nil {
		return ""
	}
	country, _ := Country(phonenumbers.GetRegionCodeForCountryCode(code))
	return country
}

// ParsePhone is [ParsePhoneAsWritten], but digits that cannot be a number in the country are read as a foreign one
// that has lost its plus sign, as happens in WhatsApp and in spreadsheets.
func ParsePhone(text, country string) (Contact, error) {
	c, err := ParsePhoneAsWritten(text, country)
	if err == nil || c.Placeholder {
		return c, err
	}
	digits, _ := digitsOf(text)
	if strings.HasPrefix(digits, "+") || lacksOnlyItsAreaCode(digits, country) {
		return c, err
	}
	// Nothing but its being a known number says that it is foreign, so having the right form is not enough.
	foreign, _ := ParsePhoneAsWritten("+"+digits, country)
	if !IsAssigned(foreign.Value) {
		return c, err
	}
	foreign.Spellings = distinct(append(foreign.Spellings, c.Spellings...))
	return foreign, nil
}

func lacksOnlyItsAreaCode(digits, country string) bool {
	plan := planOf(phonenumbers.GetCountryCodeForRegion(country))
	lengths := slices.Concat(
		plan.GetFixedLine().GetPossibleLengthLocalOnly(),
		plan.GetMobile().GetPossibleLengthLocalOnly(),
	)
	return slices.Contains(lengths, int32(len(digits)))
}

// ParsePhoneAsWritten reads a number in the country unless it names its own. It drops a label before the number and
// an extension after it. Its Value is in E.164.
//
// A stored lead can have any digits of a possible length. For such digits that cannot be a number, the
// error comes with a Contact that has only Spellings, so that the leads that have them can still be found.
func ParsePhoneAsWritten(text, country string) (Contact, error) {
	digits, err := digitsOf(text)
	if err != nil {
		return Contact{}, err
	}
	number, err := phonenumbers.Parse(digits, country)
	if err != nil {
		return Contact{}, notANumberError{country}
	}
	written := line{code: int(number.GetCountryCode()), national: phonenumbers.GetNationalSignificantNumber(number)}
	c := Contact{Kind: Phone}
	if phonenumbers.IsPossibleNumberWithReason(number) == phonenumbers.IS_POSSIBLE {
		c.Spellings = []string{written.e164()}
	}
	current := written.current()
	isAbroad := country != "" && current.code != phonenumbers.GetCountryCodeForRegion(country)
	isUnknownAbroad := isAbroad && !phonenumbers.IsValidNumber(number)
	if !current.hasRightForm() || (isUnknownAbroad && current.isImpossibleAbroad(country)) {
		c.Placeholder = isOneDigitRepeated(written.national)
		return c, notANumberError{country}
	}
	c.Value = current.e164()
	c.Twin = current.twin()
	c.Identity = min(c.Value, cmp.Or(c.Twin, c.Value))
	c.Spellings = distinct(slices.Concat(c.Spellings, []string{c.Value, c.Twin}, current.formerSpellings()))
	return c, nil
}

// IsMobile reports whether a phone is in a range that its country reserves for mobiles.
func IsMobile(e164 string) bool {
	number, err := phonenumbers.Parse(e164, "")
	return err == nil && phonenumbers.GetNumberType(number) == phonenumbers.MOBILE
}

// A LineType says whether a phone is a landline or a mobile, and so how likely it is to belong to one person.
type LineType int

// The types, from the least personal to the most.
const (
	NotAPhone LineType = iota
	Landline
	// MobileOrLandline is any number of a plan that does not tell them apart, such as Mexico's.
	MobileOrLandline
	Mobile
)

// LineType returns the type that the country's numbering plan gives the contact.
func (c Contact) LineType() LineType {
	if c.Kind != Phone {
		return NotAPhone
	}
	number, err := phonenumbers.Parse(c.Value, "")
	if err != nil {
		return MobileOrLandline
	}
	switch kind := phonenumbers.GetNumberType(number); {
	case kind == phonenumbers.MOBILE:
		return Mobile
	case kind == phonenumbers.FIXED_LINE_OR_MOBILE || kind == phonenumbers.UNKNOWN || c.Twin != "":
		return MobileOrLandline
	}
	return Landline
}

// digitsOf returns the digits of one number, after a plus sign if it has one. The library would read letters
// as the digits of a keypad, which would turn "8888 casa" into a number.
func digitsOf(text string) (string, error) {
	if strings.Trim(text, "0123456789") == "" {
		return text, nil
	}
	text = strings.TrimSpace(norm.NFKC.String(withoutInvisible(text)))
	if match := whatsAppID.FindStringSubmatch(text); match != nil {
		return "+" + match[1], nil
	}
	var digits []rune
	plus := ""
	for _, r := range strings.TrimRight(extension.ReplaceAllString(text, ""), ",; ") {
		switch {
		case unicode.IsDigit(r):
			digits = append(digits, r)
		case len(digits) == 0:
			if r == '+' {
				plus = "+"
			}
		case unicode.IsLetter(r) || unicode.IsNumber(r) || strings.ContainsRune(",;+", r):
			return "", errWords
		}
	}
	return plus + string(digits), nil
}

// hasRightForm accepts the numbers that the library knows, and those that could be in a range opened since its
// release: they have the length of a landline or a mobile, and do not start like a dialling prefix.
func (l line) hasRightForm() bool {
	plan := planOf(l.code)
	hasLength := func(kind *phonenumbers.PhoneNumberDesc) bool {
		lengths := kind.GetPossibleLength()
		if len(lengths) == 0 {
			lengths = plan.GetGeneralDesc().GetPossibleLength()
		}
		return slices.Contains(lengths, int32(len(l.national)))
	}
	if !isOneDigitRepeated(l.national) && (hasLength(plan.GetFixedLine()) || hasLength(plan.GetMobile())) &&
		(l.national[0] >= '2' || phonenumbers.MatchNationalNumber(l.national, plan.GetGeneralDesc(), false)) {
		return true
	}
	number, err := phonenumbers.Parse(l.e164(), "")
	return err == nil && phonenumbers.GetNationalSignificantNumber(number) == l.national &&
		phonenumbers.IsValidNumber(number)
}

// isImpossibleAbroad recognises a local number with a stray plus sign, whose first digits pass for a calling code.
// Some countries allow numbers of many lengths, so the right form proves little there. A foreign number outside the
// assigned ranges is therefore refused if its digits are a number at home, or if it is shorter than both a typical
// landline and a typical mobile of its country.
func (l line) isImpossibleAbroad(home string) bool {
	if IsAssigned(l.e164()) { // in its current spelling
		return false
	}
	atHome, err := phonenumbers.Parse(strings.TrimPrefix(l.e164(), "+"), home)
	if err == nil && phonenumbers.IsValidNumber(atHome) {
		return true
	}
	plan := planOf(l.code)
	typicalLength := min(len(plan.GetFixedLine().GetExampleNumber()), len(plan.GetMobile().GetExampleNumber()))
	return len(l.national) < typicalLength
}

// plansByCode has the numbering plan of each calling code's main country.
var plansByCode = sync.OnceValue(func() map[int]*phonenumbers.PhoneMetadata {
	all, _ := phonenumbers.MetadataCollection() // the library has already loaded it, or would have panicked
	plans := map[int]*phonenumbers.PhoneMetadata{}
	for _, plan := range all.GetMetadata() {
		code := int(plan.GetCountryCode())
		if plan.GetId() == phonenumbers.GetRegionCodeForCountryCode(code) {
			plans[code] = plan
		}
	}
	return plans
})

func planOf(callingCode int) *phonenumbers.PhoneMetadata { return plansByCode()[callingCode] }

func isOneDigitRepeated(digits string) bool {
	return digits == "" || strings.Trim(digits, digits[:1]) == ""
}

// IsAssigned reports whether a phone is in a range that its country's numbering plan lists. [ParsePhone] also accepts
// numbers that only have the right form.
func IsAssigned(e164 string) bool {
	number, err := phonenumbers.Parse(e164, "")
	return err == nil && phonenumbers.IsValidNumber(number)
}
