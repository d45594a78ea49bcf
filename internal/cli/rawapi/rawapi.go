// Package rawapi reads the API's answers into any type, for commands that must pass on its JSON as it is.
package rawapi

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"letsrealty.io/api/pkg/client"
)

// An API is a deployment and a key. Its Transport paces and retries.
type API struct {
	URL, Key  string
	Transport *client.Transport
}

// Get decodes the answer of a path. It fails with a *client.Problem if that is not a 200.
func Get[T any](ctx context.Context, api API, path string) (value T, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimRight(api.URL, "/")+path, nil)
	if err != nil {
		return value, err
	}
	request.Header.Set("Authorization", "Bearer "+api.Key)
	response, err := api.Transport.RoundTrip(request)
	if err != nil {
		return value, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		var problem client.Problem
		_ = json.NewDecoder(response.Body).Decode(&problem) // a gateway's error is not one of ours
		problem.Status, problem.Code = response.StatusCode, cmp.Or(problem.Code, client.CodeGateway)
		return value, &problem
	}
	if err := json.NewDecoder(response.Body).Decode(&value); err != nil {
		return value, fmt.Errorf("read the API's answer: %w", err)
	}
	return value, nil
}
