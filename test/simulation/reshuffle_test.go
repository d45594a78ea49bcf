package simulation

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/leads/lead"
)

// A page of the feed is put together from several reads. Here the same few leads are merged, split and erased between
// any two of them, far more often than in the whole simulation.
func TestACopyStaysRightWhenItsReadsAreOvertaken(t *testing.T) {
	forEachSeed(t, *requests/100, (*episode).followReshuffles)
}

func (e *episode) followReshuffles() {
	r := &reshuffler{episode: e, apiKey: e.NewAgency(), on: e.newInstance(0)}
	readers := []*follower{{apiKey: r.apiKey}, {apiKey: r.apiKey}, {apiKey: r.apiKey}}
	overtaken := func() (*instance, plan) {
		return r.on, func(_ int, c call) *fault {
			for c.Touches(e.Tables.Leads) && e.intN(5) == 0 {
				r.change()
			}
			return nil
		}
	}
	for r.changes < 30 {
		time.Sleep(time.Second)
		r.change()
		readers[e.intN(len(readers))].read(e.world, 1+e.intN(20), overtaken)
	}
	for _, reader := range readers {
		for reader.read(e.world, 100, r.on.withoutFaults) {
			continue
		}
		e.WantCopy(r.apiKey.AgencyID, &reader.Copy)
	}
}

// A reshuffler keeps moving activities among a handful of leads.
type reshuffler struct {
	*episode
	apiKey  accounts.NewKey
	on      *instance
	changes int
}

func (r *reshuffler) change() {
	r.changes++
	next := r.next(fmt.Sprint("change-", r.changes))
	if a := r.retry(next, r.on.withoutFaults); a.status() >= 500 {
		r.failf(a, "ended in %d", a.status())
	}
}

func (r *reshuffler) next(id string) request {
	all, activities := r.Stored(r.apiKey.AgencyID)
	if len(all) < 2 {
		return ingestOf(r.apiKey, id, r.changes)
	}
	l := all[r.intN(len(all))]
	leadPath := "/v1/leads/" + l.ID
	own := slices.DeleteFunc(activities, func(a lead.Activity) bool { return a.LeadID != l.ID })
	switch choice := r.intN(10); {
	case choice < 4 && len(l.Merged) > 0:
		return splitOf(r.apiKey, id, leadPath, l.Merged[r.intN(len(l.Merged))])
	case choice < 2:
		return noteOf(r.apiKey, id, leadPath)
	case choice < 5 && len(own) > 0:
		return splitOf(r.apiKey, id, leadPath, own[r.intN(len(own))].ID)
	case choice < 8:
		return mergeOf(r.apiKey, id, leadPath, all[r.intN(len(all))].ID)
	}
	return erasureOf(r.apiKey, id, leadPath)
}
