// Package accounts stores agencies and their API keys, and finds the caller behind an API key's secret.
package accounts

import (
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/ids"
)

// ErrNotFound means that there is no agency or key with the given id.
var ErrNotFound = errors.New("not found")

// A Store reads and writes the keys table. The table has one item for each agency and one for each API key, and an
// item's partition key is its id.
type Store struct {
	db    *dynamodb.Client
	table string
	// usesTable records when each key was last used. See uses.go.
	usesTable string
	now       func() time.Time
	ids       ids.Source
}

// NewStore returns a Store on the deployment's keys table.
func NewStore(db *dynamodb.Client, tables dynamo.Tables, now func() time.Time) *Store {
	return &Store{db: db, table: tables.Keys, usesTable: tables.Limits, now: now, ids: ids.NewSource()}
}

// timestamp returns the current time in whole seconds, as the API shows it.
func (s *Store) timestamp() time.Time { return s.now().UTC().Truncate(time.Second) }

const maxNameLength = 200

func cleanName(name string) (string, error) {
	name = strings.TrimSpace(name)
	isOneLine := utf8.ValidString(name) && !strings.ContainsFunc(name, unicode.IsControl)
	if !isOneLine || utf8.RuneCountInString(name) > maxNameLength {
		return "", fmt.Errorf("the name must be one line of at most %d characters", maxNameLength)
	}
	return name, nil
}

// isLater reports whether a is after b. A nil time is earlier than any other.
func isLater(a, b *time.Time) bool { return a != nil && (b == nil || a.After(*b)) }
