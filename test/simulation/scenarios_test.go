package simulation

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/api"
)

// A scenario is one row of the fault matrix: a request, the data that it needs, and the state that it must leave.
type scenario struct {
	name string
	// prepare stores what the request needs, and returns the request.
	prepare func(*stage) request
	// invalid sends the request with a bad body first. The faults strike that attempt.
	invalid bool
	// feed lists the types of all the agency's changes at the end, including those that prepare made.
	feed string
	// check has the scenario's own assertions, if any. It is given the request's successful attempt.
	check func(*stage, *attempt)
}

// A stage is one agency in a new world, with an instance that meets no faults.
type stage struct {
	*world
	apiKey  accounts.NewKey
	healthy *instance
	// earlier is a request that prepare made and that check looks at again.
	earlier *attempt
	// secrets are the webhook secrets that prepare was given.
	secrets []string
}

func newStage(t *testing.T) *stage {
	w := newWorld(t, 1)
	return &stage{world: w, apiKey: w.NewAgency(), healthy: w.newInstance(0)}
}

// send makes a request without faults. A request that names no API key gets the stage's.
func (s *stage) send(r request) *attempt {
	if r.apiKey.Secret == "" {
		r.apiKey = s.apiKey
	}
	return s.retry(r, s.healthy.withoutFaults)
}

// newLead ingests the numbered person, and returns their lead's path.
func (s *stage) newLead(person int) string {
	return s.send(ingestOf(s.apiKey, fmt.Sprint("lead ", person), person)).header("Location")
}

// newDoomedEvent ingests an event of person 1 that the scenario will erase or retract, and keeps it as s.earlier.
func (s *stage) newDoomedEvent() (leadPath, activityID string) {
	r := ingestOf(s.apiKey, "doomed", 1)
	r.addsNoActivity = true
	s.earlier = s.send(r)
	return s.earlier.header("Location"), bodyOf[api.Ingested](s.earlier).Activity.ID
}

func (s *stage) wantPersonGone(*attempt) {
	s.WantNoTrace("88880001", "8888 0001", "p1@example.com")
	s.wantStatus(s.send(s.earlier.request), http.StatusGone)
	s.wantStatus(s.send(request{path: s.earlier.header("Location")}), http.StatusNotFound)
}

// These are parts of a scenario's feed.
const (
	newPerson = "lead.created activity.created "
	merged    = "lead.merged lead.updated "
	// family is what newTwoLeads makes.
	family = newPerson + newPerson + "activity.created " + newPerson + merged
)

func ingestOfNewPerson(s *stage) request {
	s.newLead(1)
	return ingestOf(s.apiKey, "subject", 2)
}

func noteOnLead(s *stage) request { return noteOf(s.apiKey, "subject", s.newLead(1)) }

