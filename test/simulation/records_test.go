package simulation

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/testkit/apitest"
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

func deletionOf(apiKey accounts.NewKey, id, path string) request {
	return request{apiKey: apiKey, method: http.MethodDelete, path: path, key: id, addsNoActivity: true}
}

func erasureOf(apiKey accounts.NewKey, id, leadPath string) request {
	return deletionOf(apiKey, id, leadPath)
}

func retractionOf(apiKey accounts.NewKey, id, leadPath, activityID string) request {
	return deletionOf(apiKey, id, leadPath+"/activities/"+activityID)
}

// withExternalID gives an ingest its key as its external id.
func (r request) withExternalID() request {
	r.body = fmt.Sprintf(`{"external_id":%q,"import_id":"load",%s`, r.key, r.body[1:])
	return r
}

// relativeOf is an ingest by one of a few people, who each have their mobile and all give the family's landline.
func relativeOf(apiKey accounts.NewKey, id string, person int) request {
	r := ingestOf(apiKey, id, person)
	r.body = strings.Replace(
		r.body,
		`"person":{`,
		fmt.Sprintf(`"person":{"name":"Pariente %d","phones":["2222 0000"],`, person),
		1,
	)
	return r
}

// splitOf takes out an activity, or a lead that was merged.
func splitOf(apiKey accounts.NewKey, id, leadPath, partID string) request {
	body := fmt.Sprintf(`{"activity_ids":[%q]}`, partID)
	if strings.HasPrefix(partID, "lead_") {
		body = fmt.Sprintf(`{"lead_id":%q}`, partID)
	}
	return request{apiKey: apiKey, path: leadPath + "/split", key: id, body: body, addsNoActivity: true}
}

func bodyOf[T any](a *attempt) (body T) {
	_ = json.Unmarshal(a.response.Body.Bytes(), &body) // an error's body leaves it empty
	return body
}

// A desk is an agency whose clerks all work on the same few people at once.
type desk struct {
	*episode
	apiKey accounts.NewKey

	pathsMu sync.Mutex
	paths   []string
	// parts are what could be split off lately: a lead's path, and one of its activities or merged ids.
	parts [][2]string
}

func (d *desk) recentSplit(id string) request {
	d.pathsMu.Lock()
	defer d.pathsMu.Unlock()
	part := d.parts[len(d.parts)-1-d.intN(min(len(d.parts), 3))]
	if strings.HasPrefix(part[1], "act_") && d.intN(3) == 0 {
		return retractionOf(d.apiKey, id, part[0], part[1])
	}
	return splitOf(d.apiKey, id, part[0], part[1])
}

func (d *desk) remember(a *attempt) {
	d.pathsMu.Lock()
	defer d.pathsMu.Unlock()
	if location := a.header("Location"); location != "" {
		d.paths = append(d.paths, location)
	}
	if activity := bodyOf[api.Ingested](a).Activity; activity.ID != "" {
		d.parts = append(d.parts, [2]string{a.header("Location"), activity.ID})
	}
	lead := bodyOf[api.Lead](a)
	for _, id := range lead.MergedIDs {
		d.parts = append(d.parts, [2]string{"/v1/leads/" + lead.ID, id})
	}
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
		switch choice := d.intN(13); {
		case n == 0 || choice < 1:
		case choice >= 10:
			r = d.recentSplit(id)
		case choice < 5:
			r = relativeOf(d.apiKey, id, d.intN(6)).withExternalID()
		case choice < 6:
			r = noteOf(d.apiKey, id, d.recentLead())
		case choice < 7:
			r = correctionOf(d.apiKey, id, d.recentLead(), d.intN(6))
		case choice < 9:
			r = mergeOf(d.apiKey, id, d.recentLead(), d.recentLead())
		default:
			r = erasureOf(d.apiKey, id, d.recentLead())
		}
		// The request may be refused, or its person erased, so checkRecords accounts for its activity instead.
		r.addsNoActivity = true
		if r.method == http.MethodDelete && d.intN(3) > 0 {
			// The caller gives up after one try, on an instance that may die.
			d.try(r, d.instances[0], dieAt(4+d.intN(6)))
		} else {
			d.remember(d.retry(r, d.anywhere))
		}
		// The clerks start their next requests together, so that those overlap.
		time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second)) + d.upTo(20*time.Millisecond))
	}
}

