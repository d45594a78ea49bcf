package audit

import (
	"strings"

	"letsrealty.io/api/internal/leads/internal/item"
)

// checkActivity requires an activity to belong to exactly one lead.
func (a *auditor) checkActivity(v *view, key string) *Fault {
	leadID, activityID, _ := strings.Cut(strings.TrimPrefix(key, item.ActivitiesPrefix), "#")
	if _, exists := v.lead(leadID); !exists && v.misses == 0 {
		former, isFormer := viewed[item.Former](v, item.FormerKey(leadID))
		if former.ErasedAt != nil && former.Erasing == nil {
			return v.unfinished(former, []string{leadID})
		}
		// checkFormer judges the other ids that have such an item.
		if !isFormer && !a.lost[leadID] {
			advice := "It may be an erased person's, or a lost lead's. " +
				"Read it in the table, send it again if it is wanted, and delete it."
			return withAdvice("orphaned_activity", "An activity belongs to no lead.", advice, leadID, activityID)
		}
	}
	if v.misses > 0 {
		return nil
	}
	viewed[item.Activity](v, key) // This reports an item that cannot be decoded.
	firstPlace, isSeen := a.placeOf[activityID]
	if !isSeen {
		// The clone keeps the map from holding on to the whole key.
		a.placeOf[strings.Clone(activityID)] = leadID
		return nil
	}
	if firstPlace != leadID && v.get(item.ActivityKey(firstPlace, activityID)) != nil {
		advice := "A split is half stored. Decide whose it is, and delete the other item."
		detail := "One activity is under two leads."
		return withAdvice("activity_on_two_leads", detail, advice, firstPlace, leadID, activityID)
	}
	return nil
}

// checkExternalIDOfActivity requires an activity's external id to be recorded as used. Otherwise a repeat of its event
// would be stored again.
func checkExternalIDOfActivity(v *view, key string) *Fault {
	a, _ := viewed[item.Activity](v, key)
	if a.ExternalID == "" {
		return nil
	}
	externalKey := item.ExternalKey(a.Source, a.ExternalID)
	external, exists := viewed[item.External](v, externalKey)
	if exists && v.get(item.ActivityKey(external.LeadID, external.ActivityID)) != nil {
		return nil
	}
	repair := v.putting(externalKey, item.External{LeadID: a.LeadID, ActivityID: a.ID})
	return repairable("missing_external_id", "An activity's external id does not find it.", repair, a.LeadID, a.ID)
}

// checkExternalID requires a used external id to have its activity, unless that activity's person was erased.
func checkExternalID(v *view, key string) *Fault {
	external, _ := viewed[item.External](v, key)
	if v.get(item.ActivityKey(external.LeadID, external.ActivityID)) != nil || v.misses > 0 {
		return nil
	}
	former := v.former(external.LeadID)
	if former.MergedInto != "" {
		former = v.former(former.MergedInto)
	}
	if former.ErasedAt != nil {
		return nil
	}
	detail := "An external id is marked as used, but its activity is gone and nobody was erased."
	return repairable("stale_external_id", detail, v.deleting(key), external.LeadID, external.ActivityID)
}
