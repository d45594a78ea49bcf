package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"unicode"
)

// A Client calls the API with one key. It is safe for concurrent use, and goroutines
// should share one, so that they share its pacing.
type Client struct {
	baseURL string
	apiKey  string
	http    *http.Client
}

// An Option changes a new Client.
type Option func(*Client)

// WithTransport replaces the default, a zero [Transport]. Pass a configured Transport,
// or something that wraps one.
func WithTransport(transport http.RoundTripper) Option {
	return func(c *Client) { c.http.Transport = transport }
}

// New returns a Client of the API at baseURL. It makes no call.
func New(baseURL, apiKey string, options ...Option) (*Client, error) {
	baseURL, apiKey = strings.TrimRight(strings.TrimSpace(baseURL), "/"), strings.TrimSpace(apiKey)
	if u, err := url.Parse(baseURL); err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") || u.RawQuery != "" {
		return nil, errors.New("the API's URL must be like https://api.example.com")
	}
	if apiKey == "" || strings.ContainsFunc(apiKey, unicode.IsControl) {
		return nil, errors.New("the API key must be one line of text")
	}
	c := &Client{baseURL: baseURL, apiKey: apiKey, http: &http.Client{
		Transport: &Transport{},
		// The API never redirects, and following one would turn a POST into a GET.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	for _, option := range options {
		option(c)
	}
	return c, nil
}

// A PostOption changes one POST.
type PostOption func(*http.Request)

// WithIdempotencyKey sets the key, of up to 255 characters, in place of a random one.
func WithIdempotencyKey(key string) PostOption {
	// Quoted, so that spaces and quotes at its ends are part of it.
	quoted := `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(key) + `"`
	return func(r *http.Request) { r.Header.Set(keyHeader, quoted) }
}

// head is what a caller may need of a response whose body has been decoded.
type head struct {
	status int
	header http.Header
}

func get[T any](ctx context.Context, c *Client, path string) (T, error) {
	result, _, err := call[T](ctx, c, http.MethodGet, path, nil, nil)
	return result, err
}

func call[T any](ctx context.Context, c *Client, method, path string, payload any, options []PostOption) (result T, h head, err error) {
	var body bytes.Buffer
	if payload != nil {
		encoder := json.NewEncoder(&body)
		encoder.SetEscapeHTML(false) // escapes would count against the 64 KiB
		if err := encoder.Encode(payload); err != nil {
			return result, h, err
		}
	}
	req, err := http.NewRequestWithContext(ctx, method, c.baseURL+path, &body)
	if err != nil {
		return result, h, err
	}
	req.Header.Set("Authorization", "Bearer "+c.apiKey)
	if payload != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	for _, option := range options {
		option(req)
	}
	res, err := c.http.Do(req)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		// Errors get logged, and a query can hold a phone or an email.
		failure.URL, _, _ = strings.Cut(failure.URL, "?")
	}
	if err != nil {
		return result, h, err
	}
	defer func() { _ = res.Body.Close() }()
	text, err := io.ReadAll(res.Body)
	if err != nil {
		return result, h, err
	}
	if res.StatusCode >= http.StatusMultipleChoices {
		return result, h, problemOf(res, text)
	}
	if err := json.Unmarshal(text, &result); err != nil {
		return result, h, fmt.Errorf("%s answered with something other than the API's JSON: %w", c.baseURL, err)
	}
	return result, head{res.StatusCode, res.Header}, nil
}
