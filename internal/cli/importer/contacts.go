package importer

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"letsrealty.io/api/internal/leads/contact"
)

// A contactValue is one phone or email of a row.
type contactValue struct {
	// text is what to send, and value is what the API will store.
	text, value string
	column      *column
}

// cellContacts is what one cell holds.
type cellContacts struct {
	found []contactValue
	// fault says why all or part of the cell is not a contact.
	fault error
	// annotated tells that the cell also says something that is not sent, such as an extension.
	annotated bool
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

// phonesIn finds the phones of a cell. With no country, it takes any run of 7 to 15 digits for one.
func phonesIn(text, country string) (cell cellContacts) {
	text, err := restoreDigits(phoneWrapper.ReplaceAllString(text, ""))
	if err != nil || len(text) > maxContactCellLength {
		return cellContacts{fault: cmp.Or(err, errNoPhone)}
	}
	runs := []string{text}
	if !strings.Contains(text, "@") {
		bare := phoneExtension.ReplaceAllString(text, "$1,")
		runs = digitRun.FindAllString(bare, -1)
		cell.annotated = bare != text || !onlySeparators.MatchString(digitRun.ReplaceAllString(bare, ""))
	}
	for _, run := range runs {
		phones, err := splitRun(strings.TrimSpace(run), country)
		cell.found = append(cell.found, phones...)
		if cell.fault == nil {
			cell.fault = err
		}
	}
	if len(cell.found) > 0 {
		return cell
	}
	// A slash can also be inside one number, after its area code.
	whole, err := readPhone(text, country)
	if err != nil || isWrittenDate(text) {
		return cellContacts{fault: cmp.Or(err, errNoPhone)}
	}
	return cellContacts{found: []contactValue{whole}}
}

// splitRun reads a run of digits as one phone, or else as several with only spaces between them.
func splitRun(run, country string) ([]contactValue, error) {
	whole, err := readPhone(run, country)
	if err == nil {
		return []contactValue{whole}, nil
	}
	const longestPhone = 30
	var phones []contactValue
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

func readPhone(text, country string) (contactValue, error) {
	if strings.HasPrefix(text, "(") && !strings.Contains(text, ")") {
		text = text[1:]
	}
	if country == "" {
		digits := strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r < '0' || r > '9' }), "")
		if len(digits) < 7 || len(digits) > 15 || strings.Trim(digits, "0") == "" {
			return contactValue{}, errNoPhone
		}
		return contactValue{text: text, value: digits}, nil
	}
	phone, err := contact.ParsePhoneAsWritten(text, country)
	return contactValue{text: text, value: phone.Value}, err
}

// emailsIn finds the emails of a cell.
func emailsIn(text string) (cell cellContacts) {
	if email, err := contact.ParseEmail(text); err == nil {
		return cellContacts{found: []contactValue{{text: text, value: email.Value}}}
	} else if !strings.Contains(text, "@") || len(text) > maxContactCellLength {
		return cellContacts{fault: err}
	}
	for _, part := range emailSeparator.Split(text, -1) {
		if label, rest, found := strings.Cut(part, ":"); found && headerOf(label).hasOnly(emailWords, contactLabels) {
			part, cell.annotated = strings.TrimSpace(rest), true
		}
		if unwrapped := emailWrapper.ReplaceAllString(part, "$1$2$3"); unwrapped != part {
			part, cell.annotated = unwrapped, true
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
				cell.found = append(cell.found, contactValue{text: t, value: email.Value})
			case len(cell.found) == 0 && !strings.Contains(t, "@"):
				return cellContacts{fault: err} // the same slip with a comma
			default:
				cell.fault = err
			}
		}
	}
	if len(cell.found) == 0 && cell.fault == nil {
		_, cell.fault = contact.ParseEmail(text)
	}
	return cell
}
