// Package match decides who is who: whether two names agree, and which lead an event belongs to. It stores nothing.
//
// Titles, nicknames and the other words that it knows are in the files under words/.
package match

import (
	"slices"

	"letsrealty.io/api/internal/leads/contact"
)

// An Event is the name and contacts that a caller has sent for a person.
type Event struct {
	Name     string
	Contacts []contact.Contact
}

// A Candidate is a lead that owns or shares one of an event's contacts.
type Candidate struct {
	// Names are the names that the lead is known by. See [Learn].
	Names         []string
	Owned, Shared []string
}

func (c Candidate) owns(wanted contact.Contact) bool { return slices.ContainsFunc(c.Owned, wanted.Is) }

func (c Candidate) has(wanted contact.Contact) bool {
	return c.owns(wanted) || slices.ContainsFunc(c.Shared, wanted.Is)
}

// Choose returns the index of the candidate that the event joins. In doubt it joins none, because two leads are
// easier to merge than one is to split. The candidates must be all the leads that have the event's contacts.
func Choose(e Event, candidates []Candidate) (index int, found bool) {
	var all []evidence
	for i := range candidates {
		all = append(all, weigh(e, candidates, i))
	}
	for _, rule := range []func(evidence) bool{hasAgreeingName, hasTwoPrivateContacts, hasPrivateContactAndNoName} {
		passing := slices.DeleteFunc(slices.Clone(all), func(v evidence) bool { return !rule(v) })
		if len(passing) == 0 {
			continue
		}
		slices.SortStableFunc(passing, func(a, b evidence) int { return slices.Compare(b.strength(), a.strength()) })
		best := passing[0]
		isTied := len(passing) > 1 && slices.Equal(best.strength(), passing[1].strength())
		// Candidates that each have a contact to themselves are not rivals: the event shows that they are one person.
		if !isTied || best.unshared > 0 {
			return best.index, true
		}
	}
	return chooseNameless(e, candidates)
}

// The rules for joining a candidate, in the order in which Choose tries them.

func hasAgreeingName(v evidence) bool {
	return v.names == Agree && !v.isNamesake && (!v.isInDoubt || v.dispelsDoubt)
}

func hasTwoPrivateContacts(v evidence) bool {
	return v.unshared >= 2 && (v.names != Differ || !v.hasOtherMobile)
}

func hasPrivateContactAndNoName(v evidence) bool {
	return v.names == SayNothing && v.unshared > 0 && !v.conflicts
}

// chooseNameless keeps a call log from making a lead for each call from a line that several people share. If several
// nameless leads have the event's contacts, it takes the first of those with the fewest contacts.
func chooseNameless(e Event, candidates []Candidate) (index int, found bool) {
	if len(parseName(e.Name).words) > 0 {
		return 0, false
	}
	size := func(c Candidate) int { return len(c.Owned) + len(c.Shared) }
	for i, c := range candidates {
		sharesAll := !slices.ContainsFunc(e.Contacts, func(sent contact.Contact) bool {
			return !c.has(sent) || isUnshared(sent, candidates, i)
		})
		isNameless := !slices.ContainsFunc(c.Names, func(text string) bool { return len(parseName(text).words) > 0 })
		if sharesAll && isNameless && (!found || size(c) < size(candidates[index])) {
			index, found = i, true
		}
	}
	return index, found
}

// evidence is what speaks for and against one candidate.
type evidence struct {
	index      int
	names      Verdict
	isSameName bool
	// isInDoubt is set if the names agree only when a difference is forgiven. dispelsDoubt is set if the contacts allow
	// that.
	isInDoubt, dispelsDoubt bool
	// fitsFullName is set if a name of the candidate has every word of the event's name.
	fitsFullName bool
	// These count the event's contacts that the candidate has, owns, and has to itself.
	had, owned, ownedEmails, unshared, unsharedEmails int
	// conflicts is set if the event and the candidate each have a phone, or each an email, that the other lacks.
	conflicts bool
	// hasOtherMobile is the same for mobiles alone.
	hasOtherMobile bool
	// isNamesake is set if the names agree, but the contacts show two people, such as a father and a son.
	isNamesake bool
}

// strength ranks the candidates that pass one rule. The owner of a shared contact is merely whoever sent it first,
// so an owner ranks below a sharer whose name explains more of the event's name.
func (v evidence) strength() []int {
	return []int{
		v.unshared,
		v.unsharedEmails,
		v.had,
		countOf(!v.isInDoubt),
		countOf(v.fitsFullName),
		v.owned,
		v.ownedEmails,
		countOf(v.isSameName),
	}
}

func countOf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

