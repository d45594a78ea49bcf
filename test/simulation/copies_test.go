package simulation

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/leads"
)

func TestACopyLosesWhatWasSplitOffAndErasedWhileItRead(t *testing.T) {
	for name, part := range map[string]func(twoLeads) string{
		"an activity":   func(l twoLeads) string { return l.activity },
		"a merged lead": func(l twoLeads) string { return l.absorbed },
	} {
		t.Run(name, func(t *testing.T) {
			atEveryCall(t, func(t *testing.T, position int) (reached bool) {
				w := newWorld(t, 1)
				apiKey, on := w.NewAgency(), w.newInstance(0)
				l, reader := w.newTwoLeads(apiKey, on), &follower{apiKey: apiKey}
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

// A page of the feed is put together from several reads. Here the same few leads are merged, split and erased between
// any two of them, far more often than in the whole simulation.
func TestACopyStaysRightWhenItsReadsAreOvertaken(t *testing.T) {
	forEachSeed(t, *requests/100, func(e *episode) {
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
	})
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
	lead := all[r.intN(len(all))]
	leadPath := "/v1/leads/" + lead.ID
	own := slices.DeleteFunc(activities, func(a leads.Activity) bool { return a.LeadID != lead.ID })
	switch choice := r.intN(10); {
	case choice < 4 && len(lead.Merged) > 0:
		return splitOf(r.apiKey, id, leadPath, lead.Merged[r.intN(len(lead.Merged))])
	case choice < 2:
		return noteOf(r.apiKey, id, leadPath)
	case choice < 5 && len(own) > 0:
		return splitOf(r.apiKey, id, leadPath, own[r.intN(len(own))].ID)
	case choice < 8:
		return mergeOf(r.apiKey, id, leadPath, all[r.intN(len(all))].ID)
	}
	return erasureOf(r.apiKey, id, leadPath)
}
