package export

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/url"
	"slices"

	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/cli/rawapi"
	"letsrealty.io/api/internal/leads/feed"
	"letsrealty.io/api/internal/leads/lead"
)

// A replica is an agency's data, kept as the callers' guide says. Its records are in a temporary file, and only their ids
// and places in memory.
type replica struct {
	file  *spool
	size  int64
	leads map[string]extent
	// activities are by lead and then by id, and leadOf is by activity.
	activities map[string]map[string]extent
	leadOf     map[string]string
}

type extent struct{ offset, length int64 }

// WriteRemote is Write through the API. It lists the leads and the activities, a hundred for each request, and then
// puts them right from the changes since it began.
func WriteRemote(ctx context.Context, w io.Writer, remote rawapi.API) error {
	return spooled(w, func(lines *spool) error {
		file, err := newSpool()
		if err != nil {
			return err
		}
		defer file.close()
		r := &replica{
			file:       file,
			leads:      map[string]extent{},
			activities: map[string]map[string]extent{},
			leadOf:     map[string]string{},
		}
		start, err := rawapi.Get[api.Changes](ctx, remote, "/v1/changes?cursor="+feed.Now)
		if err == nil {
			err = list(ctx, remote, "/v1/leads", r.putLead)
		}
		if err == nil {
			err = list(ctx, remote, "/v1/activities", r.putActivity)
		}
		if err == nil {
			err = r.follow(ctx, remote, start.NextCursor)
		}
		if err == nil {
			err = r.writeTo(lines)
		}
		return err
	})
}

// WriteOneRemote is WriteOne through the API.
func WriteOneRemote(ctx context.Context, w io.Writer, remote rawapi.API, id string) error {
	if id == "" {
		return lead.ErrNotFound
	}
	return spooled(w, func(lines *spool) error {
		var written api.Lead
		for round := 1; round <= maxRounds; round++ {
			l, err := rawapi.Get[api.Lead](ctx, remote, "/v1/leads/"+url.PathEscape(id))
			if err != nil || (l.ID == written.ID && l.UpdatedAt.Equal(written.UpdatedAt)) {
				return err
			}
			written, lines.lastRound[id] = l, round
			lines.beginLine(round, id)
			if err := writeLine(lines.Writer, l, func(add func(api.Activity)) error {
				return list(ctx, remote, "/v1/leads/"+l.ID+"/activities", add)
			}); err != nil {
				return err
			}
		}
		return errKeptChanging
	})
}

func list[T any](ctx context.Context, remote rawapi.API, path string, take func(T)) error {
	for cursor := new(""); cursor != nil; {
		page, err := rawapi.Get[api.List[T]](ctx, remote, path+"?limit=100&cursor="+url.QueryEscape(*cursor))
		if err == nil && page.Data == nil {
			err = errors.New("the answer is not the API's")
		}
		if err != nil {
			return err
		}
		for _, item := range page.Data {
			take(item)
		}
		cursor = page.NextCursor
	}
	return nil
}

func (r *replica) store(record any) extent {
	length, _ := r.file.Write(encode(record)) // Flush reports it
	r.size += int64(length)
	return extent{offset: r.size - int64(length), length: int64(length)}
}

func (r *replica) putLead(l api.Lead)         { r.leads[l.ID] = r.store(l) }
func (r *replica) putActivity(a api.Activity) { r.place(a.ID, a.LeadID, r.store(a)) }

func (r *replica) place(id, leadID string, at extent) {
	if r.dropActivity(id); r.activities[leadID] == nil {
		r.activities[leadID] = map[string]extent{}
	}
	r.activities[leadID][id], r.leadOf[id] = at, leadID
}

func (r *replica) dropActivity(id string) { delete(r.activities[r.leadOf[id]], id) }

// follow reads on until a last page in which nothing moved. A change shows its records as they are when it is read, so
// after a move the change that explains them can still be to come.
func (r *replica) follow(ctx context.Context, remote rawapi.API, cursor string) error {
	for rounds := 0; rounds < maxRounds; {
		page, err := rawapi.Get[api.Changes](ctx, remote, "/v1/changes?limit=100&cursor="+url.QueryEscape(cursor))
		if err != nil {
			return err
		}
		isCalm := true
		for _, c := range page.Data {
			isCalm = r.apply(c) && isCalm
		}
		if cursor = page.NextCursor; page.HasMore {
			continue
		}
		if rounds++; isCalm && !r.hasOrphans() {
			return nil
		}
	}
	return errKeptChanging
}

func (r *replica) apply(c api.Change) (isCalm bool) {
	switch c.Type {
	case feed.ActivityCreated:
		if c.Activity != nil {
			r.putActivity(*c.Activity)
		}
		return c.Activity != nil && c.Activity.LeadID == c.LeadID
	case feed.ActivityRetracted:
		r.dropActivity(c.ActivityID)
		return true
	case feed.LeadMerged:
		delete(r.leads, c.LeadID)
		for id, at := range maps.Clone(r.activities[c.LeadID]) {
			r.place(id, c.MergedInto, at)
		}
	case feed.LeadErased:
		delete(r.leads, c.LeadID)
		delete(r.activities, c.LeadID)
	}
	if c.Lead != nil {
		r.putLead(*c.Lead)
	}
	return c.Lead != nil && c.Lead.ID == c.LeadID && c.Type != feed.LeadMerged
}

func (r *replica) hasOrphans() bool {
	for leadID, activities := range r.activities {
		if _, hasLead := r.leads[leadID]; !hasLead && len(activities) > 0 {
			return true
		}
	}
	return false
}

func load[T any](r *replica, at extent) (record T, err error) {
	err = json.NewDecoder(io.NewSectionReader(r.file.file, at.offset, at.length)).Decode(&record)
	return record, err
}

func (r *replica) writeTo(lines *spool) error {
	if err := r.file.Flush(); err != nil {
		return err
	}
	for _, leadID := range slices.Backward(slices.Sorted(maps.Keys(r.leads))) {
		l, err := load[api.Lead](r, r.leads[leadID])
		lines.beginLine(0, leadID)
		if err = cmp.Or(err, writeLine(lines.Writer, l, func(add func(api.Activity)) error {
			for _, id := range slices.Backward(slices.Sorted(maps.Keys(r.activities[leadID]))) {
				a, err := load[api.Activity](r, r.activities[leadID][id])
				if err != nil {
					return err
				}
				a.LeadID = leadID
				add(a)
			}
			return nil
		})); err != nil {
			return err
		}
	}
	return nil
}
