package leads

import (
	"errors"
	"fmt"
	"net/mail"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"letsrealty.io/api/internal/leads/contact"
)

// The longest values of the fields that every lead in a list repeats.
const (
	MaxSourceLength = 200
	maxNameLength   = 300
	maxEmailLength  = 254
)

// EventTypes lists the types that an event may have.
func EventTypes() []string {
	return []string{"registration", "inquiry", "property_view", "visit_request", "call", "other"}
}

// An Event is something that a person did, as a caller sends it.
type Event struct {
	Source     string            `json:"source" doc:"Where the event comes from. At most 200 characters."`
	Type       string            `json:"type"`
	Person     Person            `json:"person" doc:"A phone or an email is required."`
	Message    string            `json:"message,omitempty"`
	OccurredAt string            `json:"occurred_at,omitempty" doc:"RFC 3339, such as 2024-03-15T09:30:00-06:00."`
	Metadata   map[string]string `json:"metadata,omitempty"`
}

// A FieldError says what to change in one field.
type FieldError struct {
	Field   string `json:"field" doc:"Such as person.phone or limit."`
	Message string `json:"message"`
}

// A Contact identifies a person. Its fields are normalised, and empty when absent.
type Contact struct {
	Phone, Email string
}

// A ValidEvent has passed Validate.
type ValidEvent struct {
	Event
	Contact  Contact
	occurred *time.Time
}

// Validate checks every field, reading a phone in the country.
func (e Event) Validate(country string) (ValidEvent, []FieldError) {
	valid := ValidEvent{Event: e}
	var faults []FieldError
	check := func(field string, err error) {
		if err != nil {
			faults = append(faults, FieldError{Field: field, Message: err.Error()})
		}
	}
	if strings.TrimSpace(e.Source) == "" {
		check("source", errors.New("is required"))
	}
	check("source", checkLength(e.Source, MaxSourceLength))
	if !slices.Contains(EventTypes(), e.Type) {
		check("type", errors.New("must be one of "+strings.Join(EventTypes(), ", ")))
	}
	check("person.name", checkLength(e.Person.Name, maxNameLength))
	var err error
	if e.Person.Phone != "" {
		valid.Contact.Phone, err = contact.E164(e.Person.Phone, country)
		check("person.phone", err)
	}
	if e.Person.Email != "" {
		valid.Contact.Email, err = NormalizeEmail(e.Person.Email)
		check("person.email", err)
	}
	if e.Person.Phone == "" && e.Person.Email == "" {
		check("person", errors.New("needs a phone or an email"))
	}
	if e.OccurredAt != "" {
		valid.occurred, err = parseInstant(e.OccurredAt)
		check("occurred_at", err)
	}
	if _, unnamed := e.Metadata[""]; unnamed {
		check("metadata", errors.New("must not have an empty name"))
	}
	return valid, faults
}

// NormalizeEmail returns the form in which an address is stored and matched.
func NormalizeEmail(text string) (string, error) {
	email := strings.ToLower(strings.TrimSpace(text))
	address, err := mail.ParseAddress(email)
	_, domain, _ := strings.Cut(email, "@")
	invisible := func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) }
	if err != nil || address.Address != email || len(email) > maxEmailLength ||
		!strings.Contains(domain, ".") || strings.ContainsFunc(email, invisible) {
		return "", errors.New("must be one email address, such as ana@example.com")
	}
	return email, nil
}

func checkLength(text string, limit int) error {
	if utf8.RuneCountInString(text) > limit {
		return fmt.Errorf("must have at most %d characters", limit)
	}
	return nil
}

func parseInstant(text string) (*time.Time, error) {
	instant, err := time.Parse(time.RFC3339, strings.ToUpper(strings.TrimSpace(text)))
	// An offset can push the year out of what RFC 3339 can write in UTC.
	if instant = instant.UTC(); err != nil || instant.Year() < 0 || instant.Year() > 9999 {
		return nil, errors.New("must be an RFC 3339 time with its offset, such as 2024-03-15T09:30:00-06:00")
	}
	return &instant, nil
}
