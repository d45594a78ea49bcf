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

// A Client calls the API with one API key. It is safe for concurrent use. Goroutines should share a Client, so that
// together they stay within the rate limits.
type Client struct {
	baseURL string
	apiKey  string
	http    *http.Client
	// transport is the default Transport, which options configure.
	transport *Transport
}

// An Option configures a Client in [New].
type Option func(*Client)

// WithBaseTransport sets the http.RoundTripper that sends each attempt, such as one that adds tracing or a proxy. The
// Client still paces and retries its requests, and adds idempotency keys.
func WithBaseTransport(base http.RoundTripper) Option {
	return func(c *Client) { c.transport.Base = base }
}

// WithReserve makes the Client leave a share of each rate limit for the agency's other callers. Use it for bulk jobs.
// See [Transport.Reserve].
func WithReserve(share float64) Option {
	return func(c *Client) { c.transport.Reserve = share }
}

// WithTransport gives the Client a [Transport] that you have configured. Any other kind of http.RoundTripper is
// treated as in [WithBaseTransport], so the Client never loses its pacing, retries or idempotency keys.
func WithTransport(transport http.RoundTripper) Option {
	if own, ok := transport.(*Transport); ok {
		return func(c *Client) { c.http.Transport = own }
	}
	return WithBaseTransport(transport)
}

// New returns a Client for the API at baseURL. It sends no request.
func New(baseURL, apiKey string, options ...Option) (*Client, error) {
	baseURL = strings.TrimRight(strings.TrimSpace(baseURL), "/")
	apiKey = strings.TrimSpace(apiKey)
	if !isBaseURL(baseURL) {
		return nil, errors.New("the API's URL must be like https://api.example.com")
	}
	if apiKey == "" || strings.ContainsFunc(apiKey, unicode.IsControl) {
		return nil, errors.New("the API key must be one line of text")
	}
	transport := &Transport{}
	c := &Client{baseURL: baseURL, apiKey: apiKey, transport: transport, http: &http.Client{
		Transport: transport,
		// The API never redirects, and following one would turn a POST into a GET.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	for _, option := range options {
		option(c)
	}
	if replaced := c.http.Transport != transport; replaced && (transport.Base != nil || transport.Reserve != 0) {
		return nil, errors.New("WithTransport replaces the Transport that WithBaseTransport and WithReserve configure")
	}
	if !(transport.Reserve >= 0 && transport.Reserve < 1) {
		return nil, errors.New("the reserve must be at least 0 and less than 1")
	}
	return c, nil
}

func isBaseURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" && u.RawQuery == ""
}

// A RequestOption changes one request that writes: a POST, a PATCH or a DELETE.
type RequestOption func(*http.Request)

// WithIdempotencyKey sets the request's Idempotency-Key, which can have up to 255 characters. Without this option, the
// Client generates a random key.
func WithIdempotencyKey(key string) RequestOption {
	// The key is sent in quotes, so that spaces and quotes at its ends stay part of it.
	quoted := `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(key) + `"`
	return func(r *http.Request) { r.Header.Set(keyHeader, quoted) }
}

// Lenient makes [Client.Ingest] accept a person with a malformed phone or email, if they also have a usable one.
// [Ingested.Ignored] then names the malformed contact.
func Lenient() RequestOption {
	return func(r *http.Request) { r.Header.Set("Prefer", "handling=lenient") }
}

// IfMatch makes a correction, merge, split, retraction or erasure fail with [CodePreconditionFailed] if the lead has
// changed since [Client.LeadWithETag] returned this ETag.
func IfMatch(etag string) RequestOption {
	return func(r *http.Request) { r.Header.Set("If-Match", etag) }
}

// head describes a response apart from its body.
type head struct {
	trace
	status int
	header http.Header
}

func get[T any](ctx context.Context, c *Client, path string) (T, error) {
	result, _, err := call[T](ctx, c, http.MethodGet, path, nil, nil)
	return result, err
}

func call[T any](
	ctx context.Context,
	c *Client,
	method, path string,
	payload any,
	options []RequestOption,
) (result T, h head, err error) {
	req, err := c.newRequest(context.WithValue(ctx, traceKey{}, &h.trace), method, path, payload)
	if err != nil {
		return result, h, err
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
		problem := problemOf(res, text)
		if retriable(res, nil) {
			problem.IdempotencyKey = h.key
		}
		return result, h, problem
	}
	if result, err = decode[T](res.StatusCode, text); err != nil {
		err = fmt.Errorf("%s answered with something other than the API's JSON: %w", c.baseURL, err)
		return *new(T), h, withKey(err, h.key)
	}
	h.status = res.StatusCode
	h.header = res.Header
	return result, h, nil
}

func (c *Client) newRequest(ctx context.Context, method, path string, payload any) (*http.Request, error) {
	// Without the slash, the path would become part of the host name, and the API key would go to another server.
	if !strings.HasPrefix(path, "/") {
		return nil, errors.New("the path must start with a slash")
	}
	var body bytes.Buffer
	if payload != nil {
		encoder := json.NewEncoder(&body)
		encoder.SetEscapeHTML(false) // escapes would count against the 64 KiB
		if err := encoder.Encode(payload); err != nil {
			return nil, err
		}
	}
	req, err := http.NewRequestWithContext(ctx, method, c.baseURL+path, &body)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+c.apiKey)
	if payload != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	return req, nil
}

func decode[T any](status int, text []byte) (result T, err error) {
	if _, empty := any(result).(noContent); empty {
		if status != http.StatusNoContent {
			err = fmt.Errorf("status %d in place of 204", status)
		}
		return result, err
	}
	if err := json.Unmarshal(text, &result); err != nil {
		return result, err
	}
	if a, ok := any(result).(checkedResponse); ok && !a.isComplete() {
		return result, errors.New("it lacks the fields that the API always sends")
	}
	return result, nil
}
