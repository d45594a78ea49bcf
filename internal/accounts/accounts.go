// Package accounts keeps agencies and their API keys, and authenticates callers.
package accounts

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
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
	// ResumedAt tells a restore whether a suspension in another copy of the table is the later.
	ResumedAt *time.Time `json:"-" dynamodbav:"resumed_at,omitempty"`
	// Format is that of its stored data.
	Format int `json:"-" dynamodbav:"format"`
}

// IsMigrated tells whether this code can read the agency's leads.
func (a Agency) IsMigrated() bool { return a.Format == dynamo.Format }

// A Scope says what a key may do.
type Scope string

// The scopes.
const (
	Full   Scope = "full"
	Read   Scope = "read"
	Ingest Scope = "ingest"
)

// KeyOptions describe a new key. The zero value is a Full one.
type KeyOptions struct {
	Name, Source string
	Scope        Scope
}

func (o KeyOptions) cleaned() (_ KeyOptions, err error) {
	sent := o.Source
	o.Scope = cmp.Or(o.Scope, Full)
	if o.Source, err = cleanName(sent); err != nil || (o.Source == "" && sent != "") {
		return o, fmt.Errorf("the source must be one line of 1 to %d characters", maxNameLength)
	}
	if !slices.Contains([]Scope{Full, Read, Ingest}, o.Scope) {
		return o, fmt.Errorf("the scope must be %s, %s or %s", Full, Read, Ingest)
	}
	if o.Scope == Read && o.Source != "" {
		return o, errors.New("a source limits only what a key writes, so a read key would still see every source")
	}
	o.Name, err = cleanName(o.Name)
	return o, err
}

// A Key is an API key without its secret.
type Key struct {
	ID       string `json:"id" dynamodbav:"id"`
	AgencyID string `json:"agency_id" dynamodbav:"agency_id"`
	Name     string `json:"name" dynamodbav:"name,omitempty"`
	Scope    Scope  `json:"scope" dynamodbav:"scope"`
	// Source, unless it is empty, is the only one that the key may give to an event or a lead.
	Source    string     `json:"source,omitempty" dynamodbav:"source,omitempty"`
	CreatedAt time.Time  `json:"created_at" dynamodbav:"created_at"`
	RolledAt  *time.Time `json:"rolled_at" dynamodbav:"rolled_at,omitempty"`
	// LastUsedAt is the start of the hour. Only [Store.KeysWithUse] sets it.
	LastUsedAt *time.Time `json:"last_used_at" dynamodbav:"-"`
	RevokedAt  *time.Time `json:"revoked_at" dynamodbav:"revoked_at,omitempty"`
}

// A NewKey is a key that has just been created or rolled. It is the only value that ever holds the secret.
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

// An EndedKeyError is ErrBadKey for a secret that was the key's, until it was revoked or rolled.
type EndedKeyError struct{ Key Key }

func (e *EndedKeyError) Error() string { return ErrBadKey.Error() }
func (e *EndedKeyError) Unwrap() error { return ErrBadKey }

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
