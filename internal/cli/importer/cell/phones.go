package cell

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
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

	errNoPhone = errors.New("must be a whole phone number")
	errTooLong = fmt.Errorf("must have at most %d bytes of phones and emails", MaxContactsBytes)
)

// A phoneParser reads the text of one phone.
type phoneParser func(text string) (Contact, error)

// phones takes a number for a foreign one that lost its plus sign only when no reading at home is whole.
func (r ContactReader) phones(text string) Contacts {
	// The parser would drop an email before a number, as if it were a label.
	if strings.Contains(text, "@") && !whatsAppID(text) {
		return Contacts{Fault: errNoPhone}
	}
	text, err := RestoreDigits(phoneWrapper.ReplaceAllString(text, ""))
	if err != nil {
		return Contacts{Fault: err}
	}
	in := r.phonesIn(text, r.phoneAsWritten)
	if r.AreaCode != "" && len(in.Found) == 0 {
		in = r.phonesIn(r.AreaCode+" "+text, r.phoneAsWritten)
	}
	if in.Fault == nil || r.Country == "" {
		return in
	}
	if abroad := r.phonesIn(text, r.phoneFromAnywhere); len(abroad.Found) > len(in.Found) {
		return abroad
	}
	return in
}

func (r ContactReader) phonesIn(text string, parse phoneParser) (in Contacts) {
	runs, hasOthers := []string{text}, false
	if !strings.Contains(text, "@") && !isDigits(text) {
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

func isDigits(text string) bool { return strings.Trim(text, "0123456789") == "" }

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
			phones, start = append(phones, phone), group[1]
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

// phoneFromAnywhere gives a foreign number its plus sign back.
func (r ContactReader) phoneFromAnywhere(text string) (Contact, error) {
	if phone, err := r.phoneAsWritten(text); err == nil {
		return phone, nil
	}
	phone, err := contact.ParsePhone(text, r.Country)
	return Contact{Kind: contact.Phone, Text: phone.Value, Value: phone.Value}, err
}
