package table

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/each"
	"letsrealty.io/api/internal/platform/ids"
)

// A Lookup is what became of an id. The zero value means that the table knows nothing of it.
type Lookup struct {
	Lead *lead.Lead
	// AbsorbedBy is, for a merged id, the lead that first absorbed it.
	AbsorbedBy string
	// Erased is the marker or the receipt of the lead's erasure.
	Erased FormerItem
}

// Missing is the error for an id that has no lead.
func (l Lookup) Missing() error {
	if l.Erased.ErasedAt != nil {
		return &lead.ErasedError{At: *l.Erased.ErasedAt, KeyID: l.Erased.ErasedBy}
	}
	return lead.ErrNotFound
}

func (l Lookup) includes(id string) bool {
	return slices.Contains(l.Erased.Erasing, id) || (l.Lead != nil && slices.Contains(l.Lead.IDs(), id))
}

// MaxRedirects is more than merges can add while one request reads. It ends a circle in damaged data.
const MaxRedirects = 8

// Resolve follows each id through any merges.
func (p Partition) Resolve(ctx context.Context, leadIDs ...string) (map[string]Lookup, error) {
	lookups, err := p.resolveWithin(ctx, MaxRedirects, leadIDs)
	if err != nil {
		return nil, err
	}
	// A merge can be undone after its redirect was read. That redirect then leads to another person, or to nobody.
	var strayed []string
	for id, found := range lookups {
		if !found.includes(id) {
			strayed = append(strayed, id)
		}
	}
	slices.Sort(strayed)
	again, err := p.resolveWithin(ctx, MaxRedirects, strayed)
	for _, id := range strayed {
		lookups[id] = again[id]
	}
	return lookups, err
}

func (p Partition) resolveWithin(ctx context.Context, redirects int, leadIDs []string) (map[string]Lookup, error) {
	leadIDs = slices.DeleteFunc(slices.Clone(leadIDs), func(id string) bool { return !ids.Lead.Valid(id) })
	lookups := map[string]Lookup{}
	if len(leadIDs) == 0 || redirects < 0 {
		return lookups, nil
	}
	live, formers, err := p.readLeadsOrFormers(ctx, leadIDs)
	if err != nil {
		return nil, err
	}
	var survivorIDs []string
	for _, former := range formers {
		if _, isRead := live[former.MergedInto]; !isRead {
			survivorIDs = append(survivorIDs, former.MergedInto)
		}
	}
	survivors, err := p.resolveWithin(ctx, redirects-1, survivorIDs)
	for id, found := range live {
		lookups[id] = Lookup{Lead: &found}
	}
	for _, id := range leadIDs {
		former, isFormer := formers[FormerKey(id)]
		switch survivor, isRead := live[former.MergedInto]; {
		case !isFormer:
		case former.MergedInto == "":
			lookups[id] = Lookup{Erased: former}
		case isRead:
			lookups[id] = Lookup{Lead: &survivor, AbsorbedBy: former.AbsorbedBy}
		default:
			found := survivors[former.MergedInto]
			found.AbsorbedBy = former.AbsorbedBy
			lookups[id] = found
		}
	}
	return lookups, err
}

// readLeadsOrFormers returns each id's lead by id, or else the item that has replaced it by sort key.
func (p Partition) readLeadsOrFormers(
	ctx context.Context,
	leadIDs []string,
) (map[string]lead.Lead, map[string]FormerItem, error) {
	live, err := p.ReadLeads(ctx, leadIDs)
	if err != nil {
		return nil, nil, err
	}
	missing := slices.DeleteFunc(slices.Clone(leadIDs), func(id string) bool { return live[id].ID != "" })
	formers, err := ReadItems[FormerItem](ctx, p, each.Map(missing, FormerKey))
	if err != nil {
		return nil, nil, err
	}
	// Two reads can fall on either side of a merge or its undoing, or inside one. So an id is unknown only if one
	// transactional read finds neither item.
	missing = slices.DeleteFunc(missing, func(id string) bool { _, found := formers[FormerKey(id)]; return found })
	for chunk := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(missing))), MaxActions/2) {
		stored, err := p.ReadAtOnce(ctx, slices.Concat(chunk, each.Map(chunk, FormerKey)))
		if err != nil {
			return nil, nil, err
		}
		leads, leadErr := decodeLeads(stored, chunk)
		replaced, formerErr := DecodeItems[FormerItem](stored, each.Map(chunk, FormerKey))
		if err := errors.Join(leadErr, formerErr); err != nil {
			return nil, nil, err
		}
		maps.Copy(live, leads)
		maps.Copy(formers, replaced)
	}
	return live, formers, nil
}

// ReadLeads returns the leads that are stored under the sort keys, by lead id.
func (p Partition) ReadLeads(ctx context.Context, sortKeys []string) (map[string]lead.Lead, error) {
	stored, err := p.ReadBatch(ctx, sortKeys)
	if err != nil {
		return nil, err
	}
	return decodeLeads(stored, sortKeys)
}

// decodeLeads keeps the newer of two copies.
func decodeLeads(stored map[string]dynamo.Item, sortKeys []string) (map[string]lead.Lead, error) {
	items, err := DecodeItems[LeadItem](stored, sortKeys)
	byID := map[string]lead.Lead{}
	for _, item := range items {
		if err = cmp.Or(err, item.CheckFormat()); item.Revision > byID[item.ID].Revision {
			byID[item.ID] = item.Lead()
		}
	}
	return byID, err
}

// Get returns the lead that answers for an id, which after a merge is the survivor, or lead.ErrNotFound.
func (p Partition) Get(ctx context.Context, id string) (lead.Lead, error) {
	lookups, err := p.Resolve(ctx, id)
	if err != nil || lookups[id].Lead == nil {
		return lead.Lead{}, cmp.Or(err, lookups[id].Missing())
	}
	return *lookups[id].Lead, nil
}
