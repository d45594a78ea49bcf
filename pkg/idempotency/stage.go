package idempotency

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

// MaxStagedWrites is DynamoDB's limit for a transaction, less the guard's own record.
const MaxStagedWrites = 99

// Stage adds writes to the transaction that commits when the work succeeds. The work's own reads do not see them.
// DynamoDB allows one action for each item, and 4 MB in all.
//
// Give a write a condition for whatever the work read and relies on. If that fails, nothing commits, and the work
// reads afresh in a rerun or in the caller's retry.
//
// If Stage fails, the request fails and nothing commits, even if the error is ignored.
func Stage(ctx context.Context, writes ...types.TransactWriteItem) error {
	return StageOr(ctx, nil, writes...)
}

// StageOr is [Stage] for writes whose condition is a rule of the business, such as having stock. If one of those
// conditions fails, the work does not run again: nothing commits, the key is freed, and the request ends with
// ifFailed. [Do] returns that error. The middleware sends it if it is an [*Error], and otherwise answers 500.
func StageOr(ctx context.Context, ifFailed error, writes ...types.TransactWriteItem) error {
	r, ok := ctx.Value(runKey{}).(*run)
	if !ok {
		return ErrNotGuarded
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return ErrNotGuarded
	}
	staged := make([]stagedWrite, len(writes))
	for i, write := range writes {
		staged[i] = stagedWrite{TransactWriteItem: write, ifFailed: ifFailed}
	}
	if err := r.checkOwner(stepOf(ctx)); err != nil {
		return err
	}
	return r.add(staged, stepOf(ctx))
}

// Key returns the key of the running work, or "" if it has none.
func Key(ctx context.Context) string {
	if r, ok := ctx.Value(runKey{}).(*run); ok {
		return r.attempt.key
	}
	return ""
}

type runKey struct{}

// A run is one call of the work, as the functions that the work calls see it.
type run struct {
	attempt *attempt

	mu     sync.Mutex
	staged stagedWrites
	// calls has the run's steps by name.
	calls map[string]*stepCall
	// err is the first failure of Stage or Once, which fails the run.
	err    error
	closed bool
}

func (r *run) fail(err error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.failLocked(err)
}

func (r *run) failLocked(err error) error {
	r.err = cmp.Or(r.err, err)
	return err
}

// add stages writes as part of a step, or of none. The caller holds the lock.
func (r *run) add(writes []stagedWrite, step *stepCall) error {
	for _, write := range writes {
		if err := r.staged.admits(write); err != nil {
			if step != nil {
				step.writesLost = true
			}
			return r.failLocked(err)
		}
		write.step = step
		r.staged = append(r.staged, write)
	}
	return nil
}

func (r *run) close() (stagedWrites, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	return r.staged, r.err
}

type stagedWrite struct {
	types.TransactWriteItem
	// ifFailed is the error given to StageOr.
	ifFailed error
	// step is the one with whose context the write was staged, if any.
	step *stepCall
}

type stagedWrites []stagedWrite

func (s stagedWrites) admits(write stagedWrite) error {
	if len(s) == MaxStagedWrites {
		return fmt.Errorf("%w: a request may stage %d writes, and this one has more", ErrInvalidWrites, MaxStagedWrites)
	}
	for i, earlier := range s {
		if targetOf(write).isSameItem(targetOf(earlier)) {
			return fmt.Errorf("%w: staged writes %d and %d act on the same item, which DynamoDB refuses",
				ErrInvalidWrites, i+1, len(s)+1)
		}
	}
	return nil
}

// describe names a write for a developer, without the item's key, which can be personal data.
func (s stagedWrites) describe(index int) string {
	if index >= len(s) {
		return "the guard's record"
	}
	return fmt.Sprintf("staged write %d, on table %s", index+1, targetOf(s[index]).table)
}

// A target is the item that a write acts on. For a Put, attributes is the whole item, and for the others its key.
type target struct {
	table      string
	attributes item
	isPut      bool
}

func targetOf(w stagedWrite) target {
	switch {
	case w.Put != nil:
		return target{table: aws.ToString(w.Put.TableName), attributes: w.Put.Item, isPut: true}
	case w.Update != nil:
		return target{table: aws.ToString(w.Update.TableName), attributes: w.Update.Key}
	case w.Delete != nil:
		return target{table: aws.ToString(w.Delete.TableName), attributes: w.Delete.Key}
	case w.ConditionCheck != nil:
		return target{table: aws.ToString(w.ConditionCheck.TableName), attributes: w.ConditionCheck.Key}
	}
	return target{}
}

// isSameItem lets a test on a local engine find the mistake too. It cannot tell for two Puts that differ, since it
// does not know the table's key. DynamoDB refuses those at the commit.
func (t target) isSameItem(other target) bool {
	if t.isPut {
		t, other = other, t
	}
	if t.table != other.table || len(t.attributes) == 0 {
		return false
	}
	for name, value := range t.attributes {
		if !reflect.DeepEqual(value, other.attributes[name]) {
			return false
		}
	}
	return true
}
