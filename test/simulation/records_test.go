package simulation

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/google/go-cmp/cmp"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/leads"
	"letsrealty.io/api/internal/platform/dynamo"
)

func correctionOf(apiKey accounts.NewKey, id, leadPath string, person int) request {
	return request{
		apiKey: apiKey, method: http.MethodPatch, path: leadPath, key: id, addsNoActivity: true,
		body: fmt.Sprintf(`{"name":%q,"phones":["8888 %04d"],"emails":[]}`, id, person),
	}
}

func mergeOf(apiKey accounts.NewKey, id, leadPath, otherPath string) request {
	body := fmt.Sprintf(`{"lead_id":%q}`, path.Base(otherPath))
	return request{apiKey: apiKey, path: leadPath + "/merge", key: id, body: body, addsNoActivity: true}
}

func erasureOf(apiKey accounts.NewKey, id, leadPath string) request {
	return request{apiKey: apiKey, method: http.MethodDelete, path: leadPath, key: id, addsNoActivity: true}
}

// A desk is an agency whose clerks all work on the same few people at once.
type desk struct {
	*episode
	apiKey accounts.NewKey

	pathsMu sync.Mutex
	paths   []string
}

// recentLead returns one of the last leads that an ingest named. It may have been merged or erased since.
func (d *desk) recentLead() string {
	d.pathsMu.Lock()
	defer d.pathsMu.Unlock()
	return d.paths[len(d.paths)-1-d.intN(min(len(d.paths), 4))]
}

func (d *desk) work(clerk int) {
	for n := range 14 {
		id := fmt.Sprint("desk-", clerk, "-", n)
		r := ingestOf(d.apiKey, id, d.intN(6))
		switch choice := d.intN(10); {
		case n == 0 || choice < 3:
		case choice < 6:
			r = noteOf(d.apiKey, id, d.recentLead())
		case choice < 7:
			r = correctionOf(d.apiKey, id, d.recentLead(), d.intN(6))
		case choice < 9:
			r = mergeOf(d.apiKey, id, d.recentLead(), d.recentLead())
		default:
			r = erasureOf(d.apiKey, id, d.recentLead())
		}
		r.addsNoActivity = true // it may be refused or erased, so checkRecords accounts for it instead
		if location := d.retry(r, d.anywhere).header("Location"); location != "" {
			d.pathsMu.Lock()
			d.paths = append(d.paths, location)
			d.pathsMu.Unlock()
		}
		// The clerks start their next requests together, so that those overlap.
		time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second)) + d.upTo(20*time.Millisecond))
	}
}

func (d *desk) follow(f *follower) {
	for range 10 {
		f.read(d.world, 1+d.intN(12), d.anywhere)
		time.Sleep(time.Until(time.Now().Truncate(2*time.Second).Add(2*time.Second)) + d.upTo(20*time.Millisecond))
	}
}

// A follower keeps a copy of an agency's leads from the feed alone, as the guide says.
type follower struct {
	apiKey         accounts.NewKey
	cursor         string
	leads          map[string]api.Lead
	types, entries []string
	activities     map[string]int
}

func (f *follower) read(w *world, limit int, next func() (*instance, plan)) (more bool) {
	a := w.retry(request{apiKey: f.apiKey, path: fmt.Sprintf("/v1/changes?limit=%d&cursor=%s", limit, f.cursor)}, next)
	var page api.Changes
	if err := json.Unmarshal(a.response.Body.Bytes(), &page); err != nil || !a.succeeded() {
		w.failf(a, "the feed answered %d", a.status())
		return false
	}
	if f.leads == nil {
		f.leads, f.activities = map[string]api.Lead{}, map[string]int{}
	}
	for _, change := range page.Data {
		f.types, f.entries = append(f.types, change.Type), append(f.entries, change.ID+change.Type+change.LeadID)
		if change.Type == leads.LeadMerged || change.Type == leads.LeadErased {
			delete(f.leads, change.LeadID)
		}
		if change.Lead != nil {
			f.leads[change.Lead.ID] = *change.Lead
		}
		if change.Activity != nil {
			f.activities[change.Activity.ID]++
		}
	}
	f.cursor = page.NextCursor
	return page.HasMore
}

// checkRecords checks the invariants of an agency's records, once all its requests have ended.
func (w *world) checkRecords(f *follower, on *instance) {
	w.late.Wait()
	calm := on.withoutFaults
	for f.read(w, 100, calm) {
		continue
	}
	var list api.List[api.Lead]
	_ = json.Unmarshal(w.retry(request{apiKey: f.apiKey, path: "/v1/leads?limit=100"}, calm).response.Body.Bytes(), &list)
	listed, owners := map[string]api.Lead{}, map[string]string{}
	for _, lead := range list.Data {
		listed[lead.ID] = lead
		for _, contact := range append(lead.Phones, lead.Emails...) {
			if owners[contact] != "" {
				w.t.Errorf("two leads have %s", contact)
			}
			owners[contact] = lead.ID
		}
	}
	if diff := cmp.Diff(listed, f.leads); diff != "" {
		w.t.Errorf("the feed gives other leads than the list (-list +feed)\n%s", diff)
	}

	_, activities := w.Stored(f.apiKey.AgencyID)
	reachable := map[string]bool{}
	for _, activity := range activities {
		if reachable[activity.ID] = true; f.activities[activity.ID] != 1 {
			w.t.Errorf("the feed has an activity %d times", f.activities[activity.ID])
		}
	}
	w.checkNothingIsLeftOver(f.apiKey.AgencyID, reachable, len(owners))
	w.checkNoActivityIsLost(f.apiKey.AgencyID, reachable)
}

func (w *world) checkNothingIsLeftOver(agencyID string, reachable map[string]bool, contacts int) {
	copies := 0
	for _, item := range w.Items(w.t, w.Tables.Leads) {
		if dynamo.TextOf(item["pk"]) != agencyID {
			continue
		}
		switch kind, _, _ := strings.Cut(dynamo.TextOf(item["sk"]), "#"); {
		case kind == "phone" || kind == "email":
			copies++
		case kind == "activity" && !reachable[dynamo.TextOf(item["id"])]:
			w.t.Errorf("an activity is orphaned: %s", dynamo.TextOf(item["sk"]))
		case item["erasing"] != nil:
			w.t.Error("an erasure was left unfinished")
		}
	}
	if copies != contacts {
		w.t.Errorf("the leads have %d contacts, and %d find a lead", contacts, copies)
	}
}

// checkNoActivityIsLost requires every activity that was confirmed to be listed, unless its lead is gone.
func (w *world) checkNoActivityIsLost(agencyID string, reachable map[string]bool) {
	book := leads.NewStore(w.Client(), w.Tables.Leads, time.Now).Of(agencyID)
	for _, a := range w.attempts {
		if a.apiKey.AgencyID != agencyID || !a.succeeded() || a.body == "" {
			continue
		}
		var ingested api.Ingested
		_ = json.Unmarshal(a.response.Body.Bytes(), &ingested)
		if strings.HasSuffix(a.path, "/notes") {
			_ = json.Unmarshal(a.response.Body.Bytes(), &ingested.Activity)
		}
		if activity := ingested.Activity; activity.ID != "" && !reachable[activity.ID] {
			if _, err := book.Get(w.t.Context(), activity.LeadID); err == nil {
				w.failf(a, "an activity is lost")
			}
		}
	}
}
