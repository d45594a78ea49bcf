package lead

import (
	"fmt"
	"maps"
	"slices"

	"letsrealty.io/api/internal/leads/contact"
)

// A ContactIndex has, by id, every lead that owns or shares one of some contacts.
type ContactIndex map[string]Lead

// Holders returns the leads that have the contacts: the owners in the order of the contacts and their spellings,
// and then the sharers, oldest first.
func (d ContactIndex) Holders(contacts ...contact.Contact) (holders []Lead) {
	rest := slices.Sorted(maps.Keys(d))
	take := func(has func(Lead) bool) {
		rest = slices.DeleteFunc(rest, func(id string) bool {
			taken := has(d[id])
			if taken {
				holders = append(holders, d[id])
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
	return holders
}

var errPlaceholder = fmt.Errorf("is a placeholder: %d leads already have it", MaxHolders)

func (d ContactIndex) isPlaceholder(c contact.Contact) bool { return len(d.Holders(c)) >= MaxHolders }

// ownerOf returns the id of a contact's owner, or "".
func (d ContactIndex) ownerOf(c contact.Contact) string {
	if holders := d.Holders(c); len(holders) > 0 && holders[0].owns(c) {
		return holders[0].ID
	}
	return ""
}

// give adds a contact to a lead: as its own if nobody has it, and otherwise as shared. One that has lost its owner goes
// only to a lead that shares it already. The error says why it could not.
func (d ContactIndex) give(l *Lead, c contact.Contact) error {
	switch {
	case l.owns(c), l.shares(c) && d.ownerOf(c) != "":
	case l.shares(c):
		l.own(c)
	case d.isPlaceholder(c):
		return errPlaceholder
	case len(d.Holders(c)) == 0:
		if !l.own(c) {
			return fmt.Errorf("does not fit: the lead already has %d %ss", MaxContacts, c.Kind)
		}
	case !l.share(c):
		return errNoRoomToShare
	}
	return nil
}

var errNoRoomToShare = fmt.Errorf("does not fit: the lead already has %d shared contacts", MaxContacts)

// An Edit is one lead as it was read, and as it is to be. A new lead has no revision before, and one that goes has
// no After.
type Edit struct {
	Before Lead
	After  *Lead
}

// ID is that of the edited lead.
func (e Edit) ID() string {
	if e.After != nil {
		return e.After.ID
	}
	return e.Before.ID
}

// Heirs gives each contact that the edits let go to the oldest lead that shares it and has room.
func (d ContactIndex) Heirs(edits ...Edit) (heirs []Edit) {
	for _, e := range edits {
		for _, c := range StoredContacts(e.Before.Owned()...) {
			if slices.ContainsFunc(edits, func(other Edit) bool { return other.After != nil && other.After.has(c) }) {
				continue
			}
			for _, sharer := range d.Holders(c) {
				isSharer := func(other Edit) bool { return other.ID() == sharer.ID }
				i, heir := slices.IndexFunc(heirs, isSharer), new(sharer)
				if i >= 0 {
					heir = heirs[i].After
				}
				if !slices.ContainsFunc(edits, isSharer) && sharer.shares(c) && heir.own(c) {
					if i < 0 {
						heirs = append(heirs, Edit{Before: sharer, After: heir})
					}
					break
				}
			}
		}
	}
	return heirs
}
