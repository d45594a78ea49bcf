package lead

import (
	"cmp"
	"errors"
	"slices"

	"letsrealty.io/api/internal/leads/contact"
	"letsrealty.io/api/internal/platform/each"
)

// A wantedContact is a contact that the leaving lead of a split should have.
type wantedContact struct {
	contact.Contact
	// held is how that lead had the contact before a merge, if it did.
	held HeldContact
	// isStated is set if the request names the contact, and isGiven if the lead's history gives it.
	isStated, isGiven bool
}

// wantedContacts lists the contacts that the request states, and then the contacts that the history gives. A stated
// list of phones or emails replaces the given contacts of that kind.
func wantedContacts(given values, held []HeldContact, stated Lead, s Split) (wanted []wantedContact) {
	heldAs := func(c contact.Contact) HeldContact {
		if i := slices.IndexFunc(held, func(h HeldContact) bool { return c.Is(h.Value) }); i >= 0 {
			return held[i]
		}
		return HeldContact{}
	}
	for _, c := range stated.Contacts() {
		wanted = append(wanted, wantedContact{Contact: c, held: heldAs(c), isStated: true, isGiven: given.gave(c)})
	}
	heldValues := each.Map(held, func(h HeldContact) string { return h.Value })
	inOrder := values{contacts: StoredContacts(heldValues...)}
	inOrder.add(given.contacts...)
	for _, c := range inOrder.contacts {
		isReplaced := (c.Kind == contact.Phone && s.Phones != nil) || (c.Kind == contact.Email && s.Emails != nil)
		if given.gave(c) && !isReplaced {
			wanted = append(wanted, wantedContact{Contact: c, held: heldAs(c), isGiven: true})
		}
	}
	return wanted
}

// Contacts lists the contacts to look up before calling [SplitPlan.Decide].
func (p SplitPlan) Contacts() []contact.Contact {
	contacts := slices.DeleteFunc(p.before.Contacts(), p.rest.owns)
	for _, w := range p.wanted {
		contacts = append(contacts, w.Contact)
	}
	return contacts
}

// divideContacts gives the leaving lead its contacts.
func (p *SplitPlan) divideContacts(known ContactIndex) error {
	had := p.before.values()
	var returned []HeldContact
	for _, w := range p.wanted {
		// Use the spelling that the lead had, because the stored copy is under that spelling.
		if had.gave(w.Contact) {
			w.Contact = had.contacts[had.indexOf(w.Contact)]
		}
		if w.Value == "" || p.leaving.has(w.Contact) {
			continue
		}
		ownedBeforeMerge := w.held.Value != "" && !w.held.Shared
		if ownedBeforeMerge && p.passOwnership(w.Contact) {
			returned = append(returned, HeldContact{Value: w.Value, Place: w.held.Place})
			continue
		}
		// A contact that the request did not state may be left out. The activities still have it.
		if err := p.handOver(known, w); err != nil && w.isStated {
			return err
		}
	}
	p.rest.restorePlaces(returned)
	if !p.leaving.hasContacts() {
		return invalidField("phones", errors.New("or emails must give the lead that leaves a contact"))
	}
	if !p.rest.hasContacts() && p.before.hasContacts() {
		field := "lead_id"
		if len(p.moved) > 0 {
			field = "activity_ids"
		}
		return invalidField(field,
			errors.New("would leave this lead no phone or email of its own person: add one with PATCH first"))
	}
	return nil
}

// handOver gives the leaving lead a contact. If the other side no longer has the contact, it stays owned or shared as
// it was. If both sides have it, the leaving lead shares it.
func (p *SplitPlan) handOver(known ContactIndex, w wantedContact) error {
	c := w.Contact
	field := string(c.Kind) + "s"
	hasLeft := p.before.has(c) && !p.rest.has(c)
	var err error
	switch {
	case !p.before.has(c) && !w.isGiven && known.ownerOf(c) != "":
		return &ContactTakenError{Field: field, LeadID: known.ownerOf(c)}
	case !p.before.has(c):
		err = known.give(&p.leaving, c)
	case hasLeft && p.before.owns(c):
		p.leaving.own(c) // It fits, because the undivided lead had room for all of its contacts.
	case !hasLeft && known.isPlaceholder(c):
		err = errPlaceholder
	case !p.leaving.share(c):
		err = errNoRoomToShare
	}
	if err != nil {
		return invalidField(field, err)
	}
	return nil
}

// passOwnership makes the leaving lead the owner of a contact that both sides have, and the other side its sharer. It
// reports false, and changes nothing, if either has no room.
func (p *SplitPlan) passOwnership(c contact.Contact) bool {
	if !p.rest.owns(c) {
		return false
	}
	rest, leaving := p.rest, p.leaving
	rest.drop(c)
	if !rest.share(c) || !leaving.own(c) {
		return false
	}
	p.rest, p.leaving = rest, leaving
	return true
}

// restorePlaces puts shared contacts back in the positions that they had before a merge made the lead their owner.
func (l *Lead) restorePlaces(returned []HeldContact) {
	returned = slices.DeleteFunc(returned, func(h HeldContact) bool { return h.Place == 0 })
	slices.SortFunc(returned, func(a, b HeldContact) int { return cmp.Compare(a.Place, b.Place) })
	l.Shared = slices.DeleteFunc(slices.Clone(l.Shared), func(value string) bool {
		return slices.ContainsFunc(returned, func(h HeldContact) bool { return h.Value == value })
	})
	for _, h := range returned {
		l.Shared = slices.Insert(l.Shared, min(h.Place-1, len(l.Shared)), h.Value)
	}
}
