package export

import (
	"bytes"
	"context"
	"encoding/json"
	"iter"

	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/leads"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/leads/page"
)

// FromTable returns a Source that reads the leads table directly. It spends no quota, and never writes to the table.
func FromTable(agency leads.Agency) Source { return tableSource{agency: agency} }

type tableSource struct{ agency leads.Agency }

func (s tableSource) leads(ctx context.Context) iter.Seq2[Record, error] {
	return asRecords(s.agency.AllLeads(ctx), encodeLead)
}

func (s tableSource) activities(ctx context.Context) iter.Seq2[Record, error] {
	const pageSize = 100
	all := page.All(func(cursor string) (page.Page[lead.Activity], error) {
		return s.agency.ListActivities(ctx, leads.ActivityFilter{}, pageSize, cursor)
	})
	return asRecords(all, encodeActivity)
}

func (s tableSource) lead(ctx context.Context, id string) (Record, iter.Seq2[Record, error], error) {
	stored, err := s.agency.Get(ctx, id)
	if err != nil {
		return Record{}, nil, err
	}
	record, err := encodeLead(stored)
	return record, asRecords(s.agency.AllActivities(ctx, stored), encodeActivity), err
}

func (s tableSource) watchMoves(ctx context.Context) (moveWatcher, error) {
	return s.agency.Feed().WatchMoves(ctx)
}

func encodeLead(l lead.Lead) (Record, error) {
	text, err := encode(api.WireLead(l))
	return Record{LeadID: l.ID, JSON: text}, err
}

func encodeActivity(a lead.Activity) (Record, error) {
	text, err := encode(api.WireActivity(a))
	return Record{LeadID: a.LeadID, ActivityID: a.ID, JSON: text}, err
}

// encode leaves <, > and & unescaped, as the API does.
func encode(value any) (json.RawMessage, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(text.Bytes()), err
}
