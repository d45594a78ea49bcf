// Package contact decides when two ways of writing a phone or an email are the same one.
package contact

import (
	"cmp"
	"slices"
	"strings"
)

// A Kind is what a contact is. Stored keys begin with it.
type Kind string

// The kinds.
const (
	Phone Kind = "phone"
	Email Kind = "email"
)

// A Contact is one phone line or one mailbox.
type Contact struct {
	Kind Kind
	// Value is the form in which to store and show it. It is empty for digits that cannot be a number.
	Value string
	// Spellings are all the forms under which a lead may already have it, the closest to what was written first.
	// Stored leads can have forms that Value never takes.
	Spellings []string
	// Twin is another form that Value can take for the same line, if there is one.
	Twin string
	// Identity is the same for every spelling of one line or mailbox.
	Identity string
	// Placeholder marks one digit repeated, such as 0000 0000, which people type when they have no phone.
	Placeholder bool
}

// Is tells whether a stored value is this contact.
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

// KindOf tells a phone from an email, stored or as written.
func KindOf(text string) Kind {
	if strings.Contains(text, "@") && !whatsAppID.MatchString(strings.TrimSpace(text)) {
		return Email
	}
	return Phone
}

// Parse reads a phone in the country, or an email.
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
