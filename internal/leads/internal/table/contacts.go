package table

import (
	"context"
	"slices"

	"letsrealty.io/api/internal/leads/contact"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/each"
)

// A SharersItem lists the leads that have a contact without owning it.
type SharersItem struct {
	Leads []string `dynamodbav:"leads"`
	// Dismissed are the leads, the owner too, that the agency has said are different people.
	Dismissed []string `dynamodbav:"dismissed,omitempty"`
	// Version is random, so that an item that was deleted and made again is not taken for the one that was read.
	Version string `dynamodbav:"version"`
}

// Contacts is what one look-up found of some contacts: who has them, and their lists of sharers.
type Contacts struct {
	lead.ContactIndex
	// Lists has an entry for every contact that was looked up, empty if nobody shares it.
	Lists map[string]SharersItem
	// Others has, by sort key, whatever else the look-up found.
	Others map[string]dynamo.Item
}

// LookUp reads the owners' copies under every spelling, and the lists of sharers, in one call. A second reads the
// sharers, if there are any. The first call also reads any further keys.
func (p Partition) LookUp(ctx context.Context, contacts []contact.Contact, otherKeys ...string) (Contacts, error) {
	return p.ReadContacts(ctx, SpellingKeys(contacts...), each.Map(contacts, p.SharersKey), otherKeys...)
}

// LookUpSharers is LookUp for a caller who does not need the owners.
func (p Partition) LookUpSharers(ctx context.Context, contacts []contact.Contact) (Contacts, error) {
	return p.ReadContacts(ctx, nil, each.Map(contacts, p.SharersKey))
}

// ReadContacts is LookUp by sort keys.
func (p Partition) ReadContacts(
	ctx context.Context,
	copyKeys, listKeys []string,
	otherKeys ...string,
) (c Contacts, err error) {
	stored, err := p.ReadBatch(ctx, slices.Concat(copyKeys, listKeys, otherKeys))
	if err != nil {
		return c, err
	}
	c.Others = stored
	if c.ContactIndex, err = decodeLeads(stored, copyKeys); err != nil {
		return c, err
	}
	if c.Lists, err = DecodeItems[SharersItem](stored, listKeys); err != nil {
		return c, err
	}
	var sharerIDs []string
	for _, key := range listKeys {
		list := c.Lists[key]
		c.Lists[key], sharerIDs = list, append(sharerIDs, list.Leads...)
	}
	// A sharer can have been merged or erased since its list was read.
	lookups, err := p.Resolve(ctx, sharerIDs...)
	for _, found := range lookups {
		if found.Lead != nil {
			c.ContactIndex[found.Lead.ID] = *found.Lead
		}
	}
	return c, err
}
