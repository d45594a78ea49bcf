package idempotency

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"sync"

	"letsrealty.io/api/pkg/internal/table"
)

// DynamoDB bills each write for its whole item. So only small results go in the request's record, and only so many.
// Any other result gets an item of its own, which the record lists so that Forget can delete it.
const (
	maxSmallStepBytes = 512
	maxBytesInRecord  = 16 << 10
	// maxListedItems keeps the list and the largest response within the 400 KB of an item.
	maxListedItems = 3000
)

// stepResults finds and stores the results of a request's steps, for all the runs of one attempt.
type stepResults struct {
	store store
	// claim is nil for a request without a key, whose results are only kept in memory.
	claim *claim
	// origin is the owner token of the request's first attempt. It makes the steps' keys unique to the request.
	origin string
	// isInherited tells that an earlier attempt left the record, and hasInheritedItems that it left large steps too.
	isInherited, hasInheritedItems bool
	// belongToAnother tells that a different request died under the key. It may have been inside its first step.
	belongToAnother bool

	mu sync.Mutex
	// results and unsaved are by step key. unsaved has the results whose write failed, to be written with the release.
	results, unsaved map[string][]byte
	bytesInRecord    int
	// items has the keys of the large steps, and recordHasItems tells that the stored record lists at least one.
	items          []string
	recordHasItems bool
}

func newStepResults(s store, c *claim) *stepResults {
	return &stepResults{
		store: s, claim: c, origin: rand.Text(),
		results: map[string][]byte{}, unsaved: map[string][]byte{},
	}
}

// inherit takes over the steps in the record that the attempt has claimed.
func (s *stepResults) inherit(previous record) {
	s.origin = cmp.Or(previous.Origin, s.claim.owner)
	s.isInherited = s.origin != s.claim.owner
	s.belongToAnother = previous.FirstFingerprint != "" && previous.FirstFingerprint != s.claim.fingerprint
	for key, result := range previous.steps {
		s.results[key] = result
		s.bytesInRecord += len(result)
	}
	s.items = previous.LargeSteps
	s.hasInheritedItems = len(s.items) > 0
	s.recordHasItems = s.hasInheritedItems
}

// keyOf returns the key under which a step is recorded, which is also the key that the step gives its provider.
func (s *stepResults) keyOf(name string) string {
	if s.claim == nil {
		return stepKey(s.origin, "", name)
	}
	return stepKey(s.origin, s.claim.fingerprint, name)
}

func stepKey(origin, fingerprint, name string) string {
	sum := sha256.Sum256(appendText(appendText(nil, origin+fingerprint), name))
	return hex.EncodeToString(sum[:16])
}

// find returns a step's recorded result, or nil.
func (s *stepResults) find(ctx context.Context, name string) ([]byte, error) {
	key := s.keyOf(name)
	s.mu.Lock()
	result := s.results[key]
	if result == nil && s.claim != nil {
		result = s.results[stepKey(s.origin, s.claim.formerFingerprint(), name)]
	}
	s.mu.Unlock()
	if result != nil || !s.hasInheritedItems {
		return result, nil
	}
	result, err := s.store.readStepItem(ctx, s.claim.id, key)
	if result != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.results[key] = result
		s.listItem(key)
	}
	return result, err
}

// save records a step's result. The attempt remembers the result even if the write fails.
func (s *stepResults) save(ctx context.Context, l *lease, name string, result []byte) error {
	key := s.keyOf(name)
	err := s.write(ctx, l, key, result)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.results[key] = result
	if err != nil {
		s.unsaved[key] = result
	}
	return err
}

func (s *stepResults) write(ctx context.Context, l *lease, key string, result []byte) error {
	if s.claim == nil {
		return nil
	}
	s.mu.Lock()
	isSmall := len(result) <= maxSmallStepBytes && s.bytesInRecord+len(result) <= maxBytesInRecord
	if isSmall {
		s.bytesInRecord += len(result)
	} else {
		s.listItem(key)
	}
	recordHasItems := s.recordHasItems
	s.mu.Unlock()

	if isSmall {
		return s.store.recordSteps(ctx, *s.claim, map[string][]byte{key: result}, nil)
	}
	// Listing one large step is enough to make a later attempt look for all of them, so the others cost one write each.
	if !recordHasItems {
		if err := s.store.recordSteps(ctx, *s.claim, nil, s.itemKeys()); err != nil {
			return err
		}
		s.mu.Lock()
		s.recordHasItems = true
		s.mu.Unlock()
	}
	if err := l.confirm(ctx); err != nil {
		return err
	}
	return s.store.saveStepItem(ctx, *s.claim, key, result)
}

// listItem adds a large step to the list. The caller holds the lock.
func (s *stepResults) listItem(key string) {
	if len(s.items) < maxListedItems && !slices.Contains(s.items, key) {
		s.items = append(s.items, key)
	}
}

func (s *stepResults) itemKeys() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.items)
}

// vacate releases the key but keeps the record, for its steps. If a step has begun, the key stays bound to this request.
func (s *stepResults) vacate(ctx context.Context, hasBegun bool) error {
	attributes := item{"holder": table.Text(vacant), "lease_until": table.Number(0)}
	s.mu.Lock()
	if hasBegun {
		maps.Copy(attributes, progressAttributes(*s.claim, s.unsaved, s.items))
	}
	s.mu.Unlock()
	return s.store.update(ctx, "release", *s.claim, attributes)
}
