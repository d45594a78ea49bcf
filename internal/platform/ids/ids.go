// Package ids makes identifiers that name their kind and sort by age.
package ids

import (
	"crypto/rand"
	"strings"
	"time"

	"github.com/oklog/ulid/v2"
)

// A Kind is the prefix of an identifier.
type Kind string

// The kinds of identifier.
const (
	Agency   Kind = "agency_"
	Key      Kind = "key_"
	Lead     Kind = "lead_"
	Activity Kind = "act_"
	Request  Kind = "req_"
	Webhook  Kind = "wh_"
	Pending  Kind = "pending_"
)

// A Source makes identifiers. Identifiers that it makes within one millisecond still sort in the order of making.
type Source struct{ entropy *ulid.LockedMonotonicReader }

// NewSource returns a Source that is safe for concurrent use.
func NewSource() Source {
	return Source{&ulid.LockedMonotonicReader{MonotonicReader: ulid.Monotonic(rand.Reader, 0)}}
}

// New returns an identifier for something made at now.
func (s Source) New(kind Kind, now time.Time) string {
	return string(kind) + ulid.MustNew(ulid.Timestamp(now), s.entropy).String()
}

// Valid reports whether id is a well-formed identifier of this kind. Checking first keeps callers' text out of keys.
func (k Kind) Valid(id string) bool {
	text, ok := strings.CutPrefix(id, string(k))
	parsed, err := ulid.ParseStrict(text)
	return ok && err == nil && parsed.String() == text
}

// NewAfter returns an identifier that sorts after previous, even if previous was made by a clock that runs ahead.
func (s Source) NewAfter(kind Kind, now time.Time, previous string) string {
	if id := s.New(kind, now); id > previous {
		return id
	}
	parsed, _ := ulid.Parse(strings.TrimPrefix(previous, string(kind))) // previous is one of our own identifiers
	return s.New(kind, parsed.Timestamp().Add(time.Millisecond))
}

// FirstAt returns the lowest identifier that can be made in the millisecond of t.
func (k Kind) FirstAt(t time.Time) string {
	milliseconds := min(uint64(max(t.UnixMilli(), 0)), ulid.MaxTime())
	return string(k) + ulid.MustNew(milliseconds, nil).String()
}

// TimeOf returns when a valid identifier was made.
func (k Kind) TimeOf(id string) time.Time {
	parsed, _ := ulid.Parse(strings.TrimPrefix(id, string(k)))
	return parsed.Timestamp().UTC()
}
