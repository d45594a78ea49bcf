package idempotency

import "sync"

// A stepCall is one call of [Once].
type stepCall struct {
	name string
	run  *run
	// outer is the step whose context this call was given, or nil.
	outer *stepCall
	// result is the step's stored result. It may be read once done is closed, and is nil if the step failed.
	result []byte
	done   chan struct{}
}

func (c *stepCall) isRunning() bool {
	select {
	case <-c.done:
		return false
	default:
		return true
	}
}

// stepCallKey is the context key under which a step finds its own call.
type stepCallKey struct{}

// mayFollow tells whether c is another try of the step that an earlier call of the same name ran, and not a second step.
func (c *stepCall) mayFollow(earlier *stepCall) bool {
	// When the work tries a failed step again, that step calls the steps inside it again too.
	areInner := c.outer != nil && earlier.outer != nil
	isInsideRetry := areInner && c.outer != earlier.outer && c.outer.name == earlier.outer.name
	return !earlier.isRunning() && (earlier.result == nil || earlier.run != c.run || isInsideRetry)
}

// stepCalls has the latest call of each step by name, across all the runs of an attempt.
type stepCalls struct {
	mu     sync.Mutex
	latest map[string]*stepCall
}

// begin notes a call, unless it is a duplicate.
func (s *stepCalls) begin(c *stepCall) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if earlier := s.latest[c.name]; earlier != nil && !c.mayFollow(earlier) {
		return ErrDuplicateStep
	}
	s.latest[c.name] = c
	return nil
}

func (s *stepCalls) anyBegun() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.latest) > 0
}

// running returns the calls that have not returned yet.
func (s *stepCalls) running() (calls []*stepCall) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.latest {
		if c.isRunning() {
			calls = append(calls, c)
		}
	}
	return calls
}