var leadScenarios = []scenario{
	{name: "new person", prepare: ingestOfNewPerson, feed: newPerson + newPerson},
	{name: "invalid ingest", prepare: ingestOfNewPerson, invalid: true, feed: newPerson + newPerson},
	{name: "note", prepare: noteOnLead, feed: newPerson + "activity.created"},
	{name: "invalid note", prepare: noteOnLead, invalid: true, feed: newPerson + "activity.created"},
	{
		name: "known person",
		prepare: func(s *stage) request {
			s.newLead(1)
			return ingestOf(s.apiKey, "subject", 1)
		},
		feed: newPerson + "activity.created",
	},
	{
		name:    "external id",
		prepare: func(s *stage) request { return ingestOfNewPerson(s).withExternalID() },
		feed:    newPerson + newPerson,
	},
	{
		name: "vendor's key with its own limit",
		prepare: func(s *stage) request {
			vendor := s.NewKeyWith(s.apiKey.AgencyID, accounts.KeyOptions{Scope: accounts.Ingest, IngestLimit: 20})
			return ingestOf(vendor, "subject", 1).withExternalID()
		},
		feed: newPerson,
	},
	{
		name: "new sharer",
		prepare: func(s *stage) request {
			s.newTwoLeads(s.apiKey, s.healthy)
			return relativeOf(s.apiKey, "subject", 5)
		},
		feed: family + newPerson,
	},
	{
		name:    "correction",
		prepare: func(s *stage) request { return correctionOf(s.apiKey, "subject", s.newLead(1), 2) },
		feed:    newPerson + "lead.updated",
	},
	{
		name:    "merge",
		prepare: func(s *stage) request { return mergeOf(s.apiKey, "subject", s.newLead(1), s.newLead(2)) },
		feed:    newPerson + newPerson + merged,
	},
	{
		name: "split",
		prepare: func(s *stage) request {
			l := s.newTwoLeads(s.apiKey, s.healthy)
			return splitOf(s.apiKey, "subject", l.first, l.activity)
		},
		feed: family + "lead.updated " + newPerson,
	},
	{
		name: "undoing a merge",
		prepare: func(s *stage) request {
			l := s.newTwoLeads(s.apiKey, s.healthy)
			return splitOf(s.apiKey, "subject", l.first, l.absorbed)
		},
		feed: family + "lead.updated " + newPerson,
	},
	{
		name: "erasure",
		prepare: func(s *stage) request {
			leadPath, _ := s.newDoomedEvent()
			return erasureOf(s.apiKey, "subject", leadPath)
		},
		feed:  newPerson + "lead.erased",
		check: (*stage).wantPersonGone,
	},
	{
		name: "retraction of the only activity",
		prepare: func(s *stage) request {
			leadPath, activityID := s.newDoomedEvent()
			return retractionOf(s.apiKey, "subject", leadPath, activityID)
		},
		feed:  newPerson + "activity.retracted lead.erased",
		check: (*stage).wantPersonGone,
	},
	{
		name: "retraction with If-Match",
		prepare: func(s *stage) request {
			leadPath, activityID := s.newDoomedEvent()
			s.newLead(1)
			r := retractionOf(s.apiKey, "subject", leadPath, activityID)
			r.ifMatch = s.send(request{path: leadPath}).header("ETag")
			return r
		},
		feed: newPerson + "activity.created activity.retracted lead.updated",
		check: func(s *stage, retraction *attempt) {
			if n := s.effects(s.apiKey.AgencyID)[s.earlier.key]; n != 0 || retraction.ifMatch == "" {
				s.failf(retraction, "%d activities are left after If-Match: %s", n, retraction.ifMatch)
			}
			s.wantStatus(s.send(s.earlier.request), http.StatusGone)
		},
	},
	{
		name: "dismissal",
		prepare: func(s *stage) request {
			s.send(relativeOf(s.apiKey, "lead 1", 1))
			s.send(relativeOf(s.apiKey, "lead 2", 2))
			return deletionOf(s.apiKey, "subject", "/v1/duplicates/"+s.duplicates()[0].ID)
		},
		feed: newPerson + newPerson,
		check: func(s *stage, dismissal *attempt) {
			if len(s.duplicates()) > 0 {
				s.failf(dismissal, "the entry is still listed")
			}
		},
	},
	{
		// Reading the feed writes too, because the reader numbers the new changes.
		name: "feed",
		prepare: func(s *stage) request {
			s.newLead(1)
			return request{apiKey: s.apiKey, path: "/v1/changes"}
		},
		feed: newPerson,
	},
}

func (s *stage) duplicates() []api.Duplicate {
	return bodyOf[api.List[api.Duplicate]](s.send(request{path: "/v1/duplicates"})).Data
}

// The OpenAPI document is made from the route table, so a new route that writes fails here until it has a scenario.
func TestEveryRouteThatWritesHasAScenario(t *testing.T) {
	routes := http.NewServeMux()
	hasScenario := map[string]bool{}
	synctest.Test(t, func(t *testing.T) {
		document := bodyOf[struct{ Paths map[string]map[string]any }](newStage(t).send(request{path: "/openapi.json"}))
		for path, operations := range document.Paths {
			for method := range operations {
				if method != "get" {
					route := strings.ToUpper(method) + " " + path
					routes.Handle(route, http.NotFoundHandler())
					hasScenario[route] = false
				}
			}
		}
	})
	if len(hasScenario) == 0 {
		t.Fatal("the OpenAPI document lists no route that writes")
	}
	for _, s := range scenarios {
		synctest.Test(t, func(t *testing.T) {
			_, route := routes.Handler(s.strike(t, noFaults).build(t.Context()))
			hasScenario[route] = true
		})
	}
	for route, has := range hasScenario {
		if !has {
			t.Errorf("%s has no scenario in the fault matrix", route)
		}
	}
}
