package webhooks

import (
	"slices"
	"time"

	"letsrealty.io/api/internal/leads/feed"
)

// MaxEndpoints is how many endpoints an agency may have.
const MaxEndpoints = 5

// The statuses of an endpoint.
const (
	Active   = "active"
	Failing  = "failing"
	Disabled = "disabled"
)

// An Endpoint is a URL to which an agency's changes are sent. In its time fields, zero means never.
type Endpoint struct {
	ID       string `dynamodbav:"id"`
	AgencyID string `dynamodbav:"agency"`
	URL      string `dynamodbav:"url"`
	// Types lists the types of change to send. If it is empty, all are sent.
	Types       []string  `dynamodbav:"types,omitempty"`
	SkipImports bool      `dynamodbav:"skip_imports,omitempty"`
	IsDisabled  bool      `dynamodbav:"disabled,omitempty"`
	CreatedAt   time.Time `dynamodbav:"created_at"`
	// UpdatedAt is when the agency last changed the endpoint.
	UpdatedAt time.Time `dynamodbav:"updated_at"`

	Secret string `dynamodbav:"secret"`
	// OldSecrets were replaced by a roll, and go on signing for a while.
	OldSecrets []OldSecret `dynamodbav:"old_secrets,omitempty"`

	// Cursor is the position in the change feed up to which everything has been delivered.
	Cursor string `dynamodbav:"cursor"`
	// CursorRenewedAt is when the schedule last replaced the cursor with a new one, so that it does not expire.
	CursorRenewedAt time.Time `dynamodbav:"cursor_renewed_at"`
	LastSuccessAt   time.Time `dynamodbav:"last_success_at"`
	LastError       string    `dynamodbav:"last_error,omitempty"`
	// Failures counts the attempts in a row that have failed, of which the first was at FailingSince.
	Failures      int       `dynamodbav:"failures,omitempty"`
	FailingSince  time.Time `dynamodbav:"failing_since"`
	NextAttemptAt time.Time `dynamodbav:"next_attempt_at"`

	// Edits counts the agency's edits, and Moves counts the edits that set the cursor. A job compares them with the
	// counts that it began with, so that saving its progress does not undo an edit.
	Edits int `dynamodbav:"edits,omitempty"`
	Moves int `dynamodbav:"moves,omitempty"`
	// LeaseOwner is the random token of the job that may deliver, until LeaseUntil.
	LeaseOwner string    `dynamodbav:"holder,omitempty"`
	LeaseUntil time.Time `dynamodbav:"lease_until"`
	// IsCopy is true if a restore copied the endpoint from another table.
	IsCopy bool `dynamodbav:"copy,omitempty"`

	// Position is the item's sort key, from "0" to "4". Having only five keys is what enforces MaxEndpoints.
	Position string `dynamodbav:"sk"`
	// Version is random, and new at each write. Every write is conditional on the version that was read.
	Version string `dynamodbav:"version"`
	// Format is the format of the stored item. It is 0 in an item that release 115fac2 wrote.
	Format int `dynamodbav:"format,omitempty"`
}

// Enabled reports whether changes are being sent to the endpoint, or will be after a retry.
func (e Endpoint) Enabled() bool { return !e.IsDisabled }

// Status returns Active, Failing or Disabled.
func (e Endpoint) Status() string {
	switch {
	case e.IsDisabled:
		return Disabled
	case e.Failures > 0:
		return Failing
	}
	return Active
}

// isReady reports whether a job could send to the endpoint now: it is enabled, no other job owns its lease, and it is
// not waiting to retry.
func (e Endpoint) isReady(now time.Time) bool {
	return e.Enabled() && !e.LeaseUntil.After(now) && !e.NextAttemptAt.After(now)
}

func (e Endpoint) wants(c feed.Change) bool {
	wantsType := len(e.Types) == 0 || slices.Contains(e.Types, c.Type)
	isSkippedImport := e.SkipImports && c.ImportID != ""
	return wantsType && !isSkippedImport
}
