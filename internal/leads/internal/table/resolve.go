package table

import (
	"context"
	"maps"
	"slices"

	"letsrealty.io/api/internal/leads/internal/item"
	"letsrealty.io/api/internal/leads/internal/partition"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/each"
	"letsrealty.io/api/internal/platform/ids"
)

// A Lookup says what became of a lead id. The zero value means that the table knows nothing of the id.
type Lookup struct {
	// Lead is the lead that answers for the id, which after a merge is the survivor.
	Lead *lead.Lead
	// AbsorbedBy is, for a merged id, the lead that first absorbed it.
	AbsorbedBy string
	// Erased is, for an erased id, the marker of the unfinished erasure or its receipt.
	Erased item.Former
}

// Found returns the lead. If there is none, the error is [lead.ErrNotFound], or a *[lead.ErasedError] that wraps it.
func (l Lookup) Found() (lead.Lead, error) {
	switch {
	case l.Lead != nil:
		return *l.Lead, nil
	case l.Erased.ErasedAt != nil:
		return lead.Lead{}, &lead.ErasedError{At: *l.Erased.ErasedAt, KeyID: l.Erased.ErasedBy}
	}
	return lead.Lead{}, lead.ErrNotFound
}

func (l Lookup) includes(id string) bool {
	return slices.Contains(l.Erased.Erasing, id) || (l.Lead != nil && slices.Contains(l.Lead.IDs(), id))
}

// MaxRedirects is the most merges that a read follows. It is more than merges can add during one request, and ends a
// cycle in damaged data.
const MaxRedirects = 8

// Get loads the lead that answers for an id. It fails as [Lookup.Found] does.
func (a Agency) Get(ctx context.Context, id string) (lead.Lead, error) {
	lookups, err := a.Resolve(ctx, id)
	if err != nil {
		return lead.Lead{}, err
	}
	return lookups[id].Found()
}

// Resolve loads what became of each lead id, following any merges.
func (a Agency) Resolve(ctx context.Context, leadIDs ...string) (map[string]Lookup, error) {
	lookups, err := a.resolveWithin(ctx, MaxRedirects, leadIDs)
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
	again, err := a.resolveWithin(ctx, MaxRedirects, strayed)
	for _, id := range strayed {
		lookups[id] = again[id]
	}
	return lookups, err
}

func (a Agency) resolveWithin(ctx context.Context, redirects int, leadIDs []string) (map[string]Lookup, error) {
	leadIDs = slices.DeleteFunc(slices.Clone(leadIDs), func(id string) bool { return !ids.Lead.Valid(id) })
	lookups := map[string]Lookup{}
	if len(leadIDs) == 0 || redirects < 0 {
		return lookups, nil
	}
	stored, err := a.readLeadsOrFormers(ctx, leadIDs)
	if err != nil {
		return nil, err
	}
	live, err := decodeLeads(stored, leadIDs)
	if err != nil {
		return nil, err
	}
	for id, l := range live {
		lookups[id] = Lookup{Lead: &l}
	}
	formers := map[string]item.Former{}
	var unreadSurvivors []string
	for _, id := range leadIDs {
		if stored[item.FormerKey(id)] == nil {
			continue
		}
		formers[id], err = partition.Decode[item.Former](stored[item.FormerKey(id)])
		if err != nil {
			return nil, err
		}
		if _, isRead := live[formers[id].MergedInto]; !isRead {
			unreadSurvivors = append(unreadSurvivors, formers[id].MergedInto)
		}
	}
	survivors, err := a.resolveWithin(ctx, redirects-1, unreadSurvivors)
	if err != nil {
		return nil, err
	}
	maps.Copy(survivors, lookups)
	for id, former := range formers {
		if former.MergedInto == "" {
			lookups[id] = Lookup{Erased: former}
			continue
		}
		found := survivors[former.MergedInto]
		found.AbsorbedBy = former.AbsorbedBy
		lookups[id] = found
	}
	return lookups, nil
}

// readLeadsOrFormers returns, by sort key, each id's lead or else the item that has replaced the lead.
func (a Agency) readLeadsOrFormers(ctx context.Context, leadIDs []string) (map[string]dynamo.Item, error) {
	stored, err := a.Items.ReadBatch(ctx, leadIDs)
	if err != nil {
		return nil, err
	}
	isFound := func(id string) bool { return stored[id] != nil || stored[item.FormerKey(id)] != nil }
	missing := slices.DeleteFunc(distinct(leadIDs), isFound)
	formers, err := a.Items.ReadBatch(ctx, each.Map(missing, item.FormerKey))
	if err != nil {
		return nil, err
	}
	maps.Copy(stored, formers)

	// A merge, or its undoing, can commit between the two reads above or during one of them. So an id counts as unknown
	// only if a transactional read finds neither of its items.
	missing = slices.DeleteFunc(missing, isFound)
	for chunk := range slices.Chunk(missing, partition.MaxActions/2) {
		confirmed, err := a.Items.ReadAtOnce(ctx, slices.Concat(chunk, each.Map(chunk, item.FormerKey)))
		if err != nil {
			return nil, err
		}
		maps.Copy(stored, confirmed)
	}
	return stored, nil
}

// readLeads returns the leads that are stored under the sort keys, by lead id.
func (a Agency) readLeads(ctx context.Context, sortKeys []string) (map[string]lead.Lead, error) {
	stored, err := a.Items.ReadBatch(ctx, sortKeys)
	if err != nil {
		return nil, err
	}
	return decodeLeads(stored, sortKeys)
}

// decodeLeads returns the leads under the sort keys, by lead id. Of two copies of one lead, it keeps the newer.
func decodeLeads(stored map[string]dynamo.Item, sortKeys []string) (map[string]lead.Lead, error) {
	byID := map[string]lead.Lead{}
	for _, key := range sortKeys {
		if stored[key] == nil {
			continue
		}
		found, err := partition.Decode[item.Lead](stored[key])
		if err != nil {
			return nil, err
		}
		if err := found.CheckFormat(); err != nil {
			return nil, err
		}
		if found.Revision > byID[found.ID].Revision {
			byID[found.ID] = found.Value()
		}
	}
	return byID, nil
}
