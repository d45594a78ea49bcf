package table

import (
	"context"
	"errors"
	"iter"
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
	list := t.Table.Partition(erasuresPartition).Begin()
	write(list, t.AgencyID+"#"+leadID)
	t.Writes, t.Err = append(t.Writes, list.Writes...), errors.Join(t.Err, list.Err)
}

// BeginErasure leaves the marker of a lead that the transaction deletes, and lists it for the schedule.
func (t *Transaction) BeginErasure(l lead.Lead) {
	t.Put(FormerKey(l.ID), FormerItem{Erasing: l.IDs()}, Always)
	t.inErasures(l.ID, func(list *Transaction, key string) {
		list.Put(key, ErasureItem{AgencyID: t.AgencyID, LeadID: l.ID, At: t.At}, Always)
	})
}

// FinishErasure sweeps the activities under the ids of a marker, and adds the writes that end the erasure.
func (t *Transaction) FinishErasure(ctx context.Context, leadIDs []string) error {
	for _, leadID := range leadIDs {
		if err := t.Sweep(ctx, Under(ActivityPrefix(leadID))); err != nil {
			return err
		}
		t.Delete(FormerKey(leadID), Always)
	}
	t.UnlistErasure(leadIDs[0])
	return nil
}

// UnlistErasure takes a lead off the schedule's list.
func (t *Transaction) UnlistErasure(leadID string) {
	t.inErasures(leadID, func(list *Transaction, key string) { list.Delete(key, Always) })
}
