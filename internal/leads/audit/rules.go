package audit

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"

	"letsrealty.io/api/internal/leads/internal/table"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/ids"
)

const unfinishedErasure = "unfinished_erasure"

func withAdvice(kind, detail, advice string, ids ...string) *Fault {
	return &Fault{Kind: kind, Detail: detail, Advice: advice, IDs: ids}
}

func repairable(kind, detail string, repair func(*table.Transaction), ids ...string) *Fault {
	return &Fault{Kind: kind, Detail: detail, IDs: ids, repair: func(_ context.Context, t *table.Transaction) error {
		repair(t)
		return nil
	}}
}

func (v *view) deleting(sortKey string) func(*table.Transaction) {
	return func(t *table.Transaction) { t.Delete(sortKey, v.asRead(sortKey)) }
}

func (v *view) copying(from, to string) func(*table.Transaction) {
	return func(t *table.Transaction) { t.PutItem(to, maps.Clone(v.items[from]), v.asRead(to)) }
}

func (v *view) redirecting(id string, former table.FormerItem, survivorID string) func(*table.Transaction) {
	// Where the last revision is lost, the clock has counted further.
	former.MergedInto, former.Revision = survivorID, cmp.Or(former.Revision, int(v.Now().Unix()))
	former.AbsorbedBy = cmp.Or(former.AbsorbedBy, survivorID)
	return func(t *table.Transaction) { t.Put(table.FormerKey(id), former, v.asRead(table.FormerKey(id))) }
}

// listingMerge finishes a merge of which only the redirect was stored.
func (v *view) listingMerge(id string, former table.FormerItem, survivor lead.Lead) func(*table.Transaction) {
	return func(t *table.Transaction) {
		after := survivor
		after.Merged = append(slices.Clip(after.Merged), id)
		after.LastChange = t.Announce(survivor.LastChange,
			table.ChangeItem{Type: table.LeadMerged, LeadID: id, MergedInto: survivor.ID},
			table.ChangeItem{Type: table.LeadUpdated, LeadID: survivor.ID})
		t.Apply(table.Contacts{}, lead.Edit{Before: survivor, After: &after})
		v.redirecting(id, former, survivor.ID)(t)
	}
}

func (v *view) lists(survivorID, id string) bool {
	survivor, exists := v.lead(survivorID)
	return exists && slices.Contains(survivor.Merged, id)
}

// checkLead asks for every item before it judges any, so that one read serves all three checks.
func checkLead(v *view, id string) *Fault {
	l, _ := v.lead(id)
	return cmp.Or(checkCopiesOf(v, l), checkListsOf(v, l), checkMergedOf(v, l))
}

func checkCopiesOf(v *view, l lead.Lead) (first *Fault) {
	for _, key := range table.ContactKeys(l) {
		copied, exists := viewed[table.LeadItem](v, key)
		var fault *Fault
		switch kind := table.KindOfKey(key); {
		case exists && copied.ID == l.ID:
			original, _ := viewed[table.LeadItem](v, l.ID)
			if original.LastActivity, copied.LastActivity = "", ""; !reflect.DeepEqual(copied, original) {
				fault = repairable("outdated_copy", "The copy under a "+kind+" differs from the lead.",
					v.copying(l.ID, key), l.ID)
			}
		case slices.Contains(ownedKeys(v, copied.ID), key):
			fault = withAdvice("two_owners", "Two leads own one "+kind+".", "Only the agency knows whose it is. "+
				"Merge the leads, or remove it from one with PATCH, and audit again.", l.ID, copied.ID)
		default:
			fault = repairable("missing_copy", "A "+kind+" of the lead does not find it.", v.copying(l.ID, key), l.ID)
		}
		first = cmp.Or(first, fault)
	}
	return first
}

func ownedKeys(v *view, leadID string) []string {
	l, _ := v.lead(leadID)
	return table.ContactKeys(l)
}

func checkListsOf(v *view, l lead.Lead) (first *Fault) {
	for _, key := range v.SharersKeys(l) {
		list, _ := viewed[table.SharersItem](v, key)
		if !slices.ContainsFunc(l.IDs(), func(id string) bool { return slices.Contains(list.Leads, id) }) {
			added := table.SharersItem{Leads: append(slices.Clip(list.Leads), l.ID), Dismissed: list.Dismissed}
			first = cmp.Or(first, repairable("missing_sharer", "The lead shares a contact, and is not in its list of sharers.",
				func(t *table.Transaction) { t.ReplaceSharers(key, list, added) }, l.ID, table.DuplicateID(key)))
		}
	}
	return first
}

func checkMergedOf(v *view, l lead.Lead) (first *Fault) {
	for _, id := range l.Merged {
		former, _ := viewed[table.FormerItem](v, table.FormerKey(id))
		if v.misses > 0 || former.MergedInto == l.ID {
			continue
		}
		if _, isLive := v.lead(
			id,
		); isLive || former.ErasedAt != nil || former.Erasing != nil ||
			v.lists(former.MergedInto, id) {
			return halfMerge(l.ID, id)
		}
		return repairable("missing_redirect", "An id that the lead absorbed does not answer as the lead.",
			v.redirecting(id, former, l.ID), l.ID, id)
	}
	return nil
}

func halfMerge(survivorID, id string) *Fault {
	return withAdvice("half_merge", "The first lead has absorbed the second, which also exists elsewhere.",
		"Either a merge or its undoing is half stored. To finish the merge, merge the two again.", survivorID, id)
}

