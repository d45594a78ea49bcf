package idempotency

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"sync"
)

// MaxStepBytes is the most JSON that the result of one step may take. All the steps of a request share its
// record, which DynamoDB limits to 400 KB.
const MaxStepBytes = 64 << 10

// Once runs a step with an outside effect, such as a payment, and records its result as JSON. No later run of the
// same request repeats it: not a rerun, not the retry of a failed commit, and not an attempt that takes over from
// one that died. They get the recorded result. A step that returns an error is not recorded, and runs again.
//
// One gap remains: the process can die, or lose its lease, between the effect and its record. For that, pass key to
// the provider as its idempotency key. It is the same on every attempt, and differs between requests and steps.
//
// name must be unique within the request. Each step costs one write. If the result cannot be recorded, Once
// returns an error and the request fails, even if the error is ignored.
//
// A record belongs to one request. If the request is refused and comes back changed under the same
// Idempotency-Key, it is a new request: its steps run, with new keys, and nothing undoes the earlier ones. So
// validate before the first step. A request without a key remembers its steps only across its own reruns.
func Once[T any](ctx context.Context, name string, step func(ctx context.Context, key string) (T, error)) (T, error) {
	var value T
	r, ok := ctx.Value(runKey{}).(*run)
	if !ok {
		return value, ErrNotGuarded
	}
	if _, closed := r.state(); closed {
		return value, ErrNotGuarded
	}
	a := r.attempt
	key, recorded, unlock := a.steps.begin(name)
	defer unlock()
	if recorded != nil {
		if err := json.Unmarshal(recorded, &value); err != nil {
			return value, r.fail(fmt.Errorf("idempotency: the recorded result of step %q does not fit its type: %w", name, err))
		}
		return value, nil
	}

	if err := a.lease.confirm(context.WithoutCancel(ctx)); err != nil {
		return value, r.fail(asLostKey(err))
	}
	value, err := step(ctx, key)
	if err != nil {
		return value, err
	}
	if err := a.recordStep(ctx, key, value); err != nil {
		return *new(T), r.fail(fmt.Errorf("step %q ran, but was not recorded: %w", name, asLostKey(err)))
	}
	return value, nil
}

func asLostKey(err error) error {
	if errors.Is(err, errNotHeld) {
		return fmt.Errorf("%w: %w", ErrInFlight, err)
	}
	return err
}

func (a *attempt) recordStep(ctx context.Context, key string, value any) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return fmt.Errorf("idempotency: %w", err)
	}
	if len(encoded) > MaxStepBytes {
		return fmt.Errorf("%w: its result takes %d bytes, and may take %d", ErrInvalidWrites, len(encoded), MaxStepBytes)
	}
	if a.claim != nil {
		ctx, cancel := a.commitContext(context.WithoutCancel(ctx))
		defer cancel()
		err = a.store.saveSteps(ctx, *a.claim, map[string][]byte{key: encoded})
	}
	a.steps.remember(key, encoded, err == nil || errors.Is(err, ErrInvalidWrites))
	return err
}

// steps is what an attempt knows of its request's steps.
type steps struct {
	mu sync.Mutex
	// origin and fingerprint identify the request across its attempts. The steps' keys come from them.
	origin, fingerprint string
	// results has each step's result by its key, and toSave those that the record may lack.
	results, toSave map[string][]byte
	running         map[string]*sync.Mutex
	inherited       bool
}

func newSteps() *steps {
	return &steps{results: map[string][]byte{}, toSave: map[string][]byte{}, running: map[string]*sync.Mutex{}}
}

// inherit takes over the steps in the record that an attempt has claimed.
func (s *steps) inherit(c claim, before record) {
	s.origin, s.fingerprint = cmp.Or(before.origin, c.holder), c.fingerprint
	s.inherited = s.origin != c.holder
	maps.Copy(s.results, before.steps)
}

// begin returns a step's key, and its result if it has one. Until unlock, other goroutines wait for that step.
func (s *steps) begin(name string) (key string, result []byte, unlock func()) {
	s.mu.Lock()
	if s.origin == "" {
		s.origin = rand.Text()
	}
	sum := sha256.Sum256(appendText(appendText(nil, s.origin+s.fingerprint), name))
	key = hex.EncodeToString(sum[:16])
	if s.running[key] == nil {
		s.running[key] = &sync.Mutex{}
	}
	step := s.running[key]
	s.mu.Unlock()

	step.Lock()
	s.mu.Lock()
	defer s.mu.Unlock()
	return key, s.results[key], step.Unlock
}

func (s *steps) remember(key string, result []byte, settled bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.results[key] = result; !settled {
		s.toSave[key] = result
	}
}

// mayExist tells whether this attempt or an earlier one may have begun a step, recorded or not.
func (s *steps) mayExist() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.inherited || len(s.running) > 0
}

func (s *steps) unsaved() map[string][]byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.toSave)
}
