package table

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"time"

	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/ids"
)

// erasuresPartition has an item for each erasure that is under way, of any agency, so that one query finds them all.
const erasuresPartition = "erasures"

// An ErasureItem is an erasure that is under way.
type ErasureItem struct {
	AgencyID string    `dynamodbav:"agency"`
	LeadID   string    `dynamodbav:"lead"`
	At       time.Time `dynamodbav:"at"`
}

// Erasures yields the erasures that are under way.
func (t *Table) Erasures(ctx context.Context) iter.Seq2[ErasureItem, error] {
	return Walk[ErasureItem](ctx, t.Partition(erasuresPartition), Under(string(ids.Agency)))
}

// inErasures adds writes on the list of erasures, given the lead's key in it.
func (t *Transaction) inErasures(leadID string, write func(list *Transaction, key string)) {
	t.in(t.Table.Partition(erasuresPartition), func(list *Transaction) { write(list, t.AgencyID+"#"+leadID) })
}

// BeginErasure leaves the marker of a lead that the transaction deletes, and lists it for the schedule. receipt is
// empty, unless the erasure repeats one that was made on another table.
func (t *Transaction) BeginErasure(l lead.Lead, receipt FormerItem) (marker FormerItem) {
	marker = FormerItem{
		Erasing:  l.IDs(),
		ErasedAt: cmp.Or(receipt.ErasedAt, &t.At),
		ErasedBy: cmp.Or(receipt.ErasedBy, t.KeyID),
	}
	t.Put(FormerKey(l.ID), marker, Always)
	t.inErasures(l.ID, func(list *Transaction, key string) {
		list.Put(key, ErasureItem{AgencyID: t.AgencyID, LeadID: l.ID, At: t.At}, Always)
	})
	return marker
}

// FinishErasure sweeps the activities and the kept responses under the ids of a marker, and adds the writes that leave a
// receipt for each id.
func (t *Transaction) FinishErasure(ctx context.Context, marker FormerItem) error {
	for _, leadID := range marker.Erasing {
		if err := t.forgetListed(ctx, leadID); err != nil {
			return err
		}
		if err := t.sweepActivities(ctx, leadID); err != nil {
			return err
		}
		t.Put(FormerKey(leadID), FormerItem{ErasedAt: cmp.Or(marker.ErasedAt, &t.At), ErasedBy: marker.ErasedBy}, Always)
	}
	t.UnlistErasure(marker.Erasing[0])
	return nil
}

// sweepActivities deletes an activity only after its response, which nothing else names. It works a batch at a time, so
// that an erasure too large for one request still moves on.
func (p Partition) sweepActivities(ctx context.Context, leadID string) error {
	for items, err := range p.Pages(ctx, Under(ActivityPrefix(leadID))) {
		if err != nil {
			return err
		}
		for batch := range slices.Chunk(items, maxBatchWrites) {
			activities, _ := Decode[ActivityItem](batch) // a damaged one must go too
			for _, a := range activities {
				if err := p.forgetResponseOf(ctx, a); err != nil {
					return err
				}
			}
			if err := p.listErasedIDs(ctx, activities); err != nil {
				return err
			}
			if err := p.DeleteItems(ctx, batch); err != nil {
				return err
			}
		}
	}
	return nil
}

// UnlistErasure takes a lead off the schedule's list.
func (t *Transaction) UnlistErasure(leadID string) {
	t.inErasures(leadID, func(list *Transaction, key string) { list.Delete(key, Always) })
}
