package api

import (
	"context"
	"encoding/json"
	"net/http"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/pkg/limits"
)

// Me describes the caller.
type Me struct {
	Agency   accounts.Agency `json:"agency"`
	Key      Key             `json:"key"`
	Policies []Policy        `json:"policies" nullable:"false"`
}

// Key is the API key that made the request.
type Key struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

// Policy is one of the agency's rate limits.
type Policy struct {
	Name          string `json:"name"`
	Budget        string `json:"budget" enum:"general,ingest"`
	Quota         int    `json:"quota"`
	WindowSeconds int    `json:"window_seconds"`
}

// Health says that the function runs, and nothing of its tables.
type Health struct {
	Status string `json:"status" enum:"ok"`
}

func (s *server) addServiceRoutes() {
	register(s, huma.Operation{
		OperationID: "getMe", Method: http.MethodGet, Path: "/v1/me", Summary: "Describe the caller and its limits",
	}, func(ctx context.Context, _ *struct{}) (*reply[Me], error) {
		caller := callerOf(ctx)
		return &reply[Me]{Me{
			Agency:   caller.Agency,
			Key:      Key{ID: caller.Key.ID, Name: caller.Key.Name},
			Policies: append(describePolicies("general", generalPolicies), describePolicies("ingest", ingestPolicies)...),
		}}, nil
	})

	register(s, huma.Operation{
		OperationID: "getHealth", Method: http.MethodGet, Path: "/healthz", Summary: "Tell whether the API is up",
	}, func(context.Context, *struct{}) (*reply[Health], error) {
		return &reply[Health]{Health{Status: "ok"}}, nil
	})

	// Not huma's own route, whose cache of the document is a data race.
	document := sync.OnceValues(func() ([]byte, error) { return json.Marshal(s.api.OpenAPI()) })
	register(s, huma.Operation{
		OperationID: "getOpenAPI", Method: http.MethodGet, Path: "/openapi.json", Summary: "Get this document",
	}, func(context.Context, *struct{}) (*reply[json.RawMessage], error) {
		body, err := document()
		return &reply[json.RawMessage]{body}, err
	})
}

func describePolicies(budget string, policies []limits.Policy) []Policy {
	described := make([]Policy, len(policies))
	for i, p := range policies {
		described[i] = Policy{Name: p.Name, Budget: budget, Quota: p.Quota, WindowSeconds: int(p.Window / time.Second)}
	}
	return described
}
