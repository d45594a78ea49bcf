package simulation

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"testing"

	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/leads/contact"
	"letsrealty.io/api/internal/leads/match"
	"letsrealty.io/api/internal/testkit/apitest"
	"letsrealty.io/api/pkg/client"
)

// A sent is an event, who really sent it, and what became of it.
type sent struct {
	Person string
	Event  client.Event

	leadID, activityID string
	parsed             []string
}

func (s sent) contacts(country string) (values []string) {
	p := s.Event.Person
	for _, text := range slices.Concat([]string{p.Phone, p.Email}, p.Phones, p.Emails) {
		if c, err := contact.Parse(contact.KindOf(text), text, country); err == nil {
			values = append(values, c.Value)
		}
	}
	return values
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestHouseholdsStayApartAndEveryMistakeCanBeRepaired(t *testing.T) {
	t.Parallel()
	var sample [][]sent
	if err := json.Unmarshal(must(os.ReadFile("testdata/households.json")), &sample); err != nil {
		t.Fatal(err)
	}
	mixes := map[string][][]sent{"CR": sample}
	for _, c := range cultures {
		mixes[c.country] = c.households(150)
	}
	for country, households := range mixes {
		t.Run(country, func(t *testing.T) {
			t.Parallel()
			n := neighbourhood{t: t, agency: newAgency(t, country), country: country, events: slices.Concat(households...)}
			for i := range n.events {
				n.events[i].leadID, n.events[i].activityID = n.ingest(n.events[i])
				n.events[i].parsed = n.events[i].contacts(country)
			}
			var feed apitest.Copy
			n.follow(&feed)
			n.measure()
			leadOf := n.repair()
			n.follow(&feed)
			for _, e := range n.events {
				if got := feed.Activities[e.activityID].LeadID; got != leadOf[e.Person] {
					t.Errorf("after the repair, an activity of %s is on %s, want %s", e.Person, got, leadOf[e.Person])
				}
			}
			n.checkNextEvents(leadOf)
		})
	}
}

type neighbourhood struct {
	agency
	t       *testing.T
	country string
	events  []sent
}

func (n neighbourhood) ingest(e sent) (leadID, activityID string) {
	result := must(n.Ingest(n.t.Context(), e.Event))
	return result.Lead.ID, result.Activity.ID
}

func (n neighbourhood) follow(c *apitest.Copy) {
	for more := true; more; {
		var page api.Changes
		raw := must(n.ChangesPage(n.t.Context(), client.PageOptions{Limit: 100, Cursor: c.Cursor}))
		if err := json.Unmarshal(must(json.Marshal(raw)), &page); err != nil {
			n.t.Fatal(err)
		}
		more = c.Apply(page)
	}
	_, activities := n.Stored(n.id)
	for _, a := range activities {
		if c.Activities[a.ID].LeadID != a.LeadID {
			n.t.Errorf("the copy has %s on another lead", a.ID)
		}
	}
	n.WantSound(n.id)
}

// measure counts a person as wrongly matched if they are on a lead with someone else. They are split without need if an event
// with a contact that they had given before went to none of their leads.
func (n neighbourhood) measure() {
	var entries []client.Duplicate
	for entry, err := range n.Duplicates(n.t.Context(), client.DuplicateFilter{}) {
		entries = append(entries, must(entry, err))
	}
	mismatched := map[string]bool{}
	split := map[string]bool{}
	leadsOf := map[string][]string{}
	given := map[string][]string{}
	for _, e := range n.events {
		if slices.ContainsFunc(
			n.events,
			func(other sent) bool { return other.leadID == e.leadID && other.Person != e.Person },
		) {
			mismatched[e.Person] = true
		}
		isKnown := slices.ContainsFunc(e.parsed, func(c string) bool { return slices.Contains(given[e.Person], c) })
		if isKnown && !slices.Contains(leadsOf[e.Person], e.leadID) {
			split[e.Person] = true
			if !slices.ContainsFunc(entries, func(d client.Duplicate) bool {
				has := func(id string) bool {
					return slices.ContainsFunc(d.Leads, func(l client.Lead) bool { return l.ID == id })
				}
				return has(e.leadID) && slices.ContainsFunc(leadsOf[e.Person], has)
			}) {
				n.t.Errorf("%s is split, and the duplicates do not show it", e.Person)
			}
		}
		leadsOf[e.Person] = append(leadsOf[e.Person], e.leadID)
		given[e.Person] = append(given[e.Person], e.parsed...)
	}
	people := len(leadsOf)
	n.t.Logf(
		"of %d people, %d are wrongly matched and %d split without need: %v and %v",
		people,
		len(mismatched),
		len(split),
		slices.Sorted(maps.Keys(mismatched)),
		slices.Sorted(maps.Keys(split)),
	)
	if 100*len(mismatched) > 5*people || 100*len(split) > 12*people {
		n.t.Error("want at most 5% wrongly matched and 12% split")
	}
}

// repair splits everyone but its first person off each lead, merges each person's leads, and returns the survivors.
func (n neighbourhood) repair() (leadOf map[string]string) {
	leadOf = map[string]string{}
	firstOn := map[string]string{}
	done := map[[2]string]bool{}
	var merges [][2]string
	for _, e := range n.events {
		if done[[2]string{e.leadID, e.Person}] {
			continue
		}
		done[[2]string{e.leadID, e.Person}] = true
		own := e.leadID
		if firstOn[own] == "" {
			firstOn[own] = e.Person
		} else {
			var split client.Split
			for _, other := range n.events {
				if other.leadID == e.leadID && other.Person == e.Person {
					split.ActivityIDs = append(split.ActivityIDs, other.activityID)
				}
			}
			own = must(n.Split(n.t.Context(), e.leadID, split)).ID
		}
		if leadOf[e.Person] == "" {
			leadOf[e.Person] = own
		} else {
			merges = append(merges, [2]string{leadOf[e.Person], own})
		}
	}
	for _, pair := range merges {
		must(n.Merge(n.t.Context(), pair[0], pair[1]))
	}
	return leadOf
}

// checkNextEvents sends every event again. It leaves out those in which nothing tells the person from another:
// its contacts are all shared, and it has no name or one that fits them both. A slip on a line that is not the
// person's own mobile makes a new lead, since in doubt the API splits, so those are counted.
func (n neighbourhood) checkNextEvents(leadOf map[string]string) {
	ambiguous, slipped := 0, 0
	for _, e := range n.events {
		var neighbours []sent
		hasOwnContact := false
		for _, c := range e.parsed {
			others := slices.DeleteFunc(slices.Clone(n.events), func(other sent) bool {
				return other.Person == e.Person || !slices.Contains(other.parsed, c)
			})
			neighbours = append(neighbours, others...)
			hasOwnContact = hasOwnContact || len(others) == 0
		}
		isAmbiguous := !hasOwnContact && slices.ContainsFunc(n.events, func(other sent) bool {
			return slices.ContainsFunc(neighbours, func(s sent) bool { return s.Person == other.Person }) &&
				(match.Compare(e.Event.Person.Name, other.Event.Person.Name) == match.Agree || match.Compare(e.Event.Person.Name, "x") == match.SayNothing)
		})
		if isAmbiguous {
			ambiguous++
			continue
		}
		switch got := must(n.Ingest(n.t.Context(), e.Event)); {
		case got.Lead.ID == leadOf[e.Person]:
		case got.Created:
			slipped++
			must(0, n.Retract(n.t.Context(), got.Lead.ID, got.Activity.ID))
		default:
			n.t.Errorf("after the repair, %+v of %s goes to another lead", e.Event.Person, e.Person)
		}
	}
	n.t.Logf("%d events made a new lead after the repair", slipped)
	if 100*slipped > len(n.events) {
		n.t.Error("want at most 1%")
	}
	n.t.Logf("%d of %d events could be either of two people's", ambiguous, len(n.events))
}
