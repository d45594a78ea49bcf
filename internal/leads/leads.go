// Package leads keeps each agency's leads, their activities and the feed of their changes.
//
// Methods that change something return [Writes] and leave the commit to their caller. Every write carries a
// condition on what was read, so a caller whose transaction is cancelled calls the method again.
package leads

import (
	"cmp"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/internal/leads/contact"
	"letsrealty.io/api/internal/leads/match"
)

// Writes are the actions of one DynamoDB transaction.
type Writes = []types.TransactWriteItem

const (
	// MaxContacts is the most phones that a lead can own, the most emails, and the most contacts that it can share.
	MaxContacts = 5
	// MaxHolders is the number of leads at which a contact is a placeholder, and is given to nobody else.
	MaxHolders = 20
)

// A Lead is one person.
type Lead struct {
	ID, Name, Source string
	// Phones and Emails are the contacts that the lead owns, and Shared those that it has without owning them.
	Phones, Emails, Shared []string
	CreatedAt, UpdatedAt   time.Time
	// Revision grows with every change to the lead. It is 0 until the lead is stored.
	Revision int

	// Merged are the ids of the leads that this one has absorbed. Their activities stay under those ids.
	Merged []string

	// knownAs are the names that matching knows the lead by, unless Name is the only one.
	knownAs []string
	// lastChange is the key of the feed entry of the lead's last change. Later entries must sort after it.
	lastChange string
	// rewritten tells that an earlier release has rewritten the lead, so that its items need to be stored again.
	rewritten bool
	// inherited are the keys of profiles that such a release left under the ids that the lead absorbed.
	inherited []string
}

// contactKinds is the order in which contacts decide who a person is.
var contactKinds = []contact.Kind{contact.Email, contact.Phone}

func (l *Lead) contacts(kind contact.Kind) *[]string {
	if kind == contact.Phone {
		return &l.Phones
	}
	return &l.Emails
}

func (l *Lead) owned() []string { return slices.Concat(l.Emails, l.Phones) }

func (l *Lead) owns(c contact.Contact) bool   { return slices.ContainsFunc(*l.contacts(c.Kind), c.Is) }
func (l *Lead) shares(c contact.Contact) bool { return slices.ContainsFunc(l.Shared, c.Is) }
func (l *Lead) has(c contact.Contact) bool    { return l.owns(c) || l.shares(c) }
func (l *Lead) hasContacts() bool             { return len(l.Phones)+len(l.Emails)+len(l.Shared) > 0 }

// own makes the lead a contact's owner, if it has room. Like share and drop, it never changes a list that another
// Lead refers to.
func (l *Lead) own(c contact.Contact) (fits bool) {
	if len(*l.contacts(c.Kind)) >= MaxContacts {
		return false
	}
	l.drop(c)
	*l.contacts(c.Kind) = append(*l.contacts(c.Kind), c.Value)
	return true
}

func (l *Lead) share(c contact.Contact) (fits bool) {
	if len(l.Shared) >= MaxContacts {
		return false
	}
	l.Shared = append(slices.Clip(l.Shared), c.Value)
	return true
}

func (l *Lead) drop(c contact.Contact) {
	for _, values := range []*[]string{l.contacts(c.Kind), &l.Shared} {
		*values = slices.DeleteFunc(slices.Clone(*values), c.Is)
	}
}

// storedContacts returns the contacts behind values that leads have.
func storedContacts(values ...string) []contact.Contact {
	contacts := make([]contact.Contact, len(values))
	for i, value := range values {
		contacts[i] = contact.Stored(contact.KindOf(value), value)
	}
	return contacts
}

// names returns those that the lead is known by.
func (l *Lead) names() []string {
	if len(l.knownAs) > 0 || l.Name == "" {
		return l.knownAs
	}
	return []string{l.Name}
}

// learn adds names to those that the lead is known by. The first also fills an empty Name.
func (l *Lead) learn(sent ...string) {
	names := l.names()
	for _, name := range sent {
		l.Name, names = cmp.Or(l.Name, name), match.Learn(names, name)
	}
	l.setNames(names)
}

func (l *Lead) setNames(names []string) {
	if l.knownAs = names; slices.Equal(names, []string{l.Name}) {
		l.knownAs = nil
	}
}

// rename replaces the lead's name. It stays known by the fuller forms of the new one.
func (l *Lead) rename(name string) {
	disagrees := func(known string) bool { return match.Compare(known, name) != match.Agree }
	agreeing := slices.DeleteFunc(slices.Clone(l.knownAs), disagrees)
	l.Name, l.knownAs = name, nil
	l.learn(agreeing...)
}

// sameValues compares what callers can see.
func (l *Lead) sameValues(other Lead) bool {
	return l.Name == other.Name && l.Source == other.Source && slices.Equal(l.Merged, other.Merged) &&
		slices.Equal(l.Phones, other.Phones) && slices.Equal(l.Emails, other.Emails) && slices.Equal(l.Shared, other.Shared)
}

// ids lists the lead's own id and those that it has absorbed.
func (l *Lead) ids() []string { return append([]string{l.ID}, l.Merged...) }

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
