package cell

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"letsrealty.io/api/internal/leads/contact"
)

var (
	emailSeparator = regexp.MustCompile(`\s*(?:[,;|\n]|:::|\s[/-]\s|\s(?:y|e|o|ou|or|and)\s)\s*`)
	emailWrapper   = regexp.MustCompile(`(?i)^(?:[^<>]*<([^<>]+)>|(?:mailto|smtp): ?(.+)|(\S+) \([^@]*\))$`)
)

var errWhatsAppID = errors.New("is a WhatsApp id, not an email")

// whatsAppDomains end WhatsApp's ids of people and devices. The API itself refuses those of groups.
var whatsAppDomains = []string{"@s.whatsapp.net", "@c.us", ".lid"}

func readEmail(text string) (Contact, error) {
	email, err := contact.ParseEmail(text)
	if slices.ContainsFunc(whatsAppDomains, func(domain string) bool { return strings.HasSuffix(email.Value, domain) }) {
		return Contact{}, errWhatsAppID
	}
	return Contact{Kind: contact.Email, Text: text, Value: email.Value}, err
}

func (r ContactReader) emails(text string) (in Contacts) {
	whole, wholeErr := readEmail(text)
	if wholeErr == nil {
		return Contacts{Found: []Contact{whole}}
	}
	if !strings.Contains(text, "@") {
		return Contacts{Fault: wholeErr}
	}
	// A name can have a comma, which would otherwise end an address.
	if name, address := SplitAddress(text); address != "" && !r.IsOthersLabel(name) {
		if email, err := readEmail(address); err == nil {
			return Contacts{Found: []Contact{email}, Annotated: true}
		}
	}
	for _, part := range emailSeparator.Split(text, -1) {
		if label, rest, found := strings.Cut(part, ":"); found && r.IsOwnLabel(label) {
			part = strings.TrimSpace(rest)
			in.Annotated = true
		}
		if _, label, found := strings.Cut(part, " ("); found && r.IsOthersLabel(label) {
			in.Annotated = true
			wholeErr = errOthersLabel
			continue
		}
		if unwrapped := emailWrapper.ReplaceAllString(part, "$1$2$3"); unwrapped != part {
			part = unwrapped
			in.Annotated = true
		}
		// In "ana perez@example.com" the space is a slip, and the second half is someone else's address.
		texts := strings.FieldsFunc(part, func(r rune) bool { return r == ' ' || r == '/' })
		if slices.ContainsFunc(texts, func(t string) bool { return !strings.Contains(t, "@") }) {
			texts = []string{part}
		}
		for _, t := range texts {
			if whatsAppID(t) {
				in.add(r.phones(t))
				continue
			}
			email, err := readEmail(t)
			switch {
			case err == nil:
				in.Found = append(in.Found, email)
			case len(in.Found) == 0 && !strings.Contains(t, "@"):
				return Contacts{Fault: err} // the same slip with a comma
			default:
				in.Fault = err
			}
		}
	}
	if len(in.Found) == 0 && in.Fault == nil {
		in.Fault = wholeErr
	}
	return in
}
