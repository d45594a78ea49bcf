// Package accounts keeps agencies and their API keys, and authenticates callers.
package accounts

import (
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/nyaruka/phonenumbers"

	"letsrealty.io/api/internal/platform/dynamo"
)

// An Agency is a customer.
type Agency struct {
	ID        string    `json:"id" dynamodbav:"id"`
	Name      string    `json:"name" dynamodbav:"name"`
	Country   string    `json:"country" dynamodbav:"country"`
	CreatedAt time.Time `json:"created_at" dynamodbav:"created_at"`
	// SuspendedAt is nil unless the agency is suspended.
	SuspendedAt *time.Time `json:"suspended_at" dynamodbav:"suspended_at,omitempty"`
	// Format is that of its stored data.
	Format int `json:"-" dynamodbav:"format"`
}

// IsMigrated tells whether this code can read the agency's leads.
func (a Agency) IsMigrated() bool { return a.Format == dynamo.Format }

// A Key is an API key without its secret.
type Key struct {
	ID        string     `json:"id" dynamodbav:"id"`
	AgencyID  string     `json:"agency_id" dynamodbav:"agency_id"`
	Name      string     `json:"name" dynamodbav:"name,omitempty"`
	CreatedAt time.Time  `json:"created_at" dynamodbav:"created_at"`
	RevokedAt *time.Time `json:"revoked_at" dynamodbav:"revoked_at,omitempty"`
}

// A NewKey is a key that has just been created. It is the only value that ever holds the secret.
type NewKey struct {
	Key
	Secret string `json:"secret"`
}

// A Caller is the agency and the key behind a request.
type Caller struct {
	Agency Agency
	Key    Key
}

var (
	// ErrNotFound means that there is no such agency or key.
	ErrNotFound = errors.New("not found")
	// ErrBadKey means that a secret is malformed, unknown or revoked.
	ErrBadKey = errors.New("the API key is not valid")
)

const maxNameLength = 200

// cleanCountry accepts the countries in which phone numbers can be read.
func cleanCountry(code string) (string, error) {
	country := strings.ToUpper(strings.TrimSpace(code))
	if phonenumbers.GetCountryCodeForRegion(country) == 0 {
		return "", fmt.Errorf("country %q is not a two-letter ISO 3166-1 code, such as CR", code)
	}
	return country, nil
}

func cleanName(name string) (string, error) {
	name = strings.TrimSpace(name)
	if !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) ||
		utf8.RuneCountInString(name) > maxNameLength {
		return "", fmt.Errorf("the name must be one line of at most %d characters", maxNameLength)
	}
	return name, nil
}
