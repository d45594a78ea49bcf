// Package webhooks delivers an agency's changes to its endpoints. An endpoint is a cursor over the feed, and a lease
// that lets one worker at a time move it.
package webhooks

import (
	"crypto/rand"
	"encoding/base64"
	"slices"
	"time"

	"letsrealty.io/api/internal/leads/feed"
)

const (
	// MaxEndpoints is how many an agency may have.
	MaxEndpoints = 5
	// rollGrace is how long a rolled secret goes on signing.
	rollGrace = 24 * time.Hour

	firstRetry = 5 * time.Second
	// longestRetry leaves the schedule time to notice within the hour.
	longestRetry = 58 * time.Minute
	giveUpAfter  = 72 * time.Hour
)

// The statuses of an endpoint.
const (
	Active   = "active"
	Failing  = "failing"
	Disabled = "disabled"
)

// An Endpoint is a URL to which an agency's changes are sent. Times that are zero are not set.
type Endpoint struct {
	ID       string `dynamodbav:"id"`
	AgencyID string `dynamodbav:"agency"`
	URL      string `dynamodbav:"url"`
	// Types are those of the changes to send. With none, all are sent.
	Types       []string  `dynamodbav:"types,omitempty"`
	SkipImports bool      `dynamodbav:"skip_imports,omitempty"`
	IsDisabled  bool      `dynamodbav:"disabled,omitempty"`
	CreatedAt   time.Time `dynamodbav:"created_at"`
	// UpdatedAt is when the agency last changed it.
	UpdatedAt time.Time `dynamodbav:"updated_at"`

	Secret       string    `dynamodbav:"secret"`
	FormerSecret string    `dynamodbav:"former_secret,omitempty"`
	RolledAt     time.Time `dynamodbav:"rolled_at"`

	Cursor        string    `dynamodbav:"cursor"`
	LastSuccessAt time.Time `dynamodbav:"last_success_at"`
	LastError     string    `dynamodbav:"last_error,omitempty"`
	Failures      int       `dynamodbav:"failures,omitempty"`
	FailingSince  time.Time `dynamodbav:"failing_since"`
	NextAttemptAt time.Time `dynamodbav:"next_attempt_at"`

	// Edits counts the agency's edits, and Moves those that set the cursor. They tell a worker which of its results still apply.
	Edits      int       `dynamodbav:"edits,omitempty"`
	Moves      int       `dynamodbav:"moves,omitempty"`
	Holder     string    `dynamodbav:"holder,omitempty"`
	LeaseUntil time.Time `dynamodbav:"lease_until"`
	// IsCopy marks one that a restore has brought from another table.
	IsCopy bool `dynamodbav:"copy,omitempty"`

	// Slot is its sort key. There are only MaxEndpoints of them, which is what holds the limit.
	Slot string `dynamodbav:"sk"`
	// Version is random, and new at each write.
	Version string `dynamodbav:"version"`
}

// Status is Active, Failing or Disabled.
func (e Endpoint) Status() string {
	switch {
	case e.IsDisabled:
		return Disabled
	case e.Failures > 0:
		return Failing
	}
	return Active
}

func (e Endpoint) wants(c feed.Change) bool {
	return (len(e.Types) == 0 || slices.Contains(e.Types, c.Type)) && (!e.SkipImports || c.ImportID == "")
}

func (e Endpoint) secrets(now time.Time) []string {
	if e.FormerSecret != "" && now.Before(e.RolledAt.Add(rollGrace)) {
		return []string{e.Secret, e.FormerSecret}
	}
	return []string{e.Secret}
}

// SecretOf writes key bytes as Standard Webhooks does.
func SecretOf(key []byte) string { return "whsec_" + base64.StdEncoding.EncodeToString(key) }

func newSecret() string {
	var key [32]byte
	rand.Read(key[:])
	return SecretOf(key[:])
}

func (e *Endpoint) forgetFailures() {
	e.Failures, e.FailingSince, e.NextAttemptAt, e.LastError = 0, time.Time{}, time.Time{}, ""
}

func (e *Endpoint) disable(reason string) {
	e.IsDisabled, e.NextAttemptAt, e.LastError = true, time.Time{}, reason
}

func (e *Endpoint) fail(result Result, now time.Time) {
	if e.Failures++; e.Failures == 1 {
		e.FailingSince = now
	}
	e.LastError, e.NextAttemptAt = result.Error, now.Add(min(firstRetry<<min(e.Failures-1, 20), longestRetry))
	switch {
	case result.isGone():
		e.disable("Disabled at the receiver's wish: " + result.Error)
	case now.Sub(e.FailingSince) >= giveUpAfter:
		e.disable("Disabled after three days of failure: " + result.Error)
	}
}
