package leads

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"

	"letsrealty.io/api/internal/leads/contact"
)

const sharersPrefix = "shared#"

// sharersKey is the same for every spelling. Its hash is also a duplicate's id, and so differs between agencies.
func (b Agency) sharersKey(c contact.Contact) string {
	sum := sha256.Sum256([]byte(b.agencyID + "/" + c.Identity))
	return sharersPrefix + hex.EncodeToString(sum[:16])
}

// A sharersItem lists the leads that have a contact without owning it. It is apart from the owner's copy, which
// earlier releases rewrite.
type sharersItem struct {
	Leads []string `dynamodbav:"leads"`
	// Dismissed are the leads, the owner too, that the agency has said are different people.
	Dismissed []string `dynamodbav:"dismissed,omitempty"`
	// Version is random, so that an item that was deleted and made again is not taken for the one that was read.
	Version string `dynamodbav:"version"`
}

// A contactIndex is what one look-up found of some contacts: who has them, and their lists of sharers.
type contactIndex struct {
	book  Agency
	leads map[string]Lead
	// lists has an entry for every contact that was looked up, empty if nobody shares it.
	lists map[string]sharersItem
}

// lookUp reads the owners' copies under every spelling, and the lists of sharers, in one call. A second reads the
// sharers, if there are any. With verifyCopies it reads the owners' own items too, because a copy is outdated if the
// first release has rewritten its lead.
func (b Agency) lookUp(ctx context.Context, contacts []contact.Contact, verifyCopies bool) (contactIndex, error) {
	var copyKeys []string
	for _, c := range contacts {
		for _, spelling := range c.Spellings {
			copyKeys = append(copyKeys, contactKey(c.Kind, spelling))
		}
	}
	return b.readContactIndex(ctx, copyKeys, mapped(contacts, b.sharersKey), verifyCopies)
}

// lookUpSharers is lookUp for a caller who does not need the owners.
func (b Agency) lookUpSharers(ctx context.Context, contacts []contact.Contact) (contactIndex, error) {
	return b.readContactIndex(ctx, nil, mapped(contacts, b.sharersKey), false)
}

func (b Agency) readContactIndex(ctx context.Context, copyKeys, listKeys []string, verifyCopies bool) (contactIndex, error) {
	d := contactIndex{book: b}
	stored, err := b.readBatch(ctx, slices.Concat(copyKeys, listKeys))
	if err != nil {
		return d, err
	}
	copies, err := decodeItems[leadItem](stored, copyKeys)
	if err != nil {
		return d, err
	}
	if d.lists, err = decodeItems[sharersItem](stored, listKeys); err != nil {
		return d, err
	}
	if d.leads, err = b.openByID(ctx, copies); err != nil {
		return d, err
	}
	var toRead []string
	if verifyCopies {
		toRead, d.leads = slices.Collect(maps.Keys(d.leads)), map[string]Lead{}
	}
	for _, key := range listKeys {
		list := d.lists[key]
		d.lists[key], toRead = list, append(toRead, list.Leads...)
	}
	// A list can name a lead that an earlier release has merged or erased.
	lookups, err := b.resolve(ctx, toRead...)
	for _, found := range lookups {
		if found.lead != nil {
			d.leads[found.lead.ID] = *found.lead
		}
	}
	return d, err
}

// holders returns the leads that have the contacts: the owners in the order of the contacts and their spellings,
// and then the sharers, oldest first.
func (d contactIndex) holders(contacts ...contact.Contact) (holders []Lead) {
	rest := slices.Sorted(maps.Keys(d.leads))
	take := func(has func(Lead) bool) {
		rest = slices.DeleteFunc(rest, func(id string) bool {
			taken := has(d.leads[id])
			if taken {
				holders = append(holders, d.leads[id])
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

func (d contactIndex) isPlaceholder(c contact.Contact) bool { return len(d.holders(c)) >= MaxHolders }

// give adds a contact to a lead: as its own if nobody owns it, and otherwise as shared. The error says why it could not.
func (d contactIndex) give(lead *Lead, c contact.Contact) error {
	holders := d.holders(c)
	isOwned := len(holders) > 0 && holders[0].owns(c)
	switch {
	case lead.owns(c), lead.shares(c) && isOwned:
	case lead.shares(c):
		lead.own(c)
	case d.isPlaceholder(c):
		return errPlaceholder
	case len(holders) == 0 || !isOwned:
		if !lead.own(c) {
			return fmt.Errorf("does not fit: the lead already has %d %ss", MaxContacts, c.Kind)
		}
	case !lead.share(c):
		return fmt.Errorf("does not fit: the lead already has %d shared contacts", MaxContacts)
	}
	return nil
}
