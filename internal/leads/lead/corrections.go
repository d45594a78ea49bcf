package lead

import (
	"cmp"
	"slices"

	"letsrealty.io/api/internal/leads/contact"
)

// A CorrectedValue is one value that a correction has set, added or removed.
type CorrectedValue struct {
	Kind  CorrectionKind
	Value string
	// Revision is the revision that the lead had before the correction.
	Revision int
}

// A CorrectionKind says what a correction did with a value.
type CorrectionKind string

// The kinds of correction. These strings are stored.
const (
	NameSet        CorrectionKind = "name"
	SourceSet      CorrectionKind = "source"
	ContactAdded   CorrectionKind = "added"
	ContactRemoved CorrectionKind = "removed"
)

func (v CorrectedValue) isOfContact() bool { return v.Kind == ContactAdded || v.Kind == ContactRemoved }

func (v CorrectedValue) contact() contact.Contact { return StoredContacts(v.Value)[0] }

func (v CorrectedValue) replaces(earlier CorrectedValue) bool {
	if v.isOfContact() && earlier.isOfContact() {
		return isSameContact(v.contact(), earlier.contact())
	}
	return v.Kind == earlier.Kind
}

// values are what activities and corrections can give a lead. They do not say whether a contact is owned or
// shared, because that depends on the other leads.
type values struct {
	// Lead has every value but the contacts.
	Lead
	contacts []contact.Contact
}

func (l *Lead) values() values {
	return values{Lead: Lead{Name: l.Name, Source: l.Source}, contacts: l.Contacts()}
}

func isSameContact(a, b contact.Contact) bool { return slices.ContainsFunc(a.Spellings, b.Is) }

func (v *values) indexOf(c contact.Contact) int {
	return slices.IndexFunc(v.contacts, func(given contact.Contact) bool { return isSameContact(given, c) })
}

func (v *values) gave(c contact.Contact) bool { return v.indexOf(c) >= 0 }

func (v *values) add(contacts ...contact.Contact) {
	for _, c := range contacts {
		if !v.gave(c) {
			v.contacts = append(v.contacts, c)
		}
	}
}

// correct applies a correction, and reports whether it had anything to act on.
func (v *values) correct(c CorrectedValue) (hasEffect bool) {
	switch c.Kind {
	case NameSet:
		v.rename(c.Value)
	case SourceSet:
		v.Source = c.Value
	case ContactAdded:
		v.add(c.contact())
	case ContactRemoved:
		if !v.gave(c.contact()) {
			return false
		}
		isRemoved := func(given contact.Contact) bool { return isSameContact(given, c.contact()) }
		v.contacts = slices.DeleteFunc(v.contacts, isRemoved)
	}
	return true
}

// noteCorrection records a correction, in place of any earlier correction of the same value.
func (l *Lead) noteCorrection(kind CorrectionKind, value string) {
	c := CorrectedValue{Kind: kind, Value: value, Revision: l.Revision}
	l.Corrections = slices.DeleteFunc(slices.Clone(l.Corrections), c.replaces)
	l.Corrections = append(l.Corrections, c)
}

// noteCorrections records a correction for each difference between the lead and the values that it had been given.
func (l *Lead) noteCorrections(given values) {
	if l.Name != given.Name {
		l.noteCorrection(NameSet, l.Name)
	}
	if l.Source != given.Source {
		l.noteCorrection(SourceSet, l.Source)
	}
	has := l.values()
	for _, c := range given.contacts {
		if !has.gave(c) {
			l.noteCorrection(ContactRemoved, cmp.Or(c.Value, c.Spellings[0]))
		}
	}
	for _, c := range has.contacts {
		if !given.gave(c) {
			l.noteCorrection(ContactAdded, c.Value)
		}
	}
}