func (a *auditor) checkFormer(v *view, key string) *Fault {
	id := strings.TrimPrefix(key, table.FormerKey(""))
	former, _ := viewed[table.FormerItem](v, key)
	_, isLive := v.lead(id)
	switch {
	case isLive && (former.Erasing != nil || former.ErasedAt != nil):
		return withAdvice("half_erasure", "The lead exists, and is marked as being erased.",
			"A repair could delete activities that are wanted. If the person asked for it, erase the lead again.", id)
	case isLive && v.lists(former.MergedInto, id):
		return halfMerge(former.MergedInto, id)
	case isLive:
		return repairable("stale_redirect", "The lead exists, and is marked as merged.", v.deleting(key), id)
	case former.Erasing != nil:
		return unfinished(former)
	case former.ErasedAt != nil:
		return nil
	}
	survivor, next := v.survivorOf(former)
	switch {
	case slices.Contains(survivor.Merged, id) || slices.Contains(next.Erasing, id):
		return nil
	case next.ErasedAt != nil:
		next.Erasing = []string{id}
		return unfinished(next)
	case survivor.ID != "":
		return repairable("unlisted_merge", "An id answers as the first lead, which does not list its activities.",
			v.listingMerge(id, former, survivor), survivor.ID, id)
	}
	if a.lost[former.MergedInto] {
		return nil
	}
	// The redirect stays, because it has what is needed to bring the absorbed lead back.
	return withAdvice("missing_survivor", "An id was merged into a lead that no longer exists.",
		"That lead may be lost or erased. If it is wanted, put its item back from a backup.", id, former.MergedInto)
}

func unfinished(marker table.FormerItem) *Fault {
	return &Fault{
		Kind: unfinishedErasure, Detail: "An erasure was begun and not finished.", IDs: marker.Erasing,
		repair: func(ctx context.Context, t *table.Transaction) error { return t.FinishErasure(ctx, marker) },
	}
}

// survivorOf follows merges to a lead, or else to the last item on the way.
func (v *view) survivorOf(former table.FormerItem) (lead.Lead, table.FormerItem) {
	for range table.MaxRedirects {
		if former.MergedInto == "" {
			break
		}
		if l, exists := v.lead(former.MergedInto); exists {
			return l, table.FormerItem{}
		}
		former, _ = viewed[table.FormerItem](v, table.FormerKey(former.MergedInto))
	}
	return lead.Lead{}, former
}

func (a *auditor) checkCopy(v *view, key string) *Fault {
	copied, _ := viewed[table.LeadItem](v, key)
	l, exists := v.lead(copied.ID)
	if slices.Contains(table.ContactKeys(l), key) {
		return nil
	}
	fault := repairable("stale_copy", "A "+table.KindOfKey(key)+" finds a lead that does not own it.",
		v.deleting(key), copied.ID)
	if v.misses > 0 || exists || !ids.Lead.Valid(copied.ID) || v.get(table.FormerKey(copied.ID)) != nil {
		return fault
	}
	// Only the lead's own item may have been lost. Its activities would then have no other way back.
	a.lost[copied.ID] = true
	fault.Detail = "A " + table.KindOfKey(key) + " finds a lead that does not exist."
	fault.repair = func(ctx context.Context, t *table.Transaction) error {
		activities, _, err := t.Query(ctx, table.ActivitiesUnder(copied.ID), 1)
		if len(activities) == 0 && len(copied.Merged) == 0 {
			v.deleting(key)(t)
			return err
		}
		fault.Detail += " It was restored from that copy, because it has activities."
		v.copying(key, copied.ID)(t)
		t.Announce(copied.LastChange, table.ChangeItem{Type: table.LeadUpdated, LeadID: copied.ID})
		return nil
	}
	return fault
}

func checkSharers(v *view, key string) *Fault {
	list, _ := viewed[table.SharersItem](v, key)
	sound := table.SharersItem{Dismissed: list.Dismissed}
	var wrong []string
	for _, id := range list.Leads {
		l, exists := v.lead(id)
		if !exists {
			l, _ = v.survivorOf(table.FormerItem{MergedInto: id})
		}
		shares := slices.Contains(v.SharersKeys(l), key)
		if shares && !slices.Contains(sound.Leads, l.ID) {
			sound.Leads = append(sound.Leads, l.ID)
		}
		if !shares || l.ID != id {
			wrong = append(wrong, id)
		}
	}
	if wrong == nil {
		return nil
	}
	return repairable("stale_sharer", "A list of sharers names a lead that is gone, or does not share the contact.",
		func(t *table.Transaction) { t.ReplaceSharers(key, list, sound) }, append(wrong, table.DuplicateID(key))...)
}

func (a *auditor) checkActivity(v *view, key string) *Fault {
	leadID, activityID, _ := strings.Cut(strings.TrimPrefix(key, table.ActivitiesPrefix), "#")
	_, exists := v.lead(leadID)
	// An id that has a former item is that item's to explain.
	isKept := exists || a.lost[leadID] || (v.misses == 0 && v.get(table.FormerKey(leadID)) != nil)
	if !exists && v.misses == 0 {
		if receipt, _ := viewed[table.FormerItem](
			v,
			table.FormerKey(leadID),
		); receipt.ErasedAt != nil &&
			receipt.Erasing == nil {
			receipt.Erasing = []string{leadID}
			return unfinished(receipt)
		}
	}
	if !isKept {
		return withAdvice("orphaned_activity", "An activity belongs to no lead.", "It may be an erased person's, or a lost "+
			"lead's. Read it in the table, send it again if it is wanted, and delete it.", leadID, activityID)
	}
	viewed[table.ActivityItem](v, key)
	first := cmp.Or(a.placeOf[activityID], leadID)
	if a.placeOf[strings.Clone(activityID)] = first; first != leadID &&
		v.get(table.ActivityPrefix(first)+activityID) != nil {
		return withAdvice("activity_on_two_leads", "One activity is under two leads.",
			"A split is half stored. Decide whose it is, and delete the other item.", first, leadID, activityID)
	}
	return nil
}
