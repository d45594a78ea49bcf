package lead

import (
	"cmp"
	"errors"
	"slices"

	"letsrealty.io/api/internal/leads/contact"
	"letsrealty.io/api/internal/platform/each"
)

// A wantedContact is one that the lead which leaves in a split should have.
type wantedContact struct {
	contact.Contact
	// held is how the lead had it before a merge, if it did.
	held HeldContact
	// isStated tells that the request names it, and isGiven that the lead's history does.
	isStated, isGiven bool
}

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
	inOrder := values{contacts: StoredContacts(each.Map(held, func(h HeldContact) string { return h.Value })...)}
	inOrder.add(given.contacts...)
	for _, c := range inOrder.contacts {
		if given.gave(c) && (c.Kind != contact.Phone || s.Phones == nil) && (c.Kind != contact.Email || s.Emails == nil) {
			wanted = append(wanted, wantedContact{Contact: c, held: heldAs(c), isGiven: true})
		}
	}
	return wanted
}

// Contacts lists those whose holders Divide and Heirs need to know.
func (p SplitPlan) Contacts() []contact.Contact {
	return append(slices.DeleteFunc(p.before.Contacts(), p.Rest.owns),
		each.Map(p.wanted, func(w wantedContact) contact.Contact { return w.Contact })...)
}

// Divide gives the lead that leaves its contacts. It fails with an *InvalidError or a *ContactTakenError.
func (p SplitPlan) Divide(known ContactIndex) (SplitResult, error) {
	var returned []HeldContact
	for _, w := range p.wanted {
		// The spelling that the lead has is the one whose copy exists.
		if had := p.before.values(); had.gave(w.Contact) {
			w.Contact = had.contacts[had.indexOf(w.Contact)]
		}
		if w.Value == "" || p.Lead.has(w.Contact) {
			continue
		}
		if w.held.Value != "" && !w.held.Shared && p.passOwnership(w.Contact) {
			returned = append(returned, HeldContact{Value: w.Value, Place: w.held.Place})
		} else if err := p.handOver(known, w); err != nil && w.isStated {
			return SplitResult{}, err // of any other, the activities still have what did not fit
		}
	}
	p.Rest.restorePlaces(returned)
	switch {
	case !p.Lead.hasContacts():
		return SplitResult{}, invalidField("phones", errors.New("or emails must give the lead that leaves a contact"))
	case !p.Rest.hasContacts() && p.before.hasContacts():
		field := "lead_id"
		if p.Lead.Revision == 0 {
			field = "activity_ids"
		}
		return SplitResult{}, invalidField(field,
			errors.New("would leave this lead no phone or email of its own person: add one with PATCH first"))
	}
	// What the request stated, and what did not fit, are corrections.
	p.Lead, _ = p.history.Explain(p.Lead)
	return p.SplitResult, nil
}

// handOver gives the lead that leaves a contact: in the role that it had, if it has left the rest, and otherwise as shared.
func (p *SplitPlan) handOver(known ContactIndex, w wantedContact) error {
	c, field := w.Contact, string(w.Kind)+"s"
	var err error
	switch hasLeft := p.before.has(c) && !p.Rest.has(c); {
	case !p.before.has(c) && !w.isGiven && known.ownerOf(c) != "":
		return &ContactTakenError{Field: field, LeadID: known.ownerOf(c)}
	case !p.before.has(c):
		err = known.give(&p.Lead, c)
	case hasLeft && p.before.owns(c):
		p.Lead.own(c) // it fits, because the lead had room for all of them
	case !hasLeft && known.isPlaceholder(c):
		err = errPlaceholder
	case !p.Lead.share(c):
		err = errNoRoomToShare
	}
	if err != nil {
		return invalidField(field, err)
	}
	return nil
}

// passOwnership gives a contact that both sides have to the lead that leaves, if both have room for that.
func (p *SplitPlan) passOwnership(c contact.Contact) bool {
	from, to := p.Rest, p.Lead
	if from.drop(c); !p.Rest.owns(c) || !from.share(c) || !to.own(c) {
		return false
	}
	p.Rest, p.Lead = from, to
	return true
}

// restorePlaces puts shared contacts back where the lead had them before a merge made them its own.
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