// runSchedule has the schedule's turns of 15 minutes. All but the last meet faults.
func (e *episode) runSchedule() {
	e.late.Wait()
	for turn := range 15 {
		time.Sleep(time.Minute)
		a := &attempt{world: e.world, instance: e.instances[0], deadline: time.Now().Add(api.Timeout), hangUp: func() {}}
		if turn < 14 {
			a.plan = e.randomFaults()
		}
		e.Worker(nil, e.network, e.dynamoDB).RunChores(context.WithValue(e.t.Context(), attemptKey{}, a))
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
	apiKey accounts.NewKey
	apitest.Copy
	types, entries []string
}

func (f *follower) read(w *world, limit int, next func() (*instance, plan)) (more bool) {
	a := w.retry(request{apiKey: f.apiKey, path: fmt.Sprintf("/v1/changes?limit=%d&cursor=%s", limit, f.Cursor)}, next)
	var page api.Changes
	if err := json.Unmarshal(a.response.Body.Bytes(), &page); err != nil || !a.succeeded() {
		w.failf(a, "the feed answered %d", a.status())
		return false
	}
	for _, change := range page.Data {
		f.types = append(f.types, change.Type)
		f.entries = append(f.entries, change.ID+change.Type+change.LeadID)
	}
	return f.Apply(page)
}

// checkRecords checks the invariants of an agency's records, once all its requests have ended. Those of the stored
// items are the audit's.
func (w *world) checkRecords(f *follower, on *instance) {
	w.late.Wait()
	for f.read(w, 100, on.withoutFaults) {
		continue
	}
	w.WantSound(f.apiKey.AgencyID)
	w.WantCopy(f.apiKey.AgencyID, &f.Copy)
	w.checkNoActivityIsLost(f.apiKey.AgencyID, f.Activities)
}

// checkNoActivityIsLost requires every activity that was confirmed to be listed, unless a lead that had it is gone.
func (w *world) checkNoActivityIsLost(agencyID string, listed map[string]api.Activity) {
	agency := w.Leads(agencyID)
	isErased := false
	isGone := func(leadID string) bool {
		_, err := agency.Get(w.t.Context(), leadID)
		return errors.Is(err, lead.ErrNotFound)
	}
	for _, a := range w.attempts {
		isErased = isErased || (a.apiKey.AgencyID == agencyID && a.method == http.MethodDelete)
	}
	for _, a := range w.attempts {
		activity := bodyOf[api.Ingested](a).Activity
		if strings.HasSuffix(a.path, "/notes") {
			activity = bodyOf[api.Activity](a)
		}
		if a.apiKey.AgencyID != agencyID || !a.succeeded() || activity.ID == "" || listed[activity.ID].ID != "" {
			continue
		}
		// A response names the lead that answered then. A split may have taken the activity elsewhere since.
		leftWithAnErasedLead := slices.ContainsFunc(w.attempts, func(split *attempt) bool {
			return strings.HasSuffix(split.path, "/split") && split.succeeded() && isGone(bodyOf[api.Lead](split).ID) &&
				(strings.Contains(split.body, activity.ID) || strings.Contains(split.body, "lead_id"))
		})
		isRetracted := slices.ContainsFunc(
			w.attempts,
			func(other *attempt) bool { return strings.HasSuffix(other.path, activity.ID) },
		)
		if isRetracted {
			continue
		}
		if !isErased || (!isGone(activity.LeadID) && !leftWithAnErasedLead) {
			w.failf(a, "an activity is lost")
		}
	}
}
