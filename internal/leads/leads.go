// Package leads keeps each agency's leads and their activities.
package leads

import (
	"errors"
	"time"
)

// A Lead is one person. A field that is not known yet is nil.
type Lead struct {
	ID        string    `json:"id" dynamodbav:"id"`
	Name      *string   `json:"name" dynamodbav:"name,omitempty"`
	Phone     *string   `json:"phone" dynamodbav:"phone,omitempty" doc:"In E.164."`
	Email     *string   `json:"email" dynamodbav:"email,omitempty" doc:"In lower case."`
	Source    string    `json:"source" dynamodbav:"source" doc:"The source of the first event."`
	CreatedAt time.Time `json:"created_at" dynamodbav:"created_at"`
}

// A Person is how a caller describes someone.
type Person struct {
	Name  string `json:"name,omitempty" dynamodbav:"name,omitempty" doc:"At most 300 characters."`
	Phone string `json:"phone,omitempty" dynamodbav:"phone,omitempty" doc:"Read in the agency's country unless it names its own."`
	Email string `json:"email,omitempty" dynamodbav:"email,omitempty" doc:"Matched without regard to case."`
}

// TypeNote is the type of an activity that is a note and not an ingested event.
const TypeNote = "note"

// An Activity is an ingested event or a note.
type Activity struct {
	ID         string            `json:"id" dynamodbav:"id"`
	LeadID     string            `json:"lead_id" dynamodbav:"lead_id"`
	Type       string            `json:"type" dynamodbav:"type" doc:"The event's type, or note."`
	Source     string            `json:"source,omitempty" dynamodbav:"source,omitempty"`
	Person     *Person           `json:"person,omitempty" dynamodbav:"person,omitempty" doc:"As it was sent."`
	Message    string            `json:"message,omitempty" dynamodbav:"message,omitempty"`
	Text       string            `json:"text,omitempty" dynamodbav:"text,omitempty" doc:"A note's text."`
	Metadata   map[string]string `json:"metadata,omitempty" dynamodbav:"metadata,omitempty"`
	OccurredAt time.Time         `json:"occurred_at" dynamodbav:"occurred_at" doc:"In UTC. The same as created_at unless the event said otherwise."`
	CreatedAt  time.Time         `json:"created_at" dynamodbav:"created_at"`
}

// A Page is part of a list, newest first. Next is empty on the last page.
type Page[T any] struct {
	Items    []T
	Next     string
	cursorAt func(T) string
}

// CursorAfter returns the cursor for a caller who takes only the first n items of the page.
func (p Page[T]) CursorAfter(n int) string {
	if n < len(p.Items) {
		return p.cursorAt(p.Items[n])
	}
	return p.Next
}

var (
	// ErrNotFound means that the agency has no such lead.
	ErrNotFound = errors.New("no such lead")
	// ErrBadCursor means that a cursor did not come from this list.
	ErrBadCursor = errors.New("the cursor is not one of this list's")
)
