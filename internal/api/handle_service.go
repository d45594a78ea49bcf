package api

import (
	"context"
	"encoding/json"
	"time"

	"letsrealty.io/api/pkg/limits"
)

// Me describes the caller.
type Me struct {
	Agency   Agency   `json:"agency"`
	Key      Key      `json:"key"`
	Policies []Policy `json:"policies" nullable:"false"`
}

// Agency is the customer that the API key belongs to.
type Agency struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Country   string    `json:"country" doc:"ISO 3166-1 code of the country that is assumed for a phone number without a country code."`
	CreatedAt time.Time `json:"created_at"`
}

// Key is the API key that made the request.
type Key struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Scope  string `json:"scope" enum:"full,read,ingest"`
	Source string `json:"source,omitempty" doc:"The only source that the key may send. Absent if it may send any."`
}

// Policy is a rate limit that applies to the caller.
type Policy struct {
	Name          string `json:"name"`
	Budget        string `json:"budget" enum:"general,ingest"`
	Quota         int    `json:"quota"`
	WindowSeconds int    `json:"window_seconds"`
}

// Health says that the function runs. It says nothing about the tables.
type Health struct {
	Status string `json:"status" enum:"ok"`
}

func (*server) getMe(ctx context.Context, _ *struct{}) (*reply[Me], error) {
	agency := callerOf(ctx).Agency
	key := callerOf(ctx).Key
	me := Me{
		Agency: Agency{ID: agency.ID, Name: agency.Name, Country: agency.Country, CreatedAt: agency.CreatedAt},
		Key:    Key{ID: key.ID, Name: key.Name, Scope: string(key.Scope), Source: key.Source},
	}
	for _, budget := range Budgets() {
		for _, p := range budget.Policies {
			me.Policies = append(me.Policies, wirePolicy(budget.Name, p))
		}
	}
	if key.IngestLimit > 0 {
		me.Policies = append(me.Policies, wirePolicy(IngestBudget, keyPolicy(key.IngestLimit)))
	}
	return &reply[Me]{Body: me}, nil
}

func wirePolicy(budget budgetName, p limits.Policy) Policy {
	return Policy{Name: p.Name, Budget: budget, Quota: p.Quota, WindowSeconds: int(p.Window / time.Second)}
}

func (*server) getHealth(context.Context, *struct{}) (*reply[Health], error) {
	return &reply[Health]{Body: Health{Status: "ok"}}, nil
}

func (s *server) getOpenAPI(context.Context, *struct{}) (*reply[json.RawMessage], error) {
	document, err := s.openAPI()
	return &reply[json.RawMessage]{Body: document}, err
}
