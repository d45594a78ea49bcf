// Package contact decides when two ways of writing a phone or an email are the same one.
package contact

import (
	"cmp"
	"slices"
	"strings"
)

// A Kind says whether a contact is a phone or an email. The sort keys of stored contacts begin with it.
type Kind string

// The kinds of contact.
const (
	Phone Kind = "phone"
	Email Kind = "email"
)

// A Contact is one phone line or one mailbox.
type Contact struct {
	Kind Kind
	// Value is the form in which to store and show it. It is empty for digits that cannot be a number.
	Value string
	// Spellings lists every form under which a stored lead may have this contact, starting with the form closest to
	// what was written. It includes forms that earlier releases stored and that Value no longer takes.
	Spellings []string
	// Twin is a second current form of the same phone, such as an Argentine mobile without its 9. It is usually empty.
	Twin string
	// Identity is the same for every spelling of one line or mailbox.
	Identity string
	// Placeholder marks one digit repeated, such as 0000 0000, which people type when they have no phone.
	Placeholder bool
}

// Is reports whether a stored phone or email is a spelling of this contact.
func (c Contact) Is(stored string) bool { return slices.Contains(c.Spellings, stored) }

// Stored returns the contact behind a value that a lead has. Its Value is that same value, even if today's
// rules would write it differently or refuse it.
func Stored(kind Kind, value string) Contact {
	c, _ := Parse(kind, value, "")
	return Contact{
		Kind: kind, Value: value, Spellings: distinct(append([]string{value}, c.Spellings...)),
		Twin: c.Twin, Identity: cmp.Or(c.Identity, value),
	}
}

// KindOf returns whether a text is meant as a phone or as an email. A WhatsApp id is a phone.
func KindOf(text string) Kind {
	if strings.Contains(text, "@") && !whatsAppID.MatchString(strings.TrimSpace(text)) {
		return Email
	}
	return Phone
}

// Parse calls [ParsePhone] or [ParseEmail], according to the kind.
func Parse(kind Kind, text, country string) (Contact, error) {
	if kind == Phone {
		return ParsePhone(text, country)
	}
	return ParseEmail(text)
}

func distinct(values []string) []string {
	var kept []string
	for _, value := range values {
		if value != "" && !slices.Contains(kept, value) {
			kept = append(kept, value)
		}
	}
	return kept
}
