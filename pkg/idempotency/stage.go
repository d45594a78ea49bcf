package idempotency

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

// MaxStagedWrites is DynamoDB's limit for a transaction, less the guard's own record.
const MaxStagedWrites = 99

// ErrNotGuarded is returned by [Stage] outside a running, guarded handler.
var ErrNotGuarded = errors.New("idempotency: Stage needs the context of a request that a Guard is handling")

// Stage adds writes to the transaction that commits with the handler's response, if
// its status is below 400. The handler's own reads do not see them. DynamoDB allows
// one action for each item, and 4 MB in all.
//
// Give a write a condition for whatever the handler read and relies on. If that
// fails, nothing commits and the handler is called again, to read afresh.
func Stage(ctx context.Context, writes ...types.TransactWriteItem) error {
	s, ok := ctx.Value(stageKey{}).(*stage)
	if !ok {
		return ErrNotGuarded
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return ErrNotGuarded
	}
	if total := len(s.writes) + len(writes); total > MaxStagedWrites {
		return fmt.Errorf("idempotency: %d writes staged, and a request may have %d", total, MaxStagedWrites)
	}
	s.writes = append(s.writes, writes...)
	return nil
}

type stageKey struct{}

type stage struct {
	mu     sync.Mutex
	writes []types.TransactWriteItem
	closed bool
}

func (s *stage) close() []types.TransactWriteItem {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	return s.writes
}
