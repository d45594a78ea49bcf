package idempotency

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"sync"
)

// steps is what an attempt knows of its request's steps, across all its runs.
type steps struct {
	mu sync.Mutex
	// origin and claim identify the request across its attempts. The steps' keys come from them.
	origin string
	claim  claim
	// results has each step's result by its key, and toSave those that the record may lack.
	results map[string]*stepResult
	toSave  []string
	// inherited tells that an earlier attempt left the record, and begun that this one has reached a step.
	inherited, begun bool
}

func newSteps() *steps { return &steps{results: map[string]*stepResult{}, origin: rand.Text()} }

// inherit takes over the steps in the record that an attempt has claimed.
func (s *steps) inherit(c claim, before record) {
	s.origin, s.claim = cmp.Or(before.origin, c.holder), c
	s.inherited = s.origin != c.holder
	for key, stored := range before.steps {
		s.results[key] = decodeStep(stored)
	}
}

// begin returns a step's key, and its result if it has one.
func (s *steps) begin(name string) (key string, recorded *stepResult) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.begun = true
	keyUnder := func(identity string) string {
		sum := sha256.Sum256(appendText(appendText(nil, s.origin+identity), name))
		return hex.EncodeToString(sum[:16])
	}
	key = keyUnder(s.claim.identity())
	// Earlier releases recorded the steps of a multipart request under its fingerprint.
	return key, cmp.Or(s.results[key], s.results[keyUnder(s.claim.fingerprint)])
}

func (s *steps) remember(key string, result *stepResult, saveLater bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.results[key] = result; saveLater {
		s.toSave = append(s.toSave, key)
	}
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
