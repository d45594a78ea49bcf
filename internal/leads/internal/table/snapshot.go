package table

import (
	"context"
	"slices"

	"letsrealty.io/api/internal/leads/contact"
	"letsrealty.io/api/internal/leads/internal/item"
	"letsrealty.io/api/internal/leads/internal/partition"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/each"
)

// A Snapshot is what the table held about some contacts when they were looked up. An operation decides from its index,
// and passes it on to [Agency.Writes]. The zero value serves for a change that touches no shared contact.
type Snapshot struct {
	lead.ContactIndex
	// sharers has an entry, by sort key, for every contact that was looked up. It is empty if nobody shares the contact.
	sharers map[string]item.Sharers
	// external is the item of the event's external id, if that id has been used.
	external dynamo.Item
}

// IsRepeat reports whether the event that was looked up has an external id that is already in use.
func (s Snapshot) IsRepeat() bool { return s.external != nil }

// LookUp loads the leads that own or share the contacts, under any spelling. That takes one call, and a second if any
// of the contacts is shared.
func (a Agency) LookUp(ctx context.Context, contacts []contact.Contact) (Snapshot, error) {
	return a.readSnapshot(ctx, spellingKeys(contacts), a.sharersKeys(contacts), "")
}

// LookUpEvent looks up an event's contacts, and in the same call its external id.
func (a Agency) LookUpEvent(ctx context.Context, event lead.ValidEvent) (Snapshot, error) {
	externalKey := ""
	if event.ExternalID != "" {
		externalKey = item.ExternalKey(event.Source, event.ExternalID)
	}
	contacts := event.Contacts()
	return a.readSnapshot(ctx, spellingKeys(contacts), a.sharersKeys(contacts), externalKey)
}

// LookUpSharers loads the leads that share the contacts, for a caller who does not need the owners.
func (a Agency) LookUpSharers(ctx context.Context, contacts []contact.Contact) (Snapshot, error) {
	return a.readSnapshot(ctx, nil, a.sharersKeys(contacts), "")
}

// LookUpDuplicates loads the duplicates with the sort keys of these lists of sharers. It leaves out a list whose
// contact has fewer than two leads.
func (a Agency) LookUpDuplicates(ctx context.Context, sharersKeys []string) (Snapshot, []lead.Duplicate, error) {
	// A list's key is a hash, so only the sharers can say which contact it is for. The owners are read afterwards.
	known, err := a.readSnapshot(ctx, nil, sharersKeys, "")
	if err != nil {
		return Snapshot{}, nil, err
	}
	contacts := map[string]contact.Contact{}
	var spellings []contact.Contact
	for _, sharer := range known.ContactIndex {
		for _, c := range lead.StoredContacts(sharer.Shared...) {
			key := item.SharersKey(a.ID, c)
			// Sharers can spell the contact differently. Taking the greatest spelling keeps the answer stable.
			if slices.Contains(sharersKeys, key) && c.Value > contacts[key].Value {
				contacts[key] = c
				spellings = append(spellings, c)
			}
		}
	}
	owners, err := a.readLeads(ctx, spellingKeys(spellings))
	if err != nil {
		return Snapshot{}, nil, err
	}
	for id, owner := range owners {
		if owner.Revision > known.ContactIndex[id].Revision {
			known.ContactIndex[id] = owner
		}
	}
	var duplicates []lead.Duplicate
	for _, key := range sharersKeys {
		if leads := known.LeadsWith(contacts[key]); len(leads) > 1 {
			duplicates = append(duplicates, lead.Duplicate{
				ID:           item.DuplicateID(key),
				Contact:      contacts[key].Value,
				Leads:        leads,
				DismissedIDs: known.sharers[key].Dismissed,
			})
		}
	}
	return known, duplicates, nil
}

// spellingKeys lists every sort key under which the owners of the contacts could have a copy.
func spellingKeys(contacts []contact.Contact) (keys []string) {
	for _, c := range contacts {
		for _, spelling := range c.Spellings {
			keys = append(keys, item.CopyKey(c.Kind, spelling))
		}
	}
	return keys
}

func (a Agency) sharersKeys(contacts []contact.Contact) []string {
	return each.Map(contacts, func(c contact.Contact) string { return item.SharersKey(a.ID, c) })
}

func (a Agency) readSnapshot(
	ctx context.Context,
	copyKeys, sharersKeys []string,
	externalKey string,
) (Snapshot, error) {
	keys := slices.Concat(copyKeys, sharersKeys)
	if externalKey != "" {
		keys = append(keys, externalKey)
	}
	stored, err := a.Items.ReadBatch(ctx, keys)
	if err != nil {
		return Snapshot{}, err
	}
	owners, err := decodeLeads(stored, copyKeys)
	if err != nil {
		return Snapshot{}, err
	}
	known := Snapshot{ContactIndex: owners, sharers: map[string]item.Sharers{}, external: stored[externalKey]}
	var sharerIDs []string
	for _, key := range sharersKeys {
		known.sharers[key], err = partition.Decode[item.Sharers](stored[key])
		if err != nil {
			return Snapshot{}, err
		}
		sharerIDs = append(sharerIDs, known.sharers[key].Leads...)
	}
	// A sharer can have been merged or erased since its list was read.
	lookups, err := a.Resolve(ctx, sharerIDs...)
	if err != nil {
		return Snapshot{}, err
	}
	for _, found := range lookups {
		if found.Lead != nil {
			known.ContactIndex[found.Lead.ID] = *found.Lead
		}
	}
	return known, nil
}
