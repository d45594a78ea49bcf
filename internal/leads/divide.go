package leads

import (
	"context"
	"errors"
	"slices"
	"strings"

	"letsrealty.io/api/internal/leads/contact"
	"letsrealty.io/api/internal/leads/match"
)

// A activitySummary is what one side's activities say of their person, each thing once.
type activitySummary struct {
	activities int
	names      []string
	contacts   []contact.Contact
	// firstGiven has the id of the oldest activity that gave each of the contacts.
	firstGiven []string
}

func (t *activitySummary) add(a activityItem, country string) {
	if t.activities++; a.Person == nil {
		return
	}
	if name := strings.TrimSpace(singleLine(a.Person.Name)); name != "" && !slices.Contains(t.names, name) {
		t.names = append(t.names, name)
	}
	for _, c := range identifying(Person(*a.Person).contacts(country)) {
		if i := t.indexOf(c); i >= 0 {
			t.firstGiven[i] = min(t.firstGiven[i], a.ID)
		} else {
			t.contacts, t.firstGiven = append(t.contacts, c), append(t.firstGiven, a.ID)
		}
	}
}

func (t *activitySummary) gave(c contact.Contact) bool { return t.indexOf(c) >= 0 }

// gaveBefore tells whether both sides gave a contact, and this one did first.
func (t *activitySummary) gaveBefore(other *activitySummary, c contact.Contact) bool {
	own, others := t.indexOf(c), other.indexOf(c)
	return own >= 0 && others >= 0 && t.firstGiven[own] < other.firstGiven[others]
}

func (t *activitySummary) indexOf(c contact.Contact) int {
	return slices.IndexFunc(t.contacts, func(given contact.Contact) bool {
		return slices.ContainsFunc(c.Spellings, given.Is)
	})
}

// divide shares out a lead's names and contacts between what stays of it and what leaves. It returns the contactIndex
// that covers those contacts.
func (b Agency) divide(ctx context.Context, rest *Lead, leaving *splitResult, s Split, country string) (contactIndex, error) {
	var theirs, ours activitySummary
	for _, a := range leaving.activities {
		theirs.add(a, country)
	}
	for a, err := range b.activityItems(ctx, *rest) {
		if err != nil {
			return contactIndex{}, err
		}
		if !slices.ContainsFunc(leaving.activities, func(moved activityItem) bool { return moved.ID == a.ID }) {
			ours.add(a, country)
		}
	}
	if ours.activities == 0 && s.LeadID == "" {
		return contactIndex{}, invalidField("activity_ids", errors.New("must leave the lead at least one activity"))
	}

	lead := &leaving.lead
	lead.learn(theirs.names...)
	stated, _, err := Correction{Name: s.Name, Phones: s.Phones, Emails: s.Emails}.applyTo(*lead, country)
	if err != nil {
		return contactIndex{}, err
	}
	lead.Name, lead.knownAs = stated.Name, stated.knownAs
	rest.forget(theirs.names, ours.names)

	isStated := func(c contact.Contact) bool {
		return (c.Kind == contact.Phone && s.Phones != nil) || (c.Kind == contact.Email && s.Emails != nil)
	}
	wanted := append(storedContacts(stated.owned()...), slices.DeleteFunc(slices.Clone(theirs.contacts), isStated)...)
	known, err := b.lookUp(ctx, append(storedContacts(rest.Shared...), wanted...), false)
	if err != nil {
		return contactIndex{}, err
	}
	for _, c := range wanted {
		if err := known.handOver(c, rest, lead, ours.gave(c), isStated(c)); err != nil {
			return contactIndex{}, err
		}
	}
	for _, c := range storedContacts(lead.Shared...) {
		// Whoever gave a contact first owned it before the merge.
		if s.LeadID != "" && rest.owns(c) && theirs.gaveBefore(&ours, c) {
			passOwnership(c, rest, lead)
		}
	}
	if !lead.hasContacts() && s.LeadID == "" && len(wanted) == 0 {
		return contactIndex{}, invalidField(
			"phones",
			errors.New("or emails is required, because the activities give no contact"),
		)
	}
	return known, nil
}

// handOver gives the lead that leaves a contact, and takes it from the rest unless that side gave it too. A contact
// that the request states and nobody else gave moves even if it is the rest's last.
func (d contactIndex) handOver(c contact.Contact, rest, lead *Lead, isGivenByBoth, isStated bool) error {
	had := *rest
	// The spelling that the lead has is the one whose copy exists.
	if i := slices.IndexFunc(rest.owned(), c.Is); i >= 0 {
		c = contact.Stored(c.Kind, rest.owned()[i])
	}
	if c.Value == "" || lead.has(c) {
		return nil
	}
	if rest.drop(c); isGivenByBoth || (!rest.hasContacts() && !isStated) {
		*rest = had
	}
	var err error
	switch {
	case had.owns(c) && !rest.has(c):
		if !lead.own(c) {
			*rest = had
		}
	case had.shares(c) && !rest.has(c):
		if !lead.share(c) {
			*rest = had
		}
	default:
		err = d.give(lead, c)
	}
	if !isStated {
		return nil // the activities still have what did not fit
	}
	if holders := d.holders(c); !had.has(c) && len(holders) > 0 && holders[0].owns(c) {
		return &ContactTakenError{Field: string(c.Kind) + "s", LeadID: holders[0].ID}
	}
	if err != nil {
		return invalidField(string(c.Kind)+"s", err)
	}
	return nil
}

// passOwnership makes a contact's owner and a lead that shares it change places, if both have room.
func passOwnership(c contact.Contact, owner, sharer *Lead) {
	from, to := *owner, *sharer
	if from.drop(c); from.share(c) && to.own(c) {
		*owner, *sharer = from, to
	}
}

// forget makes the lead known by the names of the activities that stay. Its own name goes only if those that leave
// alone gave it.
func (l *Lead) forget(theirs, ours []string) {
	l.knownAs = nil
	if slices.Contains(theirs, l.Name) && !slices.Contains(ours, l.Name) {
		l.Name = ""
	}
	// A name that no activity gave is a correction, and outranks those that differ from it.
	isCorrected := l.Name != "" && !slices.Contains(ours, l.Name)
	// Some activities of the person who leaves can stay, such as those sent during a wrong merge. Their names must not
	// draw that person's next events back, so they too count only if they agree with the lead's.
	var doubtful []string
	for _, name := range ours {
		if isCorrected || match.CompareAll([]string{name}, theirs) == match.Agree {
			doubtful = append(doubtful, name)
		} else {
			l.learn(name)
		}
	}
	for _, name := range doubtful {
		if l.Name == "" || match.Compare(name, l.Name) == match.Agree {
			l.learn(name)
		}
	}
}
