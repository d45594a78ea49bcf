package lead

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"letsrealty.io/api/internal/leads/contact"
	"letsrealty.io/api/internal/platform/each"
)

// The most characters in a source and in a name. Every lead in a list has both, so they bound the size of a page.
const (
	MaxSourceLength = 200
	MaxNameLength   = 300
)

// MaxExternalIDLength is the most characters in an external id.
const MaxExternalIDLength = 255

// MaxImportIDLength is the most characters in an import id. It is low because the feed repeats the id in every change.
const MaxImportIDLength = 100

// MaxFurtherContacts is the most entries in a person's phones, and in their emails. It bounds the reads for one event.
const MaxFurtherContacts = 10

// EventTypes lists the types that an event may have.
func EventTypes() []string {
	return []string{"registration", "inquiry", "property_view", "visit_request", "call", "other"}
}

// An Event is something that a person did, as a caller sends it.
type Event struct {
	Source, Type        string
	Person              Person
	Message, OccurredAt string
	Metadata            map[string]string
	// ExternalID is the event's id in its source. An agency accepts each id of a source once.
	ExternalID string
	// ImportID marks the event as part of an import.
	ImportID string
	// Lenient lets a malformed contact be ignored, if the person also has a usable one.
	Lenient bool
}

// A ValidEvent is an event that has passed [Event.Validate].
type ValidEvent struct {
	Event
	// contacts are the emails and then the phones, each in the order sent.
	contacts []sentContact
	occurred *time.Time
}

// A sentContact is a contact and the field that it came in.
type sentContact struct {
	contact.Contact
	field string
	// unusable says why the text is not a valid contact. Such text is never added to a lead. It can still have spellings,
	// which find a lead that was stored under earlier rules. Without any, only a lenient event gets this far.
	unusable error
}

// Validate checks every field, and returns the faults. It parses phones in the country.
func (e Event) Validate(country string) (ValidEvent, []FieldError) {
	var f faults
	e = e.withSingleLines(&f)
	e.Source = strings.TrimSpace(e.Source)
	e.ExternalID = strings.TrimSpace(e.ExternalID)
	e.ImportID = strings.TrimSpace(e.ImportID)
	valid := ValidEvent{Event: e}
	f.check("source", checkSource(e.Source))
	if !slices.Contains(EventTypes(), e.Type) {
		f.check("type", errors.New("must be one of "+strings.Join(EventTypes(), ", ")))
	}
	f.check("person.name", checkLength(e.Person.Name, MaxNameLength))
	f.check("external_id", checkLength(e.ExternalID, MaxExternalIDLength))
	f.check("import_id", checkLength(e.ImportID, MaxImportIDLength))
	otherFaults := len(f)
	f.check("person.emails", checkCount(e.Person.Emails))
	f.check("person.phones", checkCount(e.Person.Phones))
	valid.contacts = e.Person.contacts(country)
	hasUsable := slices.ContainsFunc(valid.contacts, func(c sentContact) bool { return c.unusable == nil })
	forgives := e.Lenient && hasUsable
	for _, c := range valid.contacts {
		if len(c.Spellings) == 0 && !forgives {
			f.check(c.field, c.unusable)
		}
	}
	if len(valid.contacts) == 0 && len(f) == otherFaults {
		f.check("person", errors.New("needs a phone or an email"))
	}
	if e.OccurredAt != "" {
		instant, err := ParseInstant(e.OccurredAt)
		f.check("occurred_at", err)
		valid.occurred = &instant
	}
	if _, unnamed := e.Metadata[""]; unnamed {
		f.check("metadata", errors.New("must not have an empty name"))
	}
	return valid, f
}

// contacts parses the person's emails and then their phones. A contact that was sent twice is returned once.
func (p Person) contacts(country string) []sentContact {
	emails := readContacts(contact.Email, p.Email, p.Emails, country)
	phones := readContacts(contact.Phone, p.Phone, p.Phones, country)
	return append(emails, phones...)
}

func readContacts(kind contact.Kind, first string, further []string, country string) []sentContact {
	field := "person." + string(kind)
	if len(further) > MaxFurtherContacts {
		further = nil
	}
	var contacts []sentContact
	for i, text := range append([]string{first}, further...) {
		if strings.TrimSpace(text) == "" {
			continue
		}
		sent := sentContact{field: field}
		if i > 0 {
			sent.field = fmt.Sprintf("%ss[%d]", field, i-1)
		}
		sent.Contact, sent.unusable = contact.Parse(kind, text, country)
		same := slices.IndexFunc(contacts, func(c sentContact) bool { return c.unusable == nil && c.Is(sent.Value) })
		if same >= 0 {
			contacts[same].Spellings = append(contacts[same].Spellings, sent.Spellings...)
		} else {
			contacts = append(contacts, sent)
		}
	}
	return contacts
}

// identifying returns the contacts that can identify a person. Matching on 0000 0000 would make one lead of everyone
// who has no phone.
func identifying(sent []sentContact) (contacts []contact.Contact) {
	for _, c := range sent {
		if !c.Placeholder && len(c.Spellings) > 0 {
			contacts = append(contacts, c.Contact)
		}
	}
	return contacts
}

// singleLine turns line breaks and tabs into spaces, and drops the other control characters, such as NUL. Refusing
// them would lose the lead.
func singleLine(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case !unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp):
			return r
		case unicode.IsSpace(r):
			return ' '
		}
		return -1
	}, text)
}

func (e Event) withSingleLines(f *faults) Event {
	p := &e.Person
	for _, text := range []*string{&e.Source, &e.ExternalID, &e.ImportID, &p.Name, &p.Phone, &p.Email} {
		*text = singleLine(*text)
	}
	p.Phones = each.Map(p.Phones, singleLine)
	p.Emails = each.Map(p.Emails, singleLine)
	metadata := map[string]string{}
	for name, value := range e.Metadata {
		metadata[singleLine(name)] = value
	}
	if len(metadata) < len(e.Metadata) {
		f.check("metadata", errors.New("has two names that differ only in control characters"))
	}
	e.Metadata = metadata
	return e
}

func checkSource(source string) error {
	if strings.TrimSpace(source) == "" {
		return errors.New("is required")
	}
	return checkLength(source, MaxSourceLength)
}

func checkCount(contacts []string) error {
	if len(contacts) > MaxFurtherContacts {
		return fmt.Errorf("must have at most %d entries", MaxFurtherContacts)
	}
	return nil
}

func checkLength(text string, limit int) error {
	if utf8.RuneCountInString(text) > limit {
		return fmt.Errorf("must have at most %d characters", limit)
	}
	return nil
}

// ParseInstant reads an RFC 3339 time, and returns it in UTC.
func ParseInstant(text string) (time.Time, error) {
	instant, err := time.Parse(time.RFC3339, strings.ToUpper(strings.TrimSpace(text)))
	instant = instant.UTC()
	// An offset can push the year out of the range that RFC 3339 can write in UTC.
	if err != nil || instant.Year() < 0 || instant.Year() > 9999 {
		return time.Time{}, errors.New("must be an RFC 3339 time with its offset, such as 2024-03-15T09:30:00-06:00")
	}
	return instant, nil
}
