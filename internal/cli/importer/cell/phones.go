package cell

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"letsrealty.io/api/internal/leads/contact"
)

var (
	digitRun       = regexp.MustCompile(`\(?\+?[ \x{a0}]?\(?\p{Nd}(?:[\p{Nd}\p{Zs}\p{Pd}\p{Cf}().]*\p{Nd})?`)
	phoneExtension = regexp.MustCompile(
		`(?i)(\d\)?)[ ,;(]*(?:x|#|~|int|interno|anexo|ramal|ext(?:ensi[oó]n)?)[ .:=-]*\d{1,6}\b`,
	)
	phoneWrapper   = regexp.MustCompile(`(?i)^(?:p|tel):`)
	onlySeparators = regexp.MustCompile(`^[\s\p{Cf}/,;:|()-]*$`)
	// spacedRun finds where two numbers that only spaces or a dash keep apart could meet.
	spacedRun = regexp.MustCompile(`\S+`)

	// writtenDate matches a date such as 2024-03-15 or 15.03.2024 anywhere in a text. Spaces also group a phone's
	// digits, so a date such as 15 03 2024 counts only if it is the whole text.
	writtenDate = regexp.MustCompile(`\b` + dateSeparatedBy(`[\p{Pd}./]`) + `|^` + dateSeparatedBy(`[\p{Pd}./ ]+`) + `$`)
	webLink     = regexp.MustCompile(`(?i)(?:https?://|www\.)\S+`)
	// linkToPhone is the start of a link that opens a chat with a phone.
	linkToPhone = regexp.MustCompile(`(?i)wa\.me/\+?\d|[?&]phone=|t\.me/\+\d`)
	// Text that ends in startOfNumber, or starts with restOfNumber, belongs to the same phone as the digits next to it.
	startOfNumber = regexp.MustCompile(`(?:\+|\d[-.]|(?:^|[(+])\d{1,3}\)? ?)$`)
	restOfNumber  = regexp.MustCompile(`^[-.]\d`)

	errDate    = errors.New("has a date where a phone number should be")
	errNoPhone = errors.New("must be a whole phone number")
	errTooLong = fmt.Errorf("must have at most %d bytes of phones and emails", MaxContactsBytes)
)

// dateSeparatedBy returns the pattern of a numeric date, and of the time that may follow it.
func dateSeparatedBy(separator string) string {
	const pattern = `(?:(?:19|20)\d\d_\d\d?_\d\d?|\d\d?_\d\d?_(?:19|20)\d\d)` +
		`(?:[T ]\d\d?:\d\d[\d:.]*(?:Z|[+-]\d\d:?\d\d)?|\b)`
	return strings.ReplaceAll(pattern, "_", separator)
}

// A phoneParser reads the text of one phone.
type phoneParser func(text string) (Contact, error)

// phones reads the phones of a text. A date or a link is a fault, although its digits may have a phone's length.
func (r ContactReader) phones(text string) Contacts {
	// The parser would drop an email before a number, as if it were a label.
	if strings.Contains(text, "@") && !whatsAppID(text) {
		return Contacts{Fault: errNoPhone}
	}
	text, err := RestoreDigits(phoneWrapper.ReplaceAllString(text, ""))
	if err != nil {
		return Contacts{Fault: err}
	}
	unlinked := withoutLinks(text)
	undated := withoutDates(unlinked)
	in := r.phonesAtHomeOrAbroad(undated)
	if undated != unlinked {
		in.Fault = errDate
	} else if unlinked != text {
		in.Fault = errNoPhone
	}
	return in
}

// withoutLinks puts a comma in the place of each link to a group, a profile or a page.
func withoutLinks(text string) string {
	if !strings.Contains(text, "/") {
		return text
	}
	return webLink.ReplaceAllStringFunc(text, func(link string) string {
		if linkToPhone.MatchString(link) {
			return link
		}
		return ","
	})
}

