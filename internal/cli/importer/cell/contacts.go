package cell

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"letsrealty.io/api/internal/leads/contact"
)

// A Contact is one phone or email that was found in a cell.
type Contact struct {
	Kind contact.Kind
	// Text is what to send, and Value is what the API will store.
	Text, Value string
}

// Contacts is the result of reading one cell for phones and emails.
type Contacts struct {
	Found []Contact
	// Fault says why all or part of the cell is not a contact.
	Fault error
	// Annotated is true if the cell also says something that is not sent, such as an extension.
	Annotated bool
}

// Has reports whether any contact is of the kind.
func (c Contacts) Has(kind contact.Kind) bool {
	return slices.ContainsFunc(c.Found, func(found Contact) bool { return found.Kind == kind })
}

func (c *Contacts) add(other Contacts) {
	c.Found = append(c.Found, other.Found...)
	if c.Fault == nil {
		c.Fault = other.Fault
	}
}

// A ContactReader finds the contacts in cells.
type ContactReader struct {
	// Country is where a phone is, unless it says otherwise. With none, any run of 7 to 15 digits is a phone.
	Country string
	// AreaCode goes before a phone that is not whole without it.
	AreaCode string
	// IsOwnLabel reports whether a label before an email, such as "Personal:", is that of the person's own.
	IsOwnLabel func(label string) bool
	// IsOthersLabel reports whether a label, such as "asistente" or "fax", says that a contact does not reach the person.
	IsOthersLabel func(label string) bool
}

// MaxContactsBytes keeps the work on one cell small. Ten phones or emails fit easily, even as JSON.
const MaxContactsBytes = 4000

var emailToken = regexp.MustCompile(`[^\s,;|/<>()]+@[^\s,;|/<>()]+`)

// Read returns the phones and emails of a cell. If there are none, the fault is that of the expected kind.
func (r ContactReader) Read(text string, expected contact.Kind) Contacts {
	if len(text) > MaxContactsBytes {
		return Contacts{Fault: errTooLong}
	}
	value, isStructured := decode(text)
	if !isStructured {
		return r.readPlain(text, expected)
	}
	all := Contacts{Annotated: true}
	for _, part := range r.contactTexts(value) {
		all.add(r.readPlain(part, expected))
	}
	return all
}

func (r ContactReader) readPlain(text string, expected contact.Kind) Contacts {
	read, readOther := r.phones, r.emails
	if expected == contact.Email && !whatsAppID(text) {
		read, readOther = readOther, read
	}
	in := read(text)
	if in.Fault == nil {
		return in
	}
	if other := readOther(text); other.Fault == nil {
		return other
	}
	// The cell may have both kinds.
	both := Contacts{Annotated: true}
	both.add(r.phones(emailToken.ReplaceAllString(text, ",")))
	both.add(r.emails(strings.Join(emailToken.FindAllString(text, -1), ",")))
	if both.Fault == nil || (errors.Is(both.Fault, errOthersLabel) && len(both.Found) > 0) {
		return both
	}
	return in
}

// whatsAppID tells a phone that is written like an email.
func whatsAppID(text string) bool {
	return strings.Contains(text, "@") && contact.KindOf(text) == contact.Phone
}
