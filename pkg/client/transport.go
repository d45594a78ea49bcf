package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/cenkalti/backoff/v5"
)

const (
	keyHeader = "Idempotency-Key"
	// maxAttemptTimeout is a little more than the longest that a Lambda function can run.
	maxAttemptTimeout = 16 * time.Minute
)

// Transport is an http.RoundTripper that paces and retries requests to the API. The
// zero value is ready to use, and safe for concurrent use.
//
// It holds a request back until the RateLimit headers say that its budget has room.
// It gives a POST, PATCH or DELETE an Idempotency-Key unless it has one, and sends the same
// key on each retry. It retries network errors, 409, 429 and 5xx, and nothing else. Request and
// response bodies are held in memory, so that a reply cut short is retried too.
type Transport struct {
	// Base sends the requests. The default is http.DefaultTransport.
	Base http.RoundTripper
	// MaxAttempts limits how often a request is sent. After the last attempt, its response or error is returned.
	// The default is 10, which is long enough for the API to recover an Idempotency-Key after a crash. A 429 for
	// an exhausted quota is not counted, so the Transport waits for quota until the context ends.
	MaxAttempts int
	// AttemptTimeout limits one attempt. The default starts at a minute and doubles after each attempt that times out,
	// so that a slow request can finish.
	AttemptTimeout time.Duration
	// Reserve is the share of each limit, from 0 to 1, that this Transport leaves for the agency's other callers.
	// With 0.25, others can make 15 ingests a minute, evenly spread, without being refused. The reserve shrinks as a
	// window runs out, so unused quota is not wasted. With a reserve, requests go one at a time. The default is 0.
	Reserve float64
	// OnRetry, if set, is called before each retry, with its cause and the time that the Transport will wait.
	OnRetry func(cause error, wait time.Duration)

	pacers sync.Map // of budgetID to *pacer
}

// A trace is how a Transport reports back to the Client about one call.
type trace struct {
	// key is the Idempotency-Key, if the Transport generated it.
	key string
	// resent counts the earlier attempts that might have taken effect.
	resent int
}

type traceKey struct{}

type budgetID struct {
	host, authorization string
	ingest              bool
}

// RoundTrip implements http.RoundTripper.
func (t *Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx := req.Context()
	req = req.Clone(ctx)
	body, err := readAndClose(req.Body)
	if err != nil {
		return nil, err
	}
	if strings.ContainsFunc(req.Header.Get(keyHeader), unicode.IsControl) {
		return nil, errors.New("an Idempotency-Key cannot have control characters")
	}
	traced, ok := ctx.Value(traceKey{}).(*trace)
	if !ok {
		traced = &trace{}
	}
	takesKey := req.Method == http.MethodPost || req.Method == http.MethodPatch || req.Method == http.MethodDelete
	if takesKey && req.Header.Values(keyHeader) == nil {
		traced.key = rand.Text()
		req.Header.Set(keyHeader, traced.key)
	}
	res, err := t.retry(req, body, traced)
	return res, withKey(err, traced.key)
}

// retry sends the request until it has a final answer, or has failed too often.
func (t *Transport) retry(req *http.Request, body []byte, traced *trace) (*http.Response, error) {
	ctx := req.Context()

	timeout := cmp.Or(t.AttemptTimeout, time.Minute)
	waits := &backoff.ExponentialBackOff{
		InitialInterval: 190 * time.Millisecond, RandomizationFactor: 0.3, Multiplier: 2, MaxInterval: 12 * time.Second,
	}
	for failures := 0; ; {
		res, resBody, err := t.attempt(req, body, timeout)
		if errors.Is(err, context.DeadlineExceeded) && t.AttemptTimeout == 0 {
			timeout = min(2*timeout, maxAttemptTimeout)
		}
		if err != nil && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if !retriable(res, err) {
			return res, err
		}
		if isQuotaExhausted(res) {
			waits.Reset() // the API is healthy, and Retry-After says how long to wait
		} else {
			failures++
			if failures >= cmp.Or(t.MaxAttempts, 10) {
				return res, err
			}
			traced.resent = failures
		}
		wait := waits.NextBackOff()
		if res != nil {
			wait += retryAfter(res.Header)
			err = problemOf(res, resBody)
		}
		if t.OnRetry != nil {
			t.OnRetry(err, wait)
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return nil, fmt.Errorf("%w, while waiting to retry after: %w", ctx.Err(), err)
		}
	}
}

// attempt waits for its turn, sends the request once and reads the whole response.
func (t *Transport) attempt(
	req *http.Request,
	body []byte,
	timeout time.Duration,
) (res *http.Response, resBody []byte, err error) {
	if p := t.pacerOf(req); p != nil {
		finish, err := p.wait(req.Context())
		if err != nil {
			return nil, nil, err
		}
		defer func() { finish(res) }()
	}
	ctx, cancel := context.WithTimeout(req.Context(), timeout)
	defer cancel()
	try := req.Clone(ctx)
	// Without GetBody, net/http cannot send a POST again without the pacer knowing.
	try.GetBody = nil
	try.Body = http.NoBody
	try.ContentLength = int64(len(body))
	if len(body) > 0 {
		try.Body = io.NopCloser(bytes.NewReader(body))
	}
	base := t.Base
	if base == nil {
		base = http.DefaultTransport
	}
	if res, err = base.RoundTrip(try); err != nil {
		return nil, nil, err
	}
	if resBody, err = readAndClose(res.Body); err != nil {
		return nil, nil, err
	}
	res.Body = io.NopCloser(bytes.NewReader(resBody))
	return res, resBody, nil
}

// pacerOf returns nil for the routes that have no budget.
func (t *Transport) pacerOf(req *http.Request) *pacer {
	if strings.HasSuffix(req.URL.Path, "/healthz") || strings.HasSuffix(req.URL.Path, "/openapi.json") {
		return nil
	}
	id := budgetID{
		host: req.URL.Host, authorization: req.Header.Get("Authorization"),
		ingest: req.Method == http.MethodPost && strings.HasSuffix(req.URL.Path, ingestPath),
	}
	p, _ := t.pacers.LoadOrStore(id, newPacer(t.Reserve))
	return p.(*pacer)
}

// isQuotaExhausted tells the API's own 429 from a gateway's, which has no RateLimit header.
func isQuotaExhausted(res *http.Response) bool {
	return res != nil && res.StatusCode == http.StatusTooManyRequests && res.Header.Get("RateLimit") != ""
}

func retriable(res *http.Response, err error) bool {
	if err != nil {
		_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
		_, notTLS := errors.AsType[tls.RecordHeaderError](err)
		return !untrusted && !notTLS
	}
	return res.StatusCode == http.StatusConflict || res.StatusCode == http.StatusTooManyRequests ||
		res.StatusCode >= http.StatusInternalServerError
}

func readAndClose(body io.ReadCloser) ([]byte, error) {
	if body == nil {
		return nil, nil
	}
	defer func() { _ = body.Close() }()
	return io.ReadAll(body)
}
