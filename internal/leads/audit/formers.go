package audit

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"letsrealty.io/api/internal/leads/internal/item"
	"letsrealty.io/api/internal/leads/internal/partition"
	"letsrealty.io/api/internal/leads/internal/table"
	"letsrealty.io/api/internal/leads/lead"
)

const unfinishedErasure = "unfinished_erasure"

// checkMergedOf requires each id that the lead has absorbed to redirect to the lead.
func checkMergedOf(v *view, l lead.Lead) *Fault {
	for _, id := range l.Merged {
		former := v.former(id)
		if v.misses > 0 || former.MergedInto == l.ID {
			continue
		}
		_, isLive := v.lead(id)
		if isLive || isErased(former) || v.hasAbsorbed(former.MergedInto, id) {
			return halfMerge(l.ID, id)
		}
		redirect := item.FromAbsorbed(v.absorbed(id, l.ID), l.ID)
		detail := "An id that the lead absorbed does not answer as the lead."
		return repairable("missing_redirect", detail, v.putting(item.FormerKey(id), redirect), l.ID, id)
	}
	return nil
}

// checkFormer requires the id of a redirect, marker or receipt to have no lead, and its merge or erasure to be
// complete.
func (a *auditor) checkFormer(v *view, key string) *Fault {
	id := strings.TrimPrefix(key, item.FormerKey(""))
	former := v.former(id)
	_, isLive := v.lead(id)
	switch {
	case isLive && isErased(former):
		advice := "A repair could delete activities that are wanted. If the person asked for it, erase the lead again."
		return withAdvice("half_erasure", "The lead exists, and is marked as being erased.", advice, id)
	case isLive && v.hasAbsorbed(former.MergedInto, id):
		return halfMerge(former.MergedInto, id)
	case isLive:
		return repairable("stale_redirect", "The lead exists, and is marked as merged.", v.deleting(key), id)
	case former.Erasing != nil:
		return v.unfinished(former, former.Erasing)
	case former.ErasedAt != nil:
		return nil
	}
	survivor, last := v.survivorOf(former)
	switch {
	case slices.Contains(survivor.Merged, id) || slices.Contains(last.Erasing, id):
		return nil
	case last.ErasedAt != nil:
		return v.unfinished(last, []string{id})
	case survivor.ID != "":
		return v.unlistedMerge(survivor, id)
	case a.lost[former.MergedInto]:
		return nil
	}
	// The redirect stays, because it has what is needed to bring the absorbed lead back.
	detail := "An id was merged into a lead that no longer exists."
	advice := "That lead may be lost or erased. If it is wanted, put its item back from a backup."
	return withAdvice("missing_survivor", detail, advice, id, former.MergedInto)
}

func isErased(former item.Former) bool { return former.ErasedAt != nil || former.Erasing != nil }

func (v *view) hasAbsorbed(survivorID, id string) bool {
	survivor, _ := v.lead(survivorID)
	return slices.Contains(survivor.Merged, id)
}

// survivorOf follows redirects to a lead. If they lead to none, it returns the last item on the way.
func (v *view) survivorOf(former item.Former) (lead.Lead, item.Former) {
	for range table.MaxRedirects {
		if former.MergedInto == "" {
			break
		}
		if l, exists := v.lead(former.MergedInto); exists {
			return l, item.Former{}
		}
		former = v.former(former.MergedInto)
	}
	return lead.Lead{}, former
}

// absorbed returns what is stored of an absorbed lead, with substitutes for the values that are lost.
func (v *view) absorbed(id, survivorID string) lead.Absorbed {
	absorbed := v.former(id).Absorbed(id)
	absorbed.By = cmp.Or(absorbed.By, survivorID)
	// The revision only has to be higher than any that the lead had, and the clock's seconds are.
	absorbed.Revision = cmp.Or(absorbed.Revision, int(v.table.Now().Unix()))
	return absorbed
}

func halfMerge(survivorID, id string) *Fault {
	detail := "The first lead has absorbed the second, which also exists elsewhere."
	advice := "Either a merge or its undoing is half stored. To finish the merge, merge the two again."
	return withAdvice("half_merge", detail, advice, survivorID, id)
}

// unlistedMerge is the fault of a merge of which only the redirect was stored. Its repair completes the merge.
func (v *view) unlistedMerge(survivor lead.Lead, id string) *Fault {
	repair := func(ctx context.Context) (partition.Writes, error) {
		after := survivor
		after.Merged = append(slices.Clip(after.Merged), id)
		r := v.table.NewRequest()
		return v.table.Writes(ctx, table.Snapshot{}, lead.Change{
			Request:  r,
			Leads:    []lead.Edit{r.Revise(survivor, after)},
			Absorbed: []lead.Absorbed{v.absorbed(id, survivor.ID)},
			Feed: []lead.FeedEntry{
				{Type: lead.LeadMerged, LeadID: id, MergedInto: survivor.ID},
				{Type: lead.LeadUpdated, LeadID: survivor.ID},
			},
		})
	}
	detail := "An id answers as the first lead, which does not list its activities."
	return &Fault{Kind: "unlisted_merge", Detail: detail, IDs: []string{survivor.ID, id}, repair: repair}
}

// unfinished is the fault of an erasure that has not dealt with some of its lead ids. marker has its receipt.
func (v *view) unfinished(marker item.Former, leadIDs []string) *Fault {
	marker.Erasing = leadIDs
	repair := func(ctx context.Context) (partition.Writes, error) {
		return v.table.FinishErasure(ctx, leadIDs[0], marker)
	}
	return &Fault{Kind: unfinishedErasure, Detail: "An erasure was begun and not finished.", IDs: leadIDs, repair: repair}
}
