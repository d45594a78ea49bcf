// Package lead has the rules of a lead: what joining an event, correcting, merging and splitting do to it. They are pure
// functions, and store nothing.
//
// A lead is what its activities and its corrections make it. [History] has both, and works out who gave each value.
package lead

import (
	"cmp"
	"slices"
	"time"

	"letsrealty.io/api/internal/leads/contact"
	"letsrealty.io/api/internal/leads/match"
)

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
	// FirstSeenAt is when its earliest activity occurred.
	FirstSeenAt time.Time
	// Revision grows with every change to the lead. It is 0 until the lead is stored.
	Revision int

	// Merged are the ids of the leads that this one has absorbed. Their activities stay under those ids.
	Merged []string

	// KnownAs are the names that matching knows the lead by, unless Name is the only one.
	KnownAs []string
	// Corrections are those made on this lead, the latest for each value. A lead that it has absorbed keeps its own.
	Corrections []CorrectedValue

	// LastChange is the key of the feed entry of the lead's last change. Later entries must sort after it.
	LastChange string
	// LastActivity is the id of the newest activity since the last change, which tells one that changed no value.
	LastActivity string
	// LastResponse is the record of the newest stored response that shows this revision, if its request changed nothing.
	LastResponse string
}

func (l *Lead) contacts(kind contact.Kind) *[]string {
	if kind == contact.Phone {
		return &l.Phones
	}
	return &l.Emails
}

// Owned lists the lead's emails, and then its phones.
func (l *Lead) Owned() []string { return slices.Concat(l.Emails, l.Phones) }

// Contacts lists all that the lead owns or shares.
func (l *Lead) Contacts() []contact.Contact {
	return StoredContacts(slices.Concat(l.Owned(), l.Shared)...)
}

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

// StoredContacts returns the contacts behind values that leads have.
func StoredContacts(values ...string) []contact.Contact {
	contacts := make([]contact.Contact, len(values))
	for i, value := range values {
		contacts[i] = contact.Stored(contact.KindOf(value), value)
	}
	return contacts
}

// Names returns those that the lead is known by.
func (l *Lead) Names() []string {
	if len(l.KnownAs) > 0 || l.Name == "" {
		return l.KnownAs
	}
	return []string{l.Name}
}

// IsCalled reports whether the lead's name, or a fuller name that it has been sent, has all the words of a query.
func (l *Lead) IsCalled(query string) bool {
	hasWords := func(name string) bool { return match.HasWords(name, query) }
	return hasWords(l.Name) || slices.ContainsFunc(l.KnownAs, hasWords)
}

// learn adds names to those that the lead is known by. The first also fills an empty Name.
func (l *Lead) learn(sent ...string) {
	names := l.Names()
	for _, name := range sent {
		l.Name, names = cmp.Or(l.Name, name), match.Learn(names, name)
	}
	l.setNames(names)
}

func (l *Lead) setNames(names []string) {
	if l.KnownAs = names; slices.Equal(names, []string{l.Name}) {
		l.KnownAs = nil
	}
}

// rename replaces the lead's name. It stays known by the fuller forms of the new one.
func (l *Lead) rename(name string) {
	disagrees := func(known string) bool { return match.Compare(known, name) != match.Agree }
	agreeing := slices.DeleteFunc(slices.Clone(l.KnownAs), disagrees)
	l.Name, l.KnownAs = name, nil
	l.learn(agreeing...)
}

// see takes in the time of an activity.
func (l *Lead) see(at time.Time) {
	if !at.IsZero() && (l.FirstSeenAt.IsZero() || at.Before(l.FirstSeenAt)) {
		l.FirstSeenAt = at
	}
}

// SameValues compares what callers can see.
func (l *Lead) SameValues(other Lead) bool {
	return l.Name == other.Name && l.Source == other.Source && slices.Equal(l.Merged, other.Merged) &&
		l.FirstSeenAt.Equal(other.FirstSeenAt) &&
		slices.Equal(l.Phones, other.Phones) && slices.Equal(l.Emails, other.Emails) && slices.Equal(l.Shared, other.Shared)
}

// IDs lists the lead's own id and those that it has absorbed.
func (l *Lead) IDs() []string { return append([]string{l.ID}, l.Merged...) }

// A Precondition tells whether a caller accepts the lead as it is now.
type Precondition func(Lead) bool
