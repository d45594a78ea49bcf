package audit

import "letsrealty.io/api/internal/leads/internal/table"

// checkSpends requires an activity's external id to be spent, or else a repeat would be stored again.
func checkSpends(v *view, key string) *Fault {
	a, _ := viewed[table.ActivityItem](v, key)
	if a.ExternalID == "" {
		return nil
	}
	externalKey, want := table.ExternalKey(a.Source, a.ExternalID), table.ExternalItem{LeadID: a.LeadID, ActivityID: a.ID}
	got, exists := viewed[table.ExternalItem](v, externalKey)
	if got == want || (exists && v.get(got.ActivityKey()) != nil) {
		return nil
	}
	return repairable("missing_external_id", "An activity's external id does not find it.",
		func(t *table.Transaction) { t.Put(externalKey, want, v.asRead(externalKey)) }, a.LeadID, a.ID)
}

// checkExternalID requires a spent id to have its activity, or an erasure to explain why it has none.
func checkExternalID(v *view, key string) *Fault {
	place, _ := viewed[table.ExternalItem](v, key)
	if v.get(place.ActivityKey()) != nil || v.misses > 0 {
		return nil
	}
	former, _ := viewed[table.FormerItem](v, table.FormerKey(place.LeadID))
	if former.MergedInto != "" {
		former, _ = viewed[table.FormerItem](v, table.FormerKey(former.MergedInto))
	}
	if former.ErasedAt != nil {
		return nil
	}
	return repairable("stale_external_id", "An external id is spent, but its activity is gone and nobody was erased.",
		v.deleting(key), place.LeadID, place.ActivityID)
}