// withoutDates puts a comma in the place of each date. It leaves digits that only look like a date inside a longer
// number, as in +506 22-03-2024.
func withoutDates(text string) string {
	if !strings.Contains(text, "19") && !strings.Contains(text, "20") {
		return text
	}
	for _, at := range slices.Backward(writtenDate.FindAllStringIndex(text, -1)) {
		before, date, after := text[:at[0]], text[at[0]:at[1]], text[at[1]:]
		if IsDate(date) && !startOfNumber.MatchString(before) && !restOfNumber.MatchString(after) {
			text = before + "," + after
		}
	}
	return text
}

// phonesAtHomeOrAbroad adds or removes a plus sign only if the text cannot be read as it was written.
func (r ContactReader) phonesAtHomeOrAbroad(text string) Contacts {
	in := r.phonesIn(text, r.phoneAsWritten)
	if r.AreaCode != "" && len(in.Found) == 0 {
		in = r.phonesIn(r.AreaCode+" "+text, r.phoneAsWritten)
	}
	if in.Fault == nil || r.Country == "" {
		return in
	}
	if mended := r.phonesIn(text, r.phoneWithPlusMended); len(mended.Found) > len(in.Found) {
		return mended
	}
	return in
}

func (r ContactReader) phonesIn(text string, parse phoneParser) (in Contacts) {
	runs := []string{text}
	hasOthers := false
	if !strings.Contains(text, "@") && !IsDigits(text) {
		bare := phoneExtension.ReplaceAllString(text, "$1,")
		runs, hasOthers = r.ownRuns(bare)
		in.Annotated = bare != text || !onlySeparators.MatchString(digitRun.ReplaceAllString(bare, ""))
	}
	for _, run := range runs {
		in.add(splitRun(strings.TrimSpace(run), parse))
	}
	if len(in.Found) > 0 {
		return in
	}
	if hasOthers {
		return Contacts{Fault: errOthersLabel}
	}
	// A slash can also be inside one number, after its area code.
	whole, err := parse(text)
	if err != nil || IsWrittenDate(text) {
		return Contacts{Fault: cmp.Or(err, errNoPhone)}
	}
	return Contacts{Found: []Contact{whole}}
}

// IsDigits reports whether a text has nothing but ASCII digits.
func IsDigits(text string) bool { return strings.Trim(text, "0123456789") == "" }

// splitRun reads a run of digits as one phone, or else as several with only spaces between them.
func splitRun(run string, parse phoneParser) Contacts {
	whole, err := parse(run)
	if err == nil {
		return Contacts{Found: []Contact{whole}}
	}
	const longestPhone = 30
	var phones []Contact
	start := 0
	for _, group := range spacedRun.FindAllStringIndex(run, -1) {
		if group[1]-start > longestPhone {
			break
		}
		if phone, err := parse(strings.TrimLeft(run[start:group[1]], " -")); err == nil {
			phones = append(phones, phone)
			start = group[1]
		}
	}
	if start < len(run) {
		return Contacts{Fault: err}
	}
	return Contacts{Found: phones}
}

func (r ContactReader) phoneAsWritten(text string) (Contact, error) {
	if strings.HasPrefix(text, "(") && !strings.Contains(text, ")") {
		text = text[1:]
	}
	if r.Country == "" {
		digits := strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r < '0' || r > '9' }), "")
		if len(digits) < 7 || len(digits) > 15 || strings.Trim(digits, "0") == "" {
			return Contact{}, errNoPhone
		}
		return Contact{Kind: contact.Phone, Text: text, Value: digits}, nil
	}
	phone, err := contact.ParsePhoneAsWritten(text, r.Country)
	return Contact{Kind: contact.Phone, Text: text, Value: phone.Value}, err
}

// phoneWithPlusMended gives a foreign number its plus sign back, or takes a stray plus sign off a local number.
func (r ContactReader) phoneWithPlusMended(text string) (Contact, error) {
	if phone, err := r.phoneAsWritten(text); err == nil {
		return phone, nil
	}
	if local, err := r.phoneAsWritten(strings.Replace(text, "+", "", 1)); err == nil && contact.IsAssigned(local.Value) {
		return local, nil
	}
	phone, err := contact.ParsePhone(text, r.Country)
	return Contact{Kind: contact.Phone, Text: phone.Value, Value: phone.Value}, err
}
