package audit

import (
	"cmp"
	"context"
	"reflect"
	"slices"

	"letsrealty.io/api/internal/leads/internal/item"
	"letsrealty.io/api/internal/leads/internal/partition"
	"letsrealty.io/api/internal/leads/internal/table"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/ids"
)

// checkLead runs all three checks before it picks a fault, so that one read fetches the items for all of them.
func checkLead(v *view, id string) *Fault {
	l, _ := v.lead(id)
	return cmp.Or(checkCopiesOf(v, l), checkListsOf(v, l), checkMergedOf(v, l))
}

// checkCopiesOf requires an up-to-date copy of the lead under each contact that it owns.
func checkCopiesOf(v *view, l lead.Lead) (first *Fault) {
	for _, key := range item.CopyKeys(l) {
		first = cmp.Or(first, checkCopyOf(v, l, key))
	}
	return first
}

func checkCopyOf(v *view, l lead.Lead, key string) *Fault {
	original, _ := viewed[item.Lead](v, l.ID)
	copied, exists := viewed[item.Lead](v, key)
	kind := kindOf(key)
	if exists && copied.ID == l.ID {
		if reflect.DeepEqual(copied.AsCopy(), original.AsCopy()) {
			return nil
		}
		detail := "The copy under a " + kind + " differs from the lead."
		return repairable("outdated_copy", detail, v.putting(key, original.AsCopy()), l.ID)
	}
	if other, _ := v.lead(copied.ID); slices.Contains(item.CopyKeys(other), key) {
		advice := "Only the agency knows whose it is. Merge the leads, or remove it from one with PATCH, and audit again."
		return withAdvice("two_owners", "Two leads own one "+kind+".", advice, l.ID, copied.ID)
	}
	detail := "A " + kind + " of the lead does not find it."
	return repairable("missing_copy", detail, v.putting(key, original.AsCopy()), l.ID)
}

// checkCopy requires the lead in a copy to exist, and to own the copy's contact.
func (a *auditor) checkCopy(v *view, key string) *Fault {
	copied, _ := viewed[item.Lead](v, key)
	l, exists := v.lead(copied.ID)
	if slices.Contains(item.CopyKeys(l), key) {
		return nil
	}
	detail := "A " + kindOf(key) + " finds a lead that does not own it."
	fault := repairable("stale_copy", detail, v.deleting(key), copied.ID)
	if v.misses > 0 || exists || !ids.Lead.Valid(copied.ID) || v.get(item.FormerKey(copied.ID)) != nil {
		return fault
	}
	// Perhaps only the lead's own item was lost. The copy is then the only way back to its activities.
	a.lost[copied.ID] = true
	fault.Detail = "A " + kindOf(key) + " finds a lead that does not exist."
	fault.repair = func(ctx context.Context) (partition.Writes, error) {
		activities, _, err := v.table.Items.Query(ctx, partition.Under(item.ActivityKey(copied.ID, "")), 1)
		if err != nil {
			return nil, err
		}
		if len(activities) == 0 && len(copied.Merged) == 0 {
			return v.deleting(key), nil
		}
		fault.Detail += " It was restored from that copy, because it has activities."
		announcement, err := v.table.Writes(ctx, table.Snapshot{}, lead.Change{
			Request: v.table.NewRequest(),
			Leads:   []lead.Edit{lead.Keep(copied.Value())},
			Feed:    []lead.FeedEntry{{Type: lead.LeadUpdated, LeadID: copied.ID}},
		})
		return append(announcement, v.putting(copied.ID, v.items[key])...), err
	}
	return fault
}

// checkListsOf requires the lead to be in the list of sharers of each contact that it shares.
func checkListsOf(v *view, l lead.Lead) (first *Fault) {
	for _, key := range item.SharersKeys(v.table.ID, l.Shared) {
		list, _ := viewed[item.Sharers](v, key)
		isListed := slices.ContainsFunc(l.IDs(), func(id string) bool { return slices.Contains(list.Leads, id) })
		if isListed || first != nil {
			continue
		}
		sound := item.NewSharers(append(list.Leads, l.ID), list.Dismissed)
		detail := "The lead shares a contact, and is not in its list of sharers."
		first = repairable("missing_sharer", detail, v.putting(key, sound), l.ID, item.DuplicateID(key))
	}
	return first
}

// checkSharers requires each id in a list of sharers to be a lead that shares the contact.
func checkSharers(v *view, key string) *Fault {
	list, _ := viewed[item.Sharers](v, key)
	var sound, wrong []string
	for _, id := range list.Leads {
		l, _ := v.survivorOf(item.Former{MergedInto: id})
		shares := slices.Contains(item.SharersKeys(v.table.ID, l.Shared), key)
		if shares && !slices.Contains(sound, l.ID) {
			sound = append(sound, l.ID)
		}
		if !shares || l.ID != id {
			wrong = append(wrong, id)
		}
	}
	if wrong == nil {
		return nil
	}
	repair := v.deleting(key)
	if len(sound) > 0 {
		repair = v.putting(key, item.NewSharers(sound, list.Dismissed))
	}
	detail := "A list of sharers names a lead that is gone, or does not share the contact."
	return repairable("stale_sharer", detail, repair, append(wrong, item.DuplicateID(key))...)
}
