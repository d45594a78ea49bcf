package contact

import (
	"errors"
	"net/mail"
	"strings"
	"unicode"

	"golang.org/x/net/idna"
	"golang.org/x/text/unicode/norm"
)

const maxEmailLength = 254

// whatsAppGroupDomain ends the id of a WhatsApp group, which looks like an email address.
const whatsAppGroupDomain = "g.us"

var (
	errNotAnEmail    = errors.New("must be one email address, such as ana@example.com")
	errWhatsAppGroup = errors.New("is the id of a WhatsApp group, not a person's phone or email")
)

// domains maps a domain as a browser would, but lets through the underscores that some mail domains have.
var domains = idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false))

// ParseEmail reads an address. Its Value is in lower case and Unicode form NFC, with the domain in Unicode
// and without invisible characters.
//
// The id of a WhatsApp group is refused. A stored lead can have such an id as its email, so that error comes with a
// Contact that has Spellings, by which the lead can still be found.
func ParseEmail(text string) (Contact, error) {
	email := strings.ToLower(norm.NFKC.String(strings.TrimSpace(withoutInvisible(text))))
	address, err := mail.ParseAddress(email)
	local, domain, _ := strings.Cut(email, "@")
	unprintable := func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) }
	if err != nil || address.Address != email || len(email) > maxEmailLength || strings.ContainsFunc(email, unprintable) {
		return Contact{}, errNotAnEmail
	}
	// A domain that breaks the rules of IDNA is kept as written: we match addresses, and do not deliver mail.
	if mapped, err := domains.ToUnicode(domain); err == nil {
		domain = mapped
	}
	if !strings.Contains(domain, ".") {
		return Contact{}, errNotAnEmail
	}
	punycode, err := domains.ToASCII(domain)
	if err != nil {
		punycode = domain
	}
	local = norm.NFC.String(local)

	// A stored address can be only trimmed and in lower case.
	spellings := []string{strings.ToLower(strings.TrimSpace(text))}
	for _, l := range []string{local, norm.NFD.String(local)} {
		for _, d := range []string{domain, punycode, norm.NFD.String(domain)} {
			spellings = append(spellings, l+"@"+d)
		}
	}
	if domain == whatsAppGroupDomain {
		return Contact{Kind: Email, Spellings: distinct(spellings)}, errWhatsAppGroup
	}
	value := local + "@" + domain
	return Contact{Kind: Email, Value: value, Identity: value, Spellings: distinct(spellings)}, nil
}

// withoutInvisible drops the characters that copying from a chat or a web page leaves behind, such as
// zero-width spaces, soft hyphens and direction marks.
func withoutInvisible(text string) string {
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII &&
			unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			return -1
		}
		return r
	}, text)
}
