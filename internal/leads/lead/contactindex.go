package lead

import (
	"fmt"
	"maps"
	"slices"

	"letsrealty.io/api/internal/leads/contact"
)

// A ContactIndex has, by id, every lead that owns or shares one of the contacts that were looked up.
type ContactIndex map[string]Lead

// LeadsWith returns the leads that have any of the contacts. The owners come first, in the order of the contacts and
// their spellings. The sharers follow, oldest first.
func (d ContactIndex) LeadsWith(contacts ...contact.Contact) (leads []Lead) {
	rest := slices.Sorted(maps.Keys(d))
	take := func(has func(Lead) bool) {
		rest = slices.DeleteFunc(rest, func(id string) bool {
			taken := has(d[id])
			if taken {
				leads = append(leads, d[id])
			}
			return taken
		})
	}
	for _, c := range contacts {
		for _, spelling := range c.Spellings {
			take(func(l Lead) bool { return slices.Contains(*l.contacts(c.Kind), spelling) })
		}
	}
	take(func(l Lead) bool { return slices.ContainsFunc(contacts, l.shares) })
	return leads
}

var errPlaceholder = fmt.Errorf("is a placeholder: %d leads already have it", MaxLeadsPerContact)

func (d ContactIndex) isPlaceholder(c contact.Contact) bool {
	return len(d.LeadsWith(c)) >= MaxLeadsPerContact
}

// ownerOf returns the id of a contact's owner, or "".
func (d ContactIndex) ownerOf(c contact.Contact) string {
	if leads := d.LeadsWith(c); len(leads) > 0 && leads[0].owns(c) {
		return leads[0].ID
	}
	return ""
}

// give adds a contact to a lead. The lead owns the contact if nobody else has it, and otherwise shares it. A contact
// that has lost its owner can only be owned by a lead that already shares it. The error says why the lead could not
// take it.
func (d ContactIndex) give(l *Lead, c contact.Contact) error {
	switch {
	case l.owns(c), l.shares(c) && d.ownerOf(c) != "":
	case l.shares(c):
		l.own(c)
	case d.isPlaceholder(c):
		return errPlaceholder
	case len(d.LeadsWith(c)) == 0:
		if !l.own(c) {
			return fmt.Errorf("does not fit: the lead already has %d %ss", MaxContacts, c.Kind)
		}
	case !l.share(c):
		return errNoRoomToShare
	}
	return nil
}

var errNoRoomToShare = fmt.Errorf("does not fit: the lead already has %d shared contacts", MaxContacts)

// Heirs decides who gets each contact that a change leaves without an owner: the oldest lead that shares the contact
// and has room to own it. It returns the edits of those leads.
func (d ContactIndex) Heirs(c Change) (edits []Edit) {
	var heirs []Lead
	for _, released := range c.releasedContacts() {
		for _, sharer := range d.LeadsWith(released) {
			isEdited := slices.ContainsFunc(c.Leads, func(e Edit) bool { return e.ID() == sharer.ID })
			if isEdited || !sharer.shares(released) {
				continue
			}
			// One lead can inherit several contacts.
			i := slices.IndexFunc(heirs, func(heir Lead) bool { return heir.ID == sharer.ID })
			if i >= 0 && heirs[i].own(released) {
				break
			}
			if i < 0 && sharer.own(released) {
				heirs = append(heirs, sharer)
				break
			}
		}
	}
	for _, heir := range heirs {
		edits = append(edits, c.Revise(d[heir.ID], heir))
	}
	return edits
}

// releasedContacts lists the contacts that an edited lead owned, and that no edited lead has afterwards.
func (c Change) releasedContacts() (released []contact.Contact) {
	for _, e := range c.Leads {
		if !e.IsRevision() {
			continue
		}
		for _, owned := range StoredContacts(e.Before.Owned()...) {
			stillHas := func(other Edit) bool { return other.After != nil && other.After.has(owned) }
			if !slices.ContainsFunc(c.Leads, stillHas) {
				released = append(released, owned)
			}
		}
	}
	return released
}
