package released

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"letsrealty.io/api/internal/leads/contact"
	"letsrealty.io/api/pkg/client"
)

var errUnreadable = errors.New("cannot be read")

var (
	// The ways in which a spreadsheet writes a phone or an id that it took for a number.
	zeroDecimals = regexp.MustCompile(`^(\d+)[.,]0$|^(\d{7,})[.,]00$`)
	thousands    = regexp.MustCompile(`^\d{1,3}(,\d{3}){2,}$`)
	scientific   = regexp.MustCompile(`^(\d)(?:[.,](\d+))?[eE]\+(\d+)$`)
)

// placeholders are what exports write for "no value".
var placeholders = []string{"-", "--", "—", "n/a", "#n/a", "na", "n/d", "null", "none", "nan", `\n`}

func isPlaceholder(value string) bool {
	return slices.ContainsFunc(placeholders, func(p string) bool { return strings.EqualFold(p, value) })
}

var (
	emailValue = regexp.MustCompile(`[^\s@]@[^\s@]+\.\pL`)
	phoneValue = regexp.MustCompile(`^(?:\pL{1,8}[.:]+ ?)?[='"+(\s]*(?:\d[ ().-]*){8,}(?:$|[/,;:"]|\pL)`)
)

// isContactValue tells, without knowing the country, whether a cell holds a phone or an email.
func isContactValue(text string) bool {
	return emailValue.MatchString(text) || (phoneValue.MatchString(text) && !isWrittenDate(text))
}

// restoreDigits undoes a spreadsheet's number formatting, or says that digits are gone.
func restoreDigits(text string) (string, error) {
	if inner, ok := strings.CutPrefix(text, `="`); ok {
		text = strings.TrimSuffix(inner, `"`)
	}
	text = strings.TrimPrefix(text, "'")
	if parts := scientific.FindStringSubmatch(text); parts != nil {
		if exponent, _ := strconv.Atoi(parts[3]); exponent != len(parts[2]) {
			return "", errUnreadable
		}
		return parts[1] + parts[2], nil
	}
	if thousands.MatchString(text) {
		return strings.ReplaceAll(text, ",", ""), nil
	}
	return zeroDecimals.ReplaceAllString(text, "$1$2"), nil
}

var translatedTypes = map[string]client.EventType{
	"registro": client.Registration, "inscripcion": client.Registration, "alta": client.Registration,
	"consulta":       client.Inquiry,
	"vistapropiedad": client.PropertyView, "propiedadvista": client.PropertyView,
	"solicitudvisita": client.VisitRequest, "visita": client.VisitRequest,
	"llamada": client.Call, "ligacao": client.Call, "chamada": client.Call,
	"cadastro": client.Registration, "inscricao": client.Registration, "outro": client.Other,
	"otro": client.Other, "otra": client.Other, "otros": client.Other,
}

func parseType(text string) (client.EventType, error) {
	if text == "" {
		return client.Registration, nil
	}
	folded := fold(text)
	if known, ok := translatedTypes[folded]; ok {
		return known, nil
	}
	for _, known := range []client.EventType{client.Registration, client.Inquiry, client.PropertyView, client.VisitRequest, client.Call, client.Other} {
		if strings.ReplaceAll(string(known), "_", "") == folded {
			return known, nil
		}
	}
	return client.Other, errUnreadable
}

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
)

// maxContactCellLength keeps the work on one cell small. Ten phones or emails fit easily.
const maxContactCellLength = 2000

// phonesIn finds the phones of a cell. With no country, it takes any run of 7 to 15 digits for one.
func phonesIn(text, country string) (cell cellContacts) {
	text, err := restoreDigits(phoneWrapper.ReplaceAllString(text, ""))
	if err != nil || len(text) > maxContactCellLength {
		return cellContacts{fault: cmp.Or(err, errUnreadable)}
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
		return cellContacts{fault: cmp.Or(err, errUnreadable)}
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
			return contactValue{}, errUnreadable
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

// The columns that a rejects file has before the original ones. Importing it ignores them.
const (
	rejectLineHeader   = "import_line"
	rejectReasonHeader = "import_reason"
)

func isRejectColumn(header string) bool {
	return header == rejectLineHeader || header == rejectReasonHeader
}

func unescapeCell(cell string) string { return escapedStart.ReplaceAllString(cell, "$1$2") }

var escapedStart = regexp.MustCompile(`(^|[;\t\r\n])'([' "]*[=+\-@])`)
