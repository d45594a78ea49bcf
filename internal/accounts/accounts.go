// Package accounts keeps agencies and their API keys, and authenticates callers.
package accounts

import (
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// An Agency is a customer. It never changes, so each of its keys holds a copy.
type Agency struct {
	ID        string    `json:"id" dynamodbav:"id"`
	Name      string    `json:"name" dynamodbav:"name"`
	Country   string    `json:"country" dynamodbav:"country" doc:"ISO 3166-1 code of the country in which phones are read."`
	CreatedAt time.Time `json:"created_at" dynamodbav:"created_at"`
}

// A Key is an API key without its secret.
type Key struct {
	ID        string     `json:"id" dynamodbav:"id"`
	AgencyID  string     `json:"agency_id" dynamodbav:"agency_id"`
	Name      string     `json:"name" dynamodbav:"name,omitempty"`
	CreatedAt time.Time  `json:"created_at" dynamodbav:"created_at"`
	RevokedAt *time.Time `json:"revoked_at" dynamodbav:"revoked_at,omitempty"`
}

// A NewKey is the only place in which a secret ever appears.
type NewKey struct {
	Key
	Secret string `json:"secret"`
}

// A Caller is who made a request.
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

func cleanName(name string) (string, error) {
	name = strings.TrimSpace(name)
	if !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) || utf8.RuneCountInString(name) > maxNameLength {
		return "", fmt.Errorf("the name must be one line of at most %d characters", maxNameLength)
	}
	return name, nil
}
