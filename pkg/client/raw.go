package client

import (
	"context"
	"encoding/json"
	"iter"
	"strings"
)

// GetJSON sends a GET request and returns the response's JSON undecoded, so that fields this package does not know
// are kept. The path starts with a slash and may have a query, as in "/v1/changes?cursor=now".
func (c *Client) GetJSON(ctx context.Context, path string) (json.RawMessage, error) {
	return get[json.RawMessage](ctx, c, path)
}

// ListJSON yields the undecoded JSON of every item in a paged list, such as "/v1/leads" or
// "/v1/activities?source=web". It sets the limit and cursor parameters itself. An error ends the sequence.
func (c *Client) ListJSON(ctx context.Context, path string) iter.Seq2[json.RawMessage, error] {
	separator := "?"
	if strings.Contains(path, "?") {
		separator = "&"
	}
	return all(func(options PageOptions) (Page[json.RawMessage], error) {
		return get[Page[json.RawMessage]](ctx, c, path+separator+options.query().Encode())
	})
}
