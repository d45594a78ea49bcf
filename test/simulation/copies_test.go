package simulation

import (
	"fmt"
	"path"
	"testing"
	"testing/synctest"

	"letsrealty.io/api/internal/api"
)

func TestACopyLosesWhatWasSplitOffAndErasedWhileItRead(t *testing.T) {
	for name, part := range map[string]func(twoLeads) string{
		"an activity":   func(l twoLeads) string { return l.activity },
		"a merged lead": func(l twoLeads) string { return l.absorbed },
	} {
		t.Run(name, func(t *testing.T) {
			atEveryCall(t, func(t *testing.T, position int) (reached bool) {
				w := newWorld(t, 1)
				apiKey := w.NewAgency()
				on := w.newInstance(0)
				l := w.newTwoLeads(apiKey, on)
				reader := &follower{apiKey: apiKey}
				reader.read(w, 100, on.withoutFaults)
				splitOff := bodyOf[api.Lead](w.retry(splitOf(apiKey, "split", l.first, part(l)), on.withoutFaults))
				erase := w.beforeLeadsCall(position, func() {
					reached = true
					w.wantStatus(w.retry(erasureOf(apiKey, "erasure", "/v1/leads/"+splitOff.ID), on.withoutFaults), 204)
				})
				reader.read(w, 100, func() (*instance, plan) { return on, erase })
				w.checkRecords(reader, on)
				return reached
			})
		})
	}
}

// A story is an agency whose leads are merged, split and erased by their numbers.
type story struct {
	*world
	on     *instance
	reader *follower
	paths  []string
}

func newStory(t *testing.T, people int) *story {
	w := newWorld(t, 1)
	s := &story{world: w, on: w.newInstance(0), reader: &follower{apiKey: w.NewAgency()}}
	for person := range people {
		s.paths = append(s.paths, s.send(ingestOf(s.reader.apiKey, fmt.Sprint("person ", person), person)).header("Location"))
	}
	return s
}

func (s *story) send(r request) *attempt {
	r.key = fmt.Sprint("request ", len(s.attempts))
	r.addsNoActivity = true
	a := s.retry(r, s.on.withoutFaults)
	if !a.succeeded() {
		s.failf(a, "ended in %d", a.status())
	}
	return a
}

func (s *story) merge(lead, into int) {
	s.send(mergeOf(s.reader.apiKey, "", s.paths[into], s.paths[lead]))
}

func (s *story) undo(lead int) {
	s.send(splitOf(s.reader.apiKey, "", s.paths[lead], path.Base(s.paths[lead])))
}

func (s *story) erase(lead int) { s.send(erasureOf(s.reader.apiKey, "", s.paths[lead])) }

func TestALateCopyKeepsWhatALeadAbsorbedAfterItsOwnMergeWasUndone(t *testing.T) {
	for limit := 1; limit < 25; limit++ {
		synctest.Test(t, func(t *testing.T) {
			s := newStory(t, 4)
			s.merge(0, 1)
			s.undo(0)
			s.merge(1, 2)
			s.undo(1)
			s.erase(2)
			s.merge(3, 0)
			s.merge(1, 0)
			s.reader.read(s.world, limit, s.on.withoutFaults)
			s.undo(1)
			s.checkRecords(s.reader, s.on)
		})
	}
}

func TestACopyLosesAChainOfMergesThatWasErasedWhileItRead(t *testing.T) {
	atEveryCall(t, func(t *testing.T, position int) (reached bool) {
		s := newStory(t, 4)
		s.reader.read(s.world, 100, s.on.withoutFaults)
		s.merge(0, 1)
		s.merge(1, 2)
		s.merge(2, 3)
		s.undo(0)
		s.erase(0)
		erase := s.beforeLeadsCall(position, func() { reached = true; s.erase(3) })
		s.reader.read(s.world, 100, func() (*instance, plan) { return s.on, erase })
		s.checkRecords(s.reader, s.on)
		return reached
	})
}