func weigh(e Event, candidates []Candidate, index int) evidence {
	c := candidates[index]
	v := evidence{index: index}
	var privateLine contact.LineType
	onlyOnLandlines := true
	for _, sent := range e.Contacts {
		if !c.has(sent) {
			continue
		}
		isEmail := countOf(sent.Kind == contact.Email)
		line := sent.LineType()
		v.had++
		onlyOnLandlines = onlyOnLandlines && line == contact.Landline
		if c.owns(sent) {
			v.owned++
			v.ownedEmails += isEmail
		}
		if isUnshared(sent, candidates, index) {
			v.unshared++
			v.unsharedEmails += isEmail
			privateLine = max(privateLine, line)
		}
	}
	v.compareNames(parseName(e.Name), c.Names, privateLine)

	differsIn := func(kind contact.Kind, counts func(contact.Contact) bool) bool {
		eventHasOwn := slices.ContainsFunc(e.Contacts, func(sent contact.Contact) bool {
			return sent.Kind == kind && sent.Value != "" && !c.has(sent) && counts(sent)
		})
		return eventHasOwn && slices.ContainsFunc(c.Owned, func(value string) bool {
			isSent := slices.ContainsFunc(e.Contacts, func(sent contact.Contact) bool { return sent.Is(value) })
			return contact.KindOf(value) == kind && !isSent && counts(contact.Stored(kind, value))
		})
	}
	always := func(contact.Contact) bool { return true }
	isPersonal := func(c contact.Contact) bool { return c.LineType() != contact.Landline }
	otherEmails := differsIn(contact.Email, always)
	v.conflicts = otherEmails || differsIn(contact.Phone, always)
	v.hasOtherMobile = differsIn(contact.Phone, isPersonal)
	v.dispelsDoubt = v.showsOnePerson(e, c, privateLine)
	if v.isSameName {
		v.isNamesake = onlyOnLandlines && otherEmails && v.hasOtherMobile
	} else {
		v.isNamesake = (onlyOnLandlines && otherEmails) || (v.unshared == 0 && v.hasOtherMobile)
	}
	return v
}

// showsOnePerson reports whether nothing in the contacts suggests two people. If the common contact is a line that
// anyone may answer, any contact that only one side has does suggest two.
func (v evidence) showsOnePerson(e Event, c Candidate, privateLine contact.LineType) bool {
	held := slices.Concat(c.Owned, c.Shared)
	phones := 0
	for _, value := range held {
		phones += countOf(contact.KindOf(value) == contact.Phone)
	}
	for _, sent := range e.Contacts {
		phones += countOf(sent.Kind == contact.Phone && !c.has(sent))
	}
	switch {
	case privateLine == contact.Mobile || v.unshared > 1:
		return true
	case v.unsharedEmails > 0:
		return !v.hasOtherMobile
	case privateLine == contact.MobileOrLandline:
		return phones == 1 && !v.conflicts
	}
	return v.had == len(e.Contacts) && v.had == len(held)
}

// isUnshared reports whether no other person than the candidate has the contact. Leads that have one mobile and agree
// in name are one person who has not been merged yet, and so are two stored leads that own two spellings of one line.
func isUnshared(c contact.Contact, candidates []Candidate, index int) bool {
	own := candidates[index]
	for i, other := range candidates {
		if i == index || !other.has(c) {
			continue
		}
		isSamePerson := other.owns(c) || (c.LineType() == contact.Mobile && CompareAll(own.Names, other.Names) == Agree)
		if !own.owns(c) || !isSamePerson {
			return false
		}
	}
	return true
}

// compareNames records the best verdict on any of a lead's names. privateLine is the most personal kind of phone that
// only the event and this lead have.
func (v *evidence) compareNames(sent name, names []string, privateLine contact.LineType) {
	// Where a number does not show whether it is a mobile, a word that is a known given name still counts.
	isProfile := func(n name) bool {
		return n.isOneWord() &&
			(privateLine == contact.Mobile || (privateLine == contact.MobileOrLandline && !isGiven(n.words[0])))
	}
	if len(names) == 0 {
		v.names = SayNothing
	}
	for _, text := range names {
		n := parseName(text)
		one, isInDoubt := sent.compare(n)
		if one == Agree {
			v.isInDoubt = isInDoubt && (v.isInDoubt || v.names != Agree)
		}
		if one == Differ && (isProfile(sent) || (isProfile(n) && !hasRealName(names))) {
			one = SayNothing
		}
		v.names = max(v.names, one)
		if one == Agree {
			v.isSameName = v.isSameName || sent.isVerySame(n)
			v.fitsFullName = v.fitsFullName || len(n.words) >= len(sent.words)
		}
	}
}
