package leads

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"

	"letsrealty.io/api/internal/platform/ids"
)

const unfinishedErasure = "unfinished_erasure"

func unclear(kind, detail, advice string, ids ...string) *Fault {
	return &Fault{Kind: kind, Detail: detail, Advice: advice, IDs: ids}
}

func repairable(kind, detail string, repair func(*transaction), ids ...string) *Fault {
	return &Fault{Kind: kind, Detail: detail, IDs: ids, repair: func(_ context.Context, t *transaction) error {
		repair(t)
		return nil
	}}
}

func (v *view) deleting(sortKey string) func(*transaction) {
	return func(t *transaction) { t.delete(sortKey, v.asRead(sortKey)) }
}

func (v *view) copying(from, to string) func(*transaction) {
	return func(t *transaction) { t.putItem(to, maps.Clone(v.items[from]), v.asRead(to)) }
}

func (v *view) redirecting(id string, former formerItem, survivorID string) func(*transaction) {
	former.MergedInto = survivorID
	return func(t *transaction) { t.put(formerKey(id), former, v.asRead(formerKey(id))) }
}

// listingMerge finishes a merge of which only the redirect was stored.
func (v *view) listingMerge(id string, former formerItem, survivor Lead) func(*transaction) {
	return func(t *transaction) {
		after := survivor
		after.Merged = append(slices.Clip(after.Merged), id)
		after.lastChange = t.announce(survivor.lastChange,
			changeItem{Type: LeadMerged, LeadID: id, MergedInto: survivor.ID},
			changeItem{Type: LeadUpdated, LeadID: survivor.ID})
		t.apply(contactIndex{}, edit{before: survivor, after: &after})
		v.redirecting(id, former, survivor.ID)(t)
	}
}

func (v *view) lists(survivorID, id string) bool {
	survivor, exists := v.lead(survivorID)
	return exists && slices.Contains(survivor.Merged, id)
}

// checkLead asks for every item before it judges any, so that one read serves all three checks.
func checkLead(v *view, id string) *Fault {
	lead, _ := v.lead(id)
	return cmp.Or(checkCopiesOf(v, lead), checkListsOf(v, lead), checkMergedOf(v, lead))
}

func checkCopiesOf(v *view, lead Lead) (first *Fault) {
	for _, key := range lead.contactKeys() {
		copied, exists := viewed[leadItem](v, key)
		var fault *Fault
		switch kind := kindOfKey(key); {
		case exists && copied.ID == lead.ID:
			if original, _ := viewed[leadItem](v, lead.ID); !reflect.DeepEqual(copied, original) {
				fault = repairable("outdated_copy", "The copy under a "+kind+" differs from the lead.",
					v.copying(lead.ID, key), lead.ID)
			}
		case slices.Contains(ownedKeys(v, copied.ID), key):
			fault = unclear("two_owners", "Two leads own one "+kind+".", "Only the agency knows whose it is. "+
				"Merge the leads, or remove it from one with PATCH, and audit again.", lead.ID, copied.ID)
		default:
			fault = repairable("missing_copy", "A "+kind+" of the lead does not find it.", v.copying(lead.ID, key), lead.ID)
		}
		first = cmp.Or(first, fault)
	}
	return first
}

func ownedKeys(v *view, leadID string) []string {
	lead, _ := v.lead(leadID)
	return lead.contactKeys()
}

func checkListsOf(v *view, lead Lead) (first *Fault) {
	for _, key := range mapped(storedContacts(lead.Shared...), v.sharersKey) {
		list, _ := viewed[sharersItem](v, key)
		if !slices.ContainsFunc(lead.ids(), func(id string) bool { return slices.Contains(list.Leads, id) }) {
			added := sharersItem{Leads: append(slices.Clip(list.Leads), lead.ID), Dismissed: list.Dismissed}
			first = cmp.Or(first, repairable("missing_sharer", "The lead shares a contact, and is not in its list of sharers.",
				func(t *transaction) { t.replaceSharers(key, list, added) }, lead.ID, duplicateIDOf(key)))
		}
	}
	return first
}

func checkMergedOf(v *view, lead Lead) (first *Fault) {
	for _, id := range lead.Merged {
		former, _ := viewed[formerItem](v, formerKey(id))
		if v.misses > 0 || former.MergedInto == lead.ID {
			continue
		}
		if _, isLive := v.lead(id); isLive || former.Erasing != nil || v.lists(former.MergedInto, id) {
			return halfMerge(lead.ID, id)
		}
		return repairable("missing_redirect", "An id that the lead absorbed does not answer as the lead.",
			v.redirecting(id, former, lead.ID), lead.ID, id)
	}
	return nil
}

func halfMerge(survivorID, id string) *Fault {
	return unclear("half_merge", "The first lead has absorbed the second, which also exists elsewhere.",
		"Either a merge or its undoing is half stored. To finish the merge, merge the two again.", survivorID, id)
}

