package idempotency

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"sync"
)

// Every write to a record is billed for all of it, so only small steps go there, and only so many.
const (
	maxSmallStepBytes = 512
	maxBytesInRecord  = 16 << 10
)

// steps is what an attempt knows of its request's steps, across all its runs.
type steps struct {
	// origin and claim identify the request across its attempts. The steps' keys come from them.
	origin string
	claim  claim

	mu sync.Mutex
	// results has each step's result by its key, and toSave those that the record may lack.
	results map[string]*stepResult
	toSave  []string
	// inherited tells that an earlier attempt left the record, and begun that this one has reached a step.
	inherited, begun bool
	// hasItems tells that the record points to a step in an item of its own, and inheritedItems that it did at the claim.
	hasItems, inheritedItems bool
	bytesInRecord            int
}

func newSteps() *steps { return &steps{results: map[string]*stepResult{}, origin: rand.Text()} }

// inherit takes over the steps in the record that an attempt has claimed.
func (s *steps) inherit(c claim, before record) {
	s.origin, s.claim = cmp.Or(before.origin, c.holder), c
	s.inherited = s.origin != c.holder
	for key, stored := range before.steps {
		s.results[key] = decodeStep(stored)
		s.bytesInRecord += len(stored)
		s.inheritedItems = s.inheritedItems || decodeStep(stored).isPointer
	}
}

func (s *steps) keyOf(name string) string { return s.keyUnder(s.claim.identity(), name) }

func (s *steps) keyUnder(identity, name string) string {
	sum := sha256.Sum256(appendText(appendText(nil, s.origin+identity), name))
	return hex.EncodeToString(sum[:16])
}

// begin returns a step's result if the record has it, or else whether an earlier attempt may have left it in an item.
func (s *steps) begin(name string) (recorded *stepResult, mayHaveItem bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.begun = true
	// A stored record can have the steps of a multipart request under its fingerprint.
	recorded = cmp.Or(s.results[s.keyOf(name)], s.results[s.keyUnder(s.claim.fingerprint, name)])
	if recorded == nil || recorded.isPointer {
		return nil, s.inheritedItems
	}
	return recorded, false
}

func (s *steps) remember(result *stepResult, saveLater bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := s.keyOf(result.name)
	// A late write can have spoilt the step while its record was being saved.
	if earlier := s.results[key]; earlier == nil || !earlier.writesLost {
		s.results[key] = result
	}
	if saveLater {
		s.toSave = append(s.toSave, key)
	}
}

// withWrites names the recorded steps of this request that may have staged something.
func (s *steps) withWrites() (names []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, result := range s.results {
		if (result.hasWrites() || result.isPointer) && key == s.keyOf(result.name) {
			names = append(names, result.name)
		}
	}
	slices.Sort(names)
	return names
}

// fitsRecord takes room in the record for a step, if it should go there.
func (s *steps) fitsRecord(size int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if size > maxSmallStepBytes || s.bytesInRecord+size > maxBytesInRecord {
		return false
	}
	s.bytesInRecord += size
	return true
}

func (s *steps) hasPointer() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.hasItems || s.inheritedItems
}

func (s *steps) notePointer() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hasItems = true
}

// bindingAfterRejection lets a corrected request have the key, unless a step has been recorded.
func (s *steps) bindingAfterRejection() binding {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.results) > 0 {
		return sameRequest
	}
	return anyRequest
}

// state tells whether this attempt has reached a step, and whether it or an earlier one may have.
func (s *steps) state() (begun, mayExist bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.begun, s.begun || s.inherited
}

// unsaved returns the results whose write failed, encoded, by key.
func (s *steps) unsaved() map[string][]byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	encoded := map[string][]byte{}
	for _, key := range s.toSave {
		encoded[key] = s.results[key].encode()
	}
	return encoded
}
