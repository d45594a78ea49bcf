package leads

import (
	"context"
	"errors"
	"maps"
	"slices"

	"letsrealty.io/api/internal/platform/ids"
)

// Get returns the lead that answers for an id, which after a merge is the survivor, or ErrNotFound.
func (b Agency) Get(ctx context.Context, id string) (Lead, error) {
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
	// absorbedBy is, for a merged id, the lead that first absorbed it, if that is known.
	absorbedBy string
	// erasing lists the ids that an unfinished erasure of the lead still has to sweep.
	erasing []string
}

func (l lookup) includes(id string) bool {
	return slices.Contains(l.erasing, id) || (l.lead != nil && slices.Contains(l.lead.ids(), id))
}

// maxRedirects is more than merges can add while one request reads. It ends a circle in damaged data.
const maxRedirects = 8

// resolve follows each id through any merges.
func (b Agency) resolve(ctx context.Context, leadIDs ...string) (map[string]lookup, error) {
	lookups, err := b.resolveWithin(ctx, maxRedirects, leadIDs)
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
	again, err := b.resolveWithin(ctx, maxRedirects, strayed)
	for _, id := range strayed {
		lookups[id] = again[id]
	}
	return lookups, err
}

func (b Agency) resolveWithin(ctx context.Context, redirects int, leadIDs []string) (map[string]lookup, error) {
	leadIDs = slices.DeleteFunc(slices.Clone(leadIDs), func(id string) bool { return !ids.Lead.Valid(id) })
	lookups := map[string]lookup{}
	if len(leadIDs) == 0 || redirects < 0 {
		return lookups, nil
	}
	live, formers, err := b.readLeadsOrFormers(ctx, leadIDs)
	if err != nil {
		return nil, err
	}
	var survivorIDs []string
	for _, former := range formers {
		if _, isRead := live[former.MergedInto]; !isRead {
			survivorIDs = append(survivorIDs, former.MergedInto)
		}
	}
	survivors, err := b.resolveWithin(ctx, redirects-1, survivorIDs)
	for id, lead := range live {
		lookups[id] = lookup{lead: &lead}
	}
	for _, id := range leadIDs {
		former, isFormer := formers[formerKey(id)]
		switch survivor, isRead := live[former.MergedInto]; {
		case !isFormer:
		case former.MergedInto == "":
			lookups[id] = lookup{erasing: former.Erasing}
		case isRead:
			lookups[id] = lookup{lead: &survivor, absorbedBy: former.AbsorbedBy}
		default:
			found := survivors[former.MergedInto]
			found.absorbedBy = former.AbsorbedBy
			lookups[id] = found
		}
	}
	return lookups, err
}

// readLeadsOrFormers returns each id's lead by id, or else the item that has replaced it by sort key.
func (b Agency) readLeadsOrFormers(
	ctx context.Context,
	leadIDs []string,
) (map[string]Lead, map[string]formerItem, error) {
	live, err := b.readLeads(ctx, leadIDs)
	if err != nil {
		return nil, nil, err
	}
	missing := slices.DeleteFunc(slices.Clone(leadIDs), func(id string) bool { return live[id].ID != "" })
	formers, err := readItems[formerItem](ctx, b, mapped(missing, formerKey))
	if err != nil {
		return nil, nil, err
	}
	// Two reads can fall on either side of a merge or its undoing, or inside one. So an id is unknown only if one
	// transactional read finds neither item.
	missing = slices.DeleteFunc(missing, func(id string) bool { _, found := formers[formerKey(id)]; return found })
	for chunk := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(missing))), maxActions/2) {
		stored, err := b.readAtOnce(ctx, slices.Concat(chunk, mapped(chunk, formerKey)))
		if err != nil {
			return nil, nil, err
		}
		items, leadErr := decodeItems[leadItem](stored, chunk)
		replaced, formerErr := decodeItems[formerItem](stored, mapped(chunk, formerKey))
		leads, err := b.openByID(ctx, items)
		if err := errors.Join(leadErr, formerErr, err); err != nil {
			return nil, nil, err
		}
		maps.Copy(live, leads)
		maps.Copy(formers, replaced)
	}
	return live, formers, nil
}

// readLeads returns the leads that are stored under the sort keys, by lead id.
func (b Agency) readLeads(ctx context.Context, sortKeys []string) (map[string]Lead, error) {
	items, err := readItems[leadItem](ctx, b, sortKeys)
	if err != nil {
		return nil, err
	}
	return b.openByID(ctx, items)
}

// openByID keeps the newer of two copies.
func (b Agency) openByID(ctx context.Context, items map[string]leadItem) (map[string]Lead, error) {
	leads, err := b.open(ctx, slices.Collect(maps.Values(items)))
	byID := map[string]Lead{}
	for _, lead := range leads {
		if lead.Revision > byID[lead.ID].Revision {
			byID[lead.ID] = lead
		}
	}
	return byID, err
}

func mapped[From, To any](values []From, f func(From) To) []To {
	results := make([]To, len(values))
	for i, value := range values {
		results[i] = f(value)
	}
	return results
}
