// Package leads keeps each agency's leads, their activities and the feed of their changes.
//
// Methods that change something return [Writes] and leave the commit to their caller. Every write carries a
// condition on what was read, so a caller whose transaction is cancelled calls the method again.
package leads

import (
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/internal/leads/contact"
)

// Writes are the actions of one DynamoDB transaction.
type Writes = []types.TransactWriteItem

// MaxContacts is the most phones that a lead can have, and the most emails.
const MaxContacts = 5

// A Lead is one person.
type Lead struct {
	ID, Name, Source     string
	Phones, Emails       []string
	CreatedAt, UpdatedAt time.Time
	// Revision grows with every change to the lead. It is 0 until the lead is stored.
	Revision int

	// merged are the ids of the leads that this one has absorbed. Their activities stay under those ids.
	merged []string
	// lastChange is the key of the feed entry of the lead's last change. Later entries must sort after it.
	lastChange string
	// rewritten tells that the first release has rewritten the lead, which leaves some of its copies outdated.
	rewritten bool
}

// contactKinds is the order in which contacts decide who a person is.
var contactKinds = []contact.Kind{contact.Email, contact.Phone}

func (l *Lead) contacts(kind contact.Kind) *[]string {
	if kind == contact.Phone {
		return &l.Phones
	}
	return &l.Emails
}

func (l *Lead) has(c contact.Contact) bool { return slices.ContainsFunc(*l.contacts(c.Kind), c.Is) }

// add gives the lead a contact, if there is room for it. It never changes a list that another Lead shares.
func (l *Lead) add(c contact.Contact) (fits bool) {
	values := l.contacts(c.Kind)
	if len(*values) >= MaxContacts {
		return false
	}
	*values = append(slices.Clip(*values), c.Value)
	return true
}

func (l *Lead) sameValues(other Lead) bool {
	return l.Name == other.Name && l.Source == other.Source &&
		slices.Equal(l.Phones, other.Phones) && slices.Equal(l.Emails, other.Emails)
}

// ids lists the lead's own id and those that it has absorbed.
func (l *Lead) ids() []string { return append([]string{l.ID}, l.merged...) }

// A Precondition tells whether a caller accepts the lead as it is now.
type Precondition func(Lead) bool

// A Person is how a caller describes someone.
type Person struct {
	Name, Phone, Email string
	// Phones and Emails are further ones.
	Phones, Emails []string
}

// TypeNote is the type of an activity that is a note and not an ingested event.
const TypeNote = "note"

// An Activity is an ingested event or a note.
type Activity struct {
	ID, LeadID, Type, Source string
	// Person is as it was sent. A note has none.
	Person                *Person
	Message, Text         string
	Metadata              map[string]string
	OccurredAt, CreatedAt time.Time
}
