package export

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"net/url"

	"letsrealty.io/api/internal/cli/writes"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/pkg/client"
)

// FromAPI returns a Source that reads through the API. It makes one request for every 100 records, and needs only a key
// with the read scope.
func FromAPI(api *client.Client) Source { return apiSource{api: api} }

type apiSource struct{ api *client.Client }

func (s apiSource) leads(ctx context.Context) iter.Seq2[Record, error] {
	return asRecords(s.api.ListJSON(ctx, "/v1/leads"), parseRecord)
}

func (s apiSource) activities(ctx context.Context) iter.Seq2[Record, error] {
	return asRecords(s.api.ListJSON(ctx, "/v1/activities"), parseRecord)
}

func (s apiSource) lead(ctx context.Context, id string) (Record, iter.Seq2[Record, error], error) {
	if id == "" {
		return Record{}, nil, lead.ErrNotFound
	}
	text, err := s.api.GetJSON(ctx, "/v1/leads/"+url.PathEscape(id))
	if err != nil {
		return Record{}, nil, asNotFound(err)
	}
	record, err := parseRecord(text)
	path := "/v1/leads/" + url.PathEscape(record.LeadID) + "/activities"
	activities := func(yield func(Record, error) bool) {
		for activity, err := range asRecords(s.api.ListJSON(ctx, path), parseRecord) {
			if !yield(activity, asNotFound(err)) {
				return
			}
		}
	}
	return record, activities, err
}

// asNotFound turns the API's answer for a missing lead into the error that the table gives.
func asNotFound(err error) error {
	problem, ok := errors.AsType[*client.Problem](err)
	if ok && problem.Code == client.CodeLeadNotFound {
		return lead.ErrNotFound
	}
	return err
}

// parseRecord reads the ids of a lead or an activity. Only an activity has a lead_id.
func parseRecord(text json.RawMessage) (Record, error) {
	var ids struct {
		ID     string `json:"id"`
		LeadID string `json:"lead_id"`
	}
	if err := json.Unmarshal(text, &ids); err != nil || ids.ID == "" {
		return Record{}, errors.New("the API's response is not a lead or an activity")
	}
	if ids.LeadID == "" {
		return Record{LeadID: ids.ID, JSON: text}, nil
	}
	return Record{LeadID: ids.LeadID, ActivityID: ids.ID, JSON: text}, nil
}

func (s apiSource) watchMoves(ctx context.Context) (moveWatcher, error) {
	start, err := s.api.ChangesPage(ctx, client.PageOptions{Cursor: client.CursorNow})
	return &feedWatcher{api: s.api, cursor: start.NextCursor}, err
}

// A feedWatcher finds moves in GET /v1/changes.
type feedWatcher struct {
	api    *client.Client
	cursor string
}

func (w *feedWatcher) Next(ctx context.Context) ([]move, error) {
	var moves []move
	for write, err := range writes.Since(ctx, w.api, &w.cursor) {
		if err != nil {
			return nil, err
		}
		if !write.IsMerge() && !write.IsSplit() && !write.IsErasure() {
			continue
		}
		var leadIDs move
		for _, change := range write.Leads {
			leadIDs = append(leadIDs, change.LeadID)
		}
		moves = append(moves, leadIDs)
	}
	return moves, nil
}
