package cell

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"letsrealty.io/api/internal/leads/contact"
)

// A Contact is one phone or email.
type Contact struct {
	// Text is what to send, and Value is what the API will store.
	Text, Value string
}

// Contacts is what one cell holds.
type Contacts struct {
	Found []Contact
	// Fault says why all or part of the cell is not a contact.
	Fault error
	// Annotated tells that the cell also says something that is not sent, such as an extension.
	Annotated bool
}

var (
	digitRun       = regexp.MustCompile(`\(?\+?[ \x{a0}]?\(?\p{Nd}(?:[\p{Nd}\p{Zs}\p{Pd}\p{Cf}().]*\p{Nd})?`)
	phoneExtension = regexp.MustCompile(
		`(?i)(\d\)?)[ ,;(]*(?:x|#|~|int|interno|anexo|ramal|ext(?:ensi[oó]n)?)[ .:=-]*\d{1,6}\b`,
	)
	phoneWrapper   = regexp.MustCompile(`(?i)^(?:p|tel):`)
	onlySeparators = regexp.MustCompile(`^[\s\p{Cf}/,;:|()-]*$`)
	// spacedRun finds where two numbers that only spaces or a dash keep apart could meet.
	spacedRun = regexp.MustCompile(`\S+`)

	emailSeparator = regexp.MustCompile(`\s*(?:[,;|\n]|:::|\s[/-]\s|\s(?:y|e|o|ou|or|and)\s)\s*`)
	emailWrapper   = regexp.MustCompile(`(?i)^(?:[^<>]*<([^<>]+)>|(?:mailto|smtp): ?(.+)|(\S+) \([^@]*\))$`)

	errNoPhone = errors.New("must be a whole phone number")
)

// maxContactCellLength keeps the work on one cell small. Ten phones or emails fit easily.
const maxContactCellLength = 2000

// Phones finds the phones of a cell. With no country, it takes any run of 7 to 15 digits for one.
func Phones(text, country string) (cell Contacts) {
	text, err := RestoreDigits(phoneWrapper.ReplaceAllString(text, ""))
	if err != nil || len(text) > maxContactCellLength {
		return Contacts{Fault: cmp.Or(err, errNoPhone)}
	}
	runs := []string{text}
	if !strings.Contains(text, "@") {
		bare := phoneExtension.ReplaceAllString(text, "$1,")
		runs = digitRun.FindAllString(bare, -1)
		cell.Annotated = bare != text || !onlySeparators.MatchString(digitRun.ReplaceAllString(bare, ""))
	}
	for _, run := range runs {
		phones, err := splitRun(strings.TrimSpace(run), country)
		cell.Found = append(cell.Found, phones...)
		if cell.Fault == nil {
			cell.Fault = err
		}
	}
	if len(cell.Found) > 0 {
		return cell
	}
	// A slash can also be inside one number, after its area code.
	whole, err := readPhone(text, country)
	if err != nil || IsWrittenDate(text) {
		return Contacts{Fault: cmp.Or(err, errNoPhone)}
	}
	return Contacts{Found: []Contact{whole}}
}

// splitRun reads a run of digits as one phone, or else as several with only spaces between them.
func splitRun(run, country string) ([]Contact, error) {
	whole, err := readPhone(run, country)
	if err == nil {
		return []Contact{whole}, nil
	}
	const longestPhone = 30
	var phones []Contact
	start := 0
	for _, group := range spacedRun.FindAllStringIndex(run, -1) {
		if group[1]-start > longestPhone {
			break
		}
		if phone, err := readPhone(strings.TrimLeft(run[start:group[1]], " -"), country); err == nil {
			phones, start = append(phones, phone), group[1]
		}
	}
	if start < len(run) {
		return nil, err
	}
	return phones, nil
}

func readPhone(text, country string) (Contact, error) {
	if strings.HasPrefix(text, "(") && !strings.Contains(text, ")") {
		text = text[1:]
	}
	if country == "" {
		digits := strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r < '0' || r > '9' }), "")
		if len(digits) < 7 || len(digits) > 15 || strings.Trim(digits, "0") == "" {
			return Contact{}, errNoPhone
		}
		return Contact{Text: text, Value: digits}, nil
	}
	phone, err := contact.ParsePhoneAsWritten(text, country)
	return Contact{Text: text, Value: phone.Value}, err
}

// Emails finds the emails of a cell. It drops a label such as "Personal:" if isOwnLabel accepts it.
func Emails(text string, isOwnLabel func(string) bool) (cell Contacts) {
	if email, err := contact.ParseEmail(text); err == nil {
		return Contacts{Found: []Contact{{Text: text, Value: email.Value}}}
	} else if !strings.Contains(text, "@") || len(text) > maxContactCellLength {
		return Contacts{Fault: err}
	}
	for _, part := range emailSeparator.Split(text, -1) {
		if label, rest, found := strings.Cut(part, ":"); found && isOwnLabel(label) {
			part, cell.Annotated = strings.TrimSpace(rest), true
		}
		if unwrapped := emailWrapper.ReplaceAllString(part, "$1$2$3"); unwrapped != part {
			part, cell.Annotated = unwrapped, true
		}
		// In "ana perez@example.com" the space is a slip, and the second half is someone else's address.
		texts := strings.FieldsFunc(part, func(r rune) bool { return r == ' ' || r == '/' })
		if slices.ContainsFunc(texts, func(t string) bool { return !strings.Contains(t, "@") }) {
			texts = []string{part}
		}
		for _, t := range texts {
			email, err := contact.ParseEmail(t)
			switch {
			case err == nil:
				cell.Found = append(cell.Found, Contact{Text: t, Value: email.Value})
			case len(cell.Found) == 0 && !strings.Contains(t, "@"):
				return Contacts{Fault: err} // the same slip with a comma
			default:
				cell.Fault = err
			}
		}
	}
	if len(cell.Found) == 0 && cell.Fault == nil {
		_, cell.Fault = contact.ParseEmail(text)
	}
	return cell
}

// PhoneTest returns a test of whether a text has a phone, or had one before a spreadsheet rounded it.
func PhoneTest(country string) func(string) bool {
	return func(text string) bool {
		return scientific.MatchString(text) || (!IsWrittenDate(text) && len(Phones(text, country).Found) > 0)
	}
}
