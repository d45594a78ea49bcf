package lead

import (
	"errors"
	"fmt"
	"time"
)

var (
	// ErrNotFound means that the agency has no such lead.
	ErrNotFound = errors.New("no such lead")
	// ErrNoActivity means that the lead has no such activity.
	ErrNoActivity = errors.New("no such activity")
	// ErrStale means that a Precondition did not hold.
	ErrStale = errors.New("the lead has changed")
	// ErrTooManyContacts means that two leads have more than MaxContacts phones, emails or shared contacts between them.
	ErrTooManyContacts = errors.New("the contacts of both leads do not fit in one")
	// ErrTooLargeToSplit means that a split would move more than one transaction can.
	ErrTooLargeToSplit = errors.New("too much to split off at once")
	// ErrNoDuplicate means that the agency has no duplicate with that id.
	ErrNoDuplicate = errors.New("no such duplicate")
	// ErrOtherNotFound means that the lead to absorb in a merge does not exist. It wraps ErrNotFound.
	ErrOtherNotFound = fmt.Errorf("%w to absorb", ErrNotFound)
	// ErrNotMigrated means that the agency's data is not yet in the format that this code reads.
	ErrNotMigrated = errors.New("the stored data needs `letsrealty migrate`")
	// ErrTooManyMerges means that a lead would have absorbed more than MaxMerged others.
	ErrTooManyMerges = errors.New("too many leads merged into one")
)

// A FieldError says what to change in one field.
type FieldError struct{ Field, Message string }

// An InvalidError lists the fields of a request that are not valid.
type InvalidError struct{ Faults []FieldError }

func (e *InvalidError) Error() string { return fmt.Sprintf("%d fields are not valid", len(e.Faults)) }

// An ErasedError says that a lead has been erased, when, and with which API key if that is known. It wraps
// [ErrNotFound].
type ErasedError struct {
	At    time.Time
	KeyID string
}

func (e *ErasedError) Error() string { return "the lead was erased" }
func (e *ErasedError) Unwrap() error { return ErrNotFound }

// An ErasedEventError says that an event's external id has been used by an activity whose person has been erased.
type ErasedEventError struct{}

func (e *ErasedEventError) Error() string { return "the event's person was erased" }

// A MergedError says that the id to erase was merged into another lead. Only the survivor's id can be erased.
type MergedError struct{ SurvivorID string }

func (e *MergedError) Error() string { return "the lead was merged into " + e.SurvivorID }

// A ContactTakenError says that the phone or email in a field belongs to another lead.
type ContactTakenError struct{ Field, LeadID string }

func (e *ContactTakenError) Error() string { return e.Field + " belongs to " + e.LeadID }

// faults collects what is wrong with a request's fields.
type faults []FieldError

func (f *faults) check(field string, err error) {
	if err != nil {
		*f = append(*f, FieldError{Field: field, Message: err.Error()})
	}
}

func invalidField(field string, err error) error {
	return &InvalidError{Faults: []FieldError{{Field: field, Message: err.Error()}}}
}
