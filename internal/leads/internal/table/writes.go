package table

import (
	"context"
	"errors"
	"slices"

	"letsrealty.io/api/internal/leads/internal/partition"
	"letsrealty.io/api/internal/leads/lead"
)

// ErrTooLarge means that a change needs more than one DynamoDB transaction can hold.
var ErrTooLarge = errors.New("the change does not fit in one transaction")

// Writes returns the transaction that stores a change, with room for one more action: the request's response. The
// transaction has a condition on everything that the change was decided from, so if DynamoDB cancels it, the caller
// loads and decides again.
//
// known must cover every contact that a lead begins or ceases to share, and every contact that a lead gives up.
//
// If the change removes an activity, Writes first empties the stored responses that show what is being removed. They
// are in another table and can be thousands, so that cannot be part of the transaction. Doing it first means that no
// interruption can leave a response which nothing leads to.
//
// Writes fails with [ErrTooLarge], or if a response cannot be emptied.
func (a Agency) Writes(ctx context.Context, known Snapshot, c lead.Change) (partition.Writes, error) {
	// A contact that its owner gives up passes to a lead that shares it. If the transaction has no room for an heir, the
	// contact stays shared, and the first sharer to send it again owns it.
	heirs := known.Heirs(c)
	writes, err := a.derive(known, c.WithHeirs(heirs))
	for errors.Is(err, ErrTooLarge) && len(heirs) > 0 {
		heirs = heirs[:len(heirs)-1]
		writes, err = a.derive(known, c.WithHeirs(heirs))
	}
	if err != nil {
		return nil, err
	}
	if err := a.forgetRetracted(ctx, c); err != nil {
		return nil, err
	}
	return writes, nil
}

// derive lists every kind of item that follows from a change. A new kind of item gets a line here.
func (a Agency) derive(known Snapshot, c lead.Change) (partition.Writes, error) {
	feed, lastChange, err := a.feedWrites(c)
	if err != nil {
		return nil, err
	}
	sharers, err := a.sharerWrites(known, c)
	if err != nil {
		return nil, err
	}
	writes := slices.Concat(
		feed,
		a.leadWrites(c, lastChange),
		a.copyWrites(c, lastChange),
		sharers,
		a.redirectWrites(c),
		a.activityWrites(c),
		a.externalIDWrites(known, c),
		a.responseListWrites(c),
		a.erasureWrites(c),
	)
	if len(writes) >= partition.MaxActions {
		return nil, ErrTooLarge
	}
	return writes, nil
}
