package idempotency

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/huandu/go-clone"
)

// maxStagedWrites is DynamoDB's limit for a transaction, less the guard's own record.
const maxStagedWrites = 99

type stagedWrite struct {
	write types.TransactWriteItem
	// ifFailed is the error given to StageOr, or nil.
	ifFailed error
}

// Stage adds writes to the transaction that commits when the work succeeds. It copies them, so later changes to an item
// have no effect. The work's own reads do not see them. A request can stage 99 writes, each to a different item, and
// 4 MB in all.
//
// Give a write a condition for whatever the work read and relies on. If the condition fails, nothing commits, and the
// work reads again in a rerun or in the caller's retry. A condition that stays false gives 503 on every retry, so use
// [StageOr] for a business rule.
//
// Stage fails while a step of [Once] is running. If Stage fails, the request fails and nothing commits, even if the
// error is ignored.
func Stage(ctx context.Context, writes ...types.TransactWriteItem) error {
	return StageOr(ctx, nil, writes...)
}

// StageOr is [Stage] for writes whose condition is a business rule, such as having stock. If one of those conditions
// fails, the work does not run again: nothing commits, the key is released, and the request ends with ifFailed.
// [Do] returns that error. The middleware sends it if it is an [*Error], and otherwise answers 500.
//
// Steps of [Once] that have run stay recorded, and a retry uses their results. See the refund example.
func StageOr(ctx context.Context, ifFailed error, writes ...types.TransactWriteItem) error {
	r := runOf(ctx)
	if r == nil {
		return ErrNotGuarded
	}
	return r.fail(r.stage(writes, ifFailed))
}

func (r *run) stage(writes []types.TransactWriteItem, ifFailed error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.closed:
		return ErrNotGuarded
	// A later run skips a recorded step, and would lose the write. A step can use any context, so none is exempt.
	case r.calls.running() != nil:
		return errStageInStep
	case len(r.writes)+len(writes) > maxStagedWrites:
		return fmt.Errorf("%w: a request may stage at most %d", errInvalidWrites, maxStagedWrites)
	}
	// This library looks up no methods by reflection. One that does makes the linker keep every exported method of the
	// program, which adds megabytes for the AWS SDK alone.
	copies := clone.Clone(writes).([]types.TransactWriteItem)
	for _, write := range copies {
		r.writes = append(r.writes, stagedWrite{write: write, ifFailed: ifFailed})
	}
	return nil
}
