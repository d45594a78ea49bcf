package leads

import (
	"cmp"
	"context"

	"letsrealty.io/api/internal/leads/internal/item"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/dynamo"
)

// Erase deletes a lead, the leads merged into it, and all their activities. That can be more than one transaction
// holds, so it works in three steps:
//
//  1. One transaction deletes the lead and its copies, and leaves a marker. From then on nothing can be added to the
//     lead, because every write that adds to a lead has a condition on the lead.
//  2. Erase empties the stored responses that show the person, and deletes the activities.
//  3. The returned writes turn the marker into a receipt.
//
// If the work is cut short, another call of Erase or [Store.FinishErasures] finishes it.
//
// It fails with [lead.ErrNotFound], [lead.ErrStale] or a *[lead.MergedError].
func (a Agency) Erase(ctx context.Context, id string, ok lead.Precondition) (Writes, error) {
	return a.erase(ctx, id, ok, nil)
}

// erase leaves a new receipt, unless it is given the receipt of an erasure that it repeats.
func (a Agency) erase(ctx context.Context, id string, ok lead.Precondition, repeated *lead.Receipt) (Writes, error) {
	var marker item.Former
	err := dynamo.UntilDone(ctx, func() (done bool, err error) {
		marker, done, err = a.beginErasure(ctx, id, ok, repeated)
		return done, err
	})
	if err != nil {
		return nil, err
	}
	return a.table.FinishErasure(ctx, marker.Erasing[0], marker)
}

// beginErasure makes one try at the first step, or finds that the step has been taken already.
func (a Agency) beginErasure(
	ctx context.Context,
	id string,
	ok lead.Precondition,
	repeated *lead.Receipt,
) (marker item.Former, done bool, err error) {
	lookups, err := a.table.Resolve(ctx, id)
	if err != nil {
		return marker, false, err
	}
	if lookups[id].Erased.Erasing != nil {
		return lookups[id].Erased, true, nil
	}
	l, err := lookups[id].Found()
	switch {
	case err != nil:
		return marker, false, err
	case l.ID != id:
		return marker, false, &lead.MergedError{SurvivorID: l.ID}
	case !ok(l):
		return marker, false, lead.ErrStale
	}
	known, err := a.table.LookUpSharers(ctx, l.Contacts())
	if err != nil {
		return marker, false, err
	}
	r := a.newRequest()
	receipt := cmp.Or(repeated, &lead.Receipt{At: r.At, KeyID: r.KeyID})
	change := l.Erase(r, *receipt)
	writes, err := a.table.Writes(ctx, known, change)
	if err != nil {
		return marker, false, err
	}
	done, err = a.table.Items.Commit(ctx, writes)
	return item.FromErasure(*change.Erasure), done, err
}

// Delete removes everything that the leads table holds for the agency, receipts included, and empties the stored
// responses that show its people. It calls progress with the number of items that it has just removed.
//
// It can be cut short at any call, and repeated. It does not keep requests from writing, so revoke the agency's keys
// first.
func (a Agency) Delete(ctx context.Context, progress func(items int)) error {
	return a.table.Delete(ctx, progress)
}