func checkFormer(v *view, key string) *Fault {
	id := strings.TrimPrefix(key, formerKey(""))
	former, _ := viewed[formerItem](v, key)
	_, isLive := v.lead(id)
	switch {
	case isLive && former.Erasing != nil:
		return unclear("half_erasure", "The lead exists, and is marked as being erased.",
			"A repair could delete activities that are wanted. If the person asked for it, erase the lead again.", id)
	case isLive && v.lists(former.MergedInto, id):
		return halfMerge(former.MergedInto, id)
	case isLive:
		return repairable("stale_redirect", "The lead exists, and is marked as merged.", v.deleting(key), id)
	case former.Erasing != nil:
		fault := &Fault{Kind: unfinishedErasure, Detail: "An erasure was begun and not finished.", IDs: former.Erasing}
		fault.repair = func(ctx context.Context, t *transaction) error { return t.finishErasure(ctx, former.Erasing) }
		return fault
	}
	survivor, next := v.survivorOf(former)
	switch {
	case slices.Contains(survivor.Merged, id) || slices.Contains(next.Erasing, id):
		return nil
	case survivor.ID != "":
		return repairable("unlisted_merge", "An id answers as the first lead, which does not list its activities.",
			v.listingMerge(id, former, survivor), survivor.ID, id)
	}
	// Any activities under the id stay, and are reported as orphans.
	return repairable("stale_redirect", "An id was merged into a lead that no longer exists.",
		v.deleting(key), id, former.MergedInto)
}

// survivorOf follows merges to a lead, or else to the last item on the way.
func (v *view) survivorOf(former formerItem) (Lead, formerItem) {
	for range maxRedirects {
		if former.MergedInto == "" {
			break
		}
		if lead, exists := v.lead(former.MergedInto); exists {
			return lead, formerItem{}
		}
		former, _ = viewed[formerItem](v, formerKey(former.MergedInto))
	}
	return Lead{}, former
}

func checkCopy(v *view, key string) *Fault {
	copied, _ := viewed[leadItem](v, key)
	lead, exists := v.lead(copied.ID)
	if slices.Contains(lead.contactKeys(), key) {
		return nil
	}
	fault := repairable("stale_copy", "A "+kindOfKey(key)+" finds a lead that does not own it.",
		v.deleting(key), copied.ID)
	if v.misses > 0 || exists || !ids.Lead.Valid(copied.ID) || v.get(formerKey(copied.ID)) != nil {
		return fault
	}
	// Only the lead's own item may have been lost. Its activities would then have no other way back.
	fault.Detail = "A " + kindOfKey(key) + " finds a lead that does not exist."
	fault.repair = func(ctx context.Context, t *transaction) error {
		activities, _, err := t.query(ctx, under(activityPrefix(copied.ID)+string(ids.Activity)), 1)
		if len(activities) == 0 {
			v.deleting(key)(t)
			return err
		}
		fault.Detail += " It was restored from that copy, because it has activities."
		v.copying(key, copied.ID)(t)
		t.announce(copied.LastChange, changeItem{Type: LeadUpdated, LeadID: copied.ID})
		return nil
	}
	return fault
}

func checkSharers(v *view, key string) *Fault {
	list, _ := viewed[sharersItem](v, key)
	sound := sharersItem{Dismissed: list.Dismissed}
	var wrong []string
	for _, id := range list.Leads {
		lead, exists := v.lead(id)
		if !exists {
			lead, _ = v.survivorOf(formerItem{MergedInto: id})
		}
		shares := slices.Contains(mapped(storedContacts(lead.Shared...), v.sharersKey), key)
		if shares && !slices.Contains(sound.Leads, lead.ID) {
			sound.Leads = append(sound.Leads, lead.ID)
		}
		if !shares || lead.ID != id {
			wrong = append(wrong, id)
		}
	}
	if wrong == nil {
		return nil
	}
	return repairable("stale_sharer", "A list of sharers names a lead that is gone, or does not share the contact.",
		func(t *transaction) { t.replaceSharers(key, list, sound) }, append(wrong, duplicateIDOf(key))...)
}

func checkSpare(v *view, key string) *Fault {
	id := strings.TrimPrefix(key, extraKey(""))
	if _, exists := v.lead(id); exists {
		return nil
	}
	return staleSpare(v, key, id)
}

func staleSpare(v *view, key, id string) *Fault {
	return repairable("stale_spare", "A lead that is gone has left a spare copy of its attributes.", v.deleting(key), id)
}

func (a *auditor) checkActivity(v *view, key string) *Fault {
	leadID, activityID, _ := strings.Cut(strings.TrimPrefix(key, "activity#"), "#")
	_, exists := v.lead(leadID)
	// An id that has a former item is that item's to explain.
	isKept := exists || (v.misses == 0 && v.get(formerKey(leadID)) != nil)
	switch {
	case key == profileKey(leadID) && !isKept:
		return staleSpare(v, key, leadID)
	case key == profileKey(leadID):
		return nil
	case !isKept:
		return unclear("orphaned_activity", "An activity belongs to no lead.", "It may be an erased person's, or a lost "+
			"lead's. Read it in the table, send it again if it is wanted, and delete it.", leadID, activityID)
	}
	viewed[activityItem](v, key)
	first := cmp.Or(a.placeOf[activityID], leadID)
	if a.placeOf[strings.Clone(activityID)] = first; first != leadID && v.get(activityPrefix(first)+activityID) != nil {
		return unclear("activity_on_two_leads", "One activity is under two leads.",
			"A split is half stored. Decide whose it is, and delete the other item.", first, leadID, activityID)
	}
	return nil
}

func checkRun(v *view, key string) *Fault {
	run, _ := viewed[feedItem](v, key)
	if head, _ := viewed[feedItem](v, feedHeadKey); head.Last >= run.Last {
		return nil
	}
	return repairable("feed_head_behind", "The feed has numbered changes past its head.", func(t *transaction) {
		t.put(feedHeadKey, feedItem{Last: run.Last}, v.asRead(feedHeadKey))
	})
}
