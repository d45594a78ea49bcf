package check

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path"
	"strings"

	"letsrealty.io/api/internal/api"
)

var errNoLeads = errors.New("could not be tried without the test leads")

// newLead makes a lead that only this run knows, and returns its path.
func (r *run) newLead(ctx context.Context, name string) (string, error) {
	got := r.sendPatiently(ctx, request{path: api.IngestPath, key: r.key + name, body: fmt.Sprintf(
		`{"source":%q,"type":"other","person":{"email":"%s-%s@letsrealty.invalid"}}`, TestSource, r.key, name)})
	return got.header.Get("Location"), got.wantStatus(http.StatusCreated)
}

func (r *run) correctLead(ctx context.Context) (err error) {
	if r.survivor, err = r.newLead(ctx, "survivor"); err != nil {
		return err
	}
	correction := request{
		method: http.MethodPatch, path: r.survivor, body: `{"name":"LetsRealty check (erased at once)"}`,
		ifMatch: r.sendPatiently(ctx, request{path: r.survivor}).header.Get("ETag"),
	}
	first := r.sendPatiently(ctx, correction)
	stale := r.sendPatiently(ctx, correction)
	return cmp.Or(first.wantStatus(http.StatusOK), stale.wantProblem(http.StatusPreconditionFailed))
}

func (r *run) mergeLeads(ctx context.Context) (err error) {
	if r.survivor == "" {
		return errNoLeads
	}
	if r.absorbed, err = r.newLead(ctx, "absorbed"); err != nil {
		return err
	}
	merged := r.sendPatiently(ctx, request{
		path: r.survivor + "/merge", body: fmt.Sprintf(`{"lead_id":%q}`, path.Base(r.absorbed)),
	})
	other := r.sendPatiently(ctx, request{path: r.absorbed})
	var differs error
	if other.body != merged.body || !strings.Contains(other.body, path.Base(r.survivor)) {
		differs = fmt.Errorf("the absorbed id answers %.200q", other.body)
	}
	return cmp.Or(merged.wantStatus(http.StatusOK), other.wantStatus(http.StatusOK), differs)
}

// splitLeads undoes the merge, and makes it again so that the erasure removes both leads.
func (r *run) splitLeads(ctx context.Context) error {
	if r.absorbed == "" {
		return errNoLeads
	}
	body := fmt.Sprintf(`{"lead_id":%q}`, path.Base(r.absorbed))
	split := r.sendPatiently(ctx, request{path: r.survivor + "/split", body: body})
	restored := r.sendPatiently(ctx, request{path: r.absorbed})
	var differs error
	if restored.body != split.body || strings.Contains(restored.body, path.Base(r.survivor)) {
		differs = fmt.Errorf("the restored id answers %.200q", restored.body)
	}
	merged := r.sendPatiently(ctx, request{path: r.survivor + "/merge", body: body})
	return cmp.Or(split.wantStatus(http.StatusCreated), differs, merged.wantStatus(http.StatusOK))
}

func (r *run) listDuplicates(ctx context.Context) error {
	got := r.sendPatiently(ctx, request{path: "/v1/duplicates?limit=1"})
	if err := got.wantStatus(http.StatusOK); err != nil {
		return err
	}
	var page api.List[api.Duplicate]
	if json.Unmarshal([]byte(got.body), &page) != nil || page.Data == nil ||
		(len(page.Data) > 0 && len(page.Data[0].Leads) < 2) {
		return errors.New("the answer is not a page of duplicates")
	}
	return nil
}

func (r *run) eraseLead(ctx context.Context) error {
	if r.survivor == "" {
		return errNoLeads
	}
	erased := r.sendPatiently(ctx, request{method: http.MethodDelete, path: r.survivor, key: r.key + "-erase"})
	return cmp.Or(erased.wantStatus(http.StatusNoContent),
		r.sendPatiently(ctx, request{path: cmp.Or(r.absorbed, r.survivor)}).wantProblem(http.StatusNotFound))
}

// followChanges reads only the first two changes, because a month of an agency's changes can be many pages.
func (r *run) followChanges(ctx context.Context) error {
	var previous api.Change
	var cursor string
	for range 2 {
		got := r.sendPatiently(ctx, request{path: "/v1/changes?limit=1&cursor=" + cursor})
		if err := got.wantStatus(http.StatusOK); err != nil {
			return err
		}
		var feed api.Changes
		if json.Unmarshal([]byte(got.body), &feed) != nil || len(feed.Data) != 1 || feed.Data[0].ID == previous.ID {
			return errors.New("a page does not hold the next change")
		}
		previous = feed.Data[0]
		cursor = feed.NextCursor
	}
	return nil
}
