// Package lead has the rules of a lead: what ingesting an event, correcting, merging, splitting, retracting and erasing
// do to it. The rules are pure functions. Each returns a [Change], and stores nothing.
//
// A lead's values come from its activities and its corrections. A [History] has both, and can work out which of them
// gave each value. That is how a split or a retraction knows what to take away.
package lead

import (
	"cmp"
	"slices"
	"time"

	"letsrealty.io/api/internal/leads/contact"
	"letsrealty.io/api/internal/leads/match"
)

const (
	// MaxContacts is the most phones that a lead can own. The same limit applies to its emails, and to its shared
	// contacts.
	MaxContacts = 5
	// MaxLeadsPerContact is the number of leads at which a contact counts as a placeholder, and is given to no further
	// lead.
	MaxLeadsPerContact = 20
)

// A Lead is one person.
//
// To add a field that callers can see:
//
//  1. Add it here, and compare it in [Lead.SameValues].
//  2. Store it: add it to Lead, FromLead and Value in ../internal/item/lead.go. A test there fails until you do.
//     Leads that are already stored read as the zero value.
//  3. Say how it gets its value: from an event in event.go and join.go, from a PATCH in correct.go, and in a merge in
//     merge.go. Add it to the request bodies Event and Correction in internal/api/wire.go, and in pkg/client.
//  4. If events give it, a split or a retraction must be able to take it away again. Store it on the [Activity] too,
//     replay it in history.go, and give it a [CorrectionKind] so that a corrected value stays. Source is an example.
//  5. Show it: add it to Lead and WireLead in internal/api/wire.go, to Lead in pkg/client, and to the workbook's
//     columns in internal/cli/export.
//
// No operation has to change, because every write of a lead stores the whole item.
type Lead struct {
	ID, Name, Source string
	// Phones and Emails are the contacts that the lead owns.
	Phones, Emails []string
	// Shared are the phones and emails that the lead has without owning them.
	Shared               []string
	CreatedAt, UpdatedAt time.Time
	// FirstSeenAt is when the lead's earliest activity occurred. It is zero if the lead has no activity, which undoing a
	// merge can cause. Callers are shown [Lead.FirstSeen].
	FirstSeenAt time.Time
	// Merged are the ids of the leads that this lead has absorbed. Their activities stay under those ids.
	Merged []string

	// Callers do not see the fields below.

	// Revision grows with every change to the lead. It is 0 until the lead is stored.
	Revision int
	// KnownAs are the names that matching and searching know the lead by. It is empty if Name is the only one.
	KnownAs []string
	// Corrections has the latest correction of each value. An absorbed lead keeps its own, in [Absorbed].
	Corrections []CorrectedValue

	// LastChange is the key of the feed item of the lead's last change. Later feed items must sort after it.
	LastChange string
	// LastActivity is the id of the newest activity of this revision. An activity that gives no value makes no new
	// revision, so only this field shows that the lead has gained one.
	LastActivity string
	// LastResponse does the same for a stored response whose request changed nothing. It is that response's record.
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

// Contacts lists every contact that the lead owns or shares.
func (l *Lead) Contacts() []contact.Contact {
	return StoredContacts(slices.Concat(l.Owned(), l.Shared)...)
}

func (l *Lead) owns(c contact.Contact) bool   { return slices.ContainsFunc(*l.contacts(c.Kind), c.Is) }
func (l *Lead) shares(c contact.Contact) bool { return slices.ContainsFunc(l.Shared, c.Is) }
func (l *Lead) has(c contact.Contact) bool    { return l.owns(c) || l.shares(c) }
func (l *Lead) hasContacts() bool             { return len(l.Phones)+len(l.Emails)+len(l.Shared) > 0 }

// own makes the lead a contact's owner, if it has room. Copies of a Lead share their slices, so
// own, share and drop never modify a slice in place.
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

// StoredContacts converts phones and emails, as a lead stores them, to contacts.
func StoredContacts(values ...string) []contact.Contact {
	contacts := make([]contact.Contact, len(values))
	for i, value := range values {
		contacts[i] = contact.Stored(contact.KindOf(value), value)
	}
	return contacts
}

// Names returns the names that matching knows the lead by.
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

// learn makes the lead known by further names. The first name also fills an empty Name.
func (l *Lead) learn(sent ...string) {
	names := l.Names()
	for _, name := range sent {
		l.Name = cmp.Or(l.Name, name)
		names = match.Learn(names, name)
	}
	l.setNames(names)
}

func (l *Lead) setNames(names []string) {
	l.KnownAs = names
	if slices.Equal(names, []string{l.Name}) {
		l.KnownAs = nil
	}
}

// rename replaces the lead's name. The lead stays known by the names that agree with the new name.
func (l *Lead) rename(name string) {
	disagrees := func(known string) bool { return match.Compare(known, name) != match.Agree }
	agreeing := slices.DeleteFunc(slices.Clone(l.KnownAs), disagrees)
	l.Name = name
	l.KnownAs = nil
	l.learn(agreeing...)
}

// FirstSeen returns FirstSeenAt, or CreatedAt for a lead that has no activity.
func (l *Lead) FirstSeen() time.Time {
	if l.FirstSeenAt.IsZero() {
		return l.CreatedAt
	}
	return l.FirstSeenAt
}

// see moves FirstSeenAt back to the time of an activity, if that is earlier.
func (l *Lead) see(at time.Time) {
	if !at.IsZero() && (l.FirstSeenAt.IsZero() || at.Before(l.FirstSeenAt)) {
		l.FirstSeenAt = at
	}
}

// SameValues reports whether callers would see no difference between two revisions of a lead, apart from UpdatedAt.
func (l *Lead) SameValues(other Lead) bool {
	return l.Name == other.Name &&
		l.Source == other.Source &&
		slices.Equal(l.Phones, other.Phones) &&
		slices.Equal(l.Emails, other.Emails) &&
		slices.Equal(l.Shared, other.Shared) &&
		l.FirstSeenAt.Equal(other.FirstSeenAt) &&
		slices.Equal(l.Merged, other.Merged)
}

// IDs lists the lead's own id, and then the ids of the leads that it has absorbed.
func (l *Lead) IDs() []string { return append([]string{l.ID}, l.Merged...) }

// A Precondition reports whether a caller accepts the lead as it is now. The API makes one from If-Match.
type Precondition func(Lead) bool
