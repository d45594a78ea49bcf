package leads

import (
	"context"
	"maps"
	"slices"

	"letsrealty.io/api/internal/leads/contact"
	"letsrealty.io/api/internal/platform/ids"
)

// Get returns the lead that answers for an id, which after a merge is the survivor, or ErrNotFound.
func (b Book) Get(ctx context.Context, id string) (Lead, error) {
	lookups, err := b.resolve(ctx, id)
	if err != nil {
		return Lead{}, err
	}
	if lookups[id].lead == nil {
		return Lead{}, ErrNotFound
	}
	return *lookups[id].lead, nil
}

// A lookup is what became of an id. The zero value means that the table knows nothing of it.
type lookup struct {
	lead *Lead
	// erasing lists the ids that an unfinished erasure of the lead still has to sweep.
	erasing []string
}

// resolve follows each id through any merges. It reads a lead before the item that replaces it, so that a merge
// between the two reads cannot hide both.
func (b Book) resolve(ctx context.Context, leadIDs ...string) (map[string]lookup, error) {
	leadIDs = slices.DeleteFunc(slices.Clone(leadIDs), func(id string) bool { return !ids.Lead.Valid(id) })
	lookups := map[string]lookup{}
	if len(leadIDs) == 0 {
		return lookups, nil
	}
	live, err := b.readLeads(ctx, leadIDs)
	if err != nil {
		return nil, err
	}
	var formerKeys []string
	for _, id := range leadIDs {
		if lead, ok := live[id]; ok {
			lookups[id] = lookup{lead: &lead}
		} else {
			formerKeys = append(formerKeys, formerKey(id))
		}
	}
	formers, err := readItems[formerItem](ctx, b, formerKeys)
	if err != nil {
		return nil, err
	}
	var survivorIDs []string
	for _, former := range formers {
		survivorIDs = append(survivorIDs, former.MergedInto)
	}
	// A lead can only be merged into a live one, so this never goes round in a circle.
	survivors, err := b.resolve(ctx, survivorIDs...)
	for _, id := range leadIDs {
		if former, ok := formers[formerKey(id)]; ok && former.MergedInto != "" {
			lookups[id] = survivors[former.MergedInto]
		} else if ok {
			lookups[id] = lookup{erasing: former.Erasing}
		}
	}
	return lookups, err
}

// readLeads returns the leads that are stored under the sort keys, by lead id. Of two copies, the newer wins.
func (b Book) readLeads(ctx context.Context, sortKeys []string) (map[string]Lead, error) {
	items, err := readItems[leadItem](ctx, b, sortKeys)
	if err != nil {
		return nil, err
	}
	leads, err := b.open(ctx, slices.Collect(maps.Values(items)))
	byID := map[string]Lead{}
	for _, lead := range leads {
		if lead.Revision > byID[lead.ID].Revision {
			byID[lead.ID] = lead
		}
	}
	return byID, err
}

// open turns items into leads. It makes a call only to restore what the first release has dropped.
func (b Book) open(ctx context.Context, items []leadItem) ([]Lead, error) {
	var keys []string
	for _, item := range items {
		if item.lostExtras() {
			keys = append(keys, extraKey(item.ID))
		}
	}
	spares, err := readItems[extras](ctx, b, keys)
	if err != nil {
		return nil, err
	}
	leads := make([]Lead, len(items))
	for i, item := range items {
		if item.lostExtras() {
			item.extras = spares[extraKey(item.ID)]
		}
		leads[i] = item.lead()
	}
	return leads, nil
}

// owners returns the leads that have the contacts, in the order of the contacts and their spellings. It reads
// the copies under every spelling in one call. With verify, it then reads the leads themselves, because a copy is
// outdated if the first release has rewritten its lead.
func (b Book) owners(ctx context.Context, contacts []contact.Contact, verify bool) ([]Lead, error) {
	var keys []string
	for _, c := range contacts {
		for _, spelling := range c.Spellings {
			keys = append(keys, contactKey(c.Kind, spelling))
		}
	}
	found, err := b.readLeads(ctx, keys)
	if err == nil && verify {
		found, err = b.readLeads(ctx, slices.Collect(maps.Keys(found)))
	}
	var owners []Lead
	for _, key := range keys {
		for _, id := range slices.Sorted(maps.Keys(found)) {
			if lead := found[id]; slices.Contains(lead.contactKeys(), key) {
				owners = append(owners, lead)
				delete(found, id)
			}
		}
	}
	return owners, err
}

// Find returns a page with the lead that has the contact, if there is one and it passes the filter. Where leads
// of the first format have one line under two spellings, the closer spelling decides.
func (b Book) Find(ctx context.Context, c contact.Contact, filter Filter) (Page[Lead], error) {
	owners, err := b.owners(ctx, []contact.Contact{c}, false)
	if err == nil && len(owners) > 0 && itemOf(owners[0]).present() {
		owners, err = b.owners(ctx, []contact.Contact{c}, true)
	}
	if err != nil || len(owners) == 0 || !filter.matches(owners[0]) {
		return Page[Lead]{}, err
	}
	return Page[Lead]{Items: owners[:1]}, nil
}
