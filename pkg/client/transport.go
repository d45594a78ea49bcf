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
	// MaxAttempts bounds the tries of a request; the last response or error is then
	// returned. The default is 10, which outlasts the lease of an attempt that died.
	// A 429 for a spent quota is not counted: only the context ends that wait.
	MaxAttempts int
	// AttemptTimeout bounds one try. The default is a minute, and doubles after each try that runs out of it, so that
	// a slow request can finish.
	AttemptTimeout time.Duration
	// Reserve is the share of each limit, from 0 to 1, that this Transport leaves for the agency's other callers.
	// With 0.25, others can make 15 ingests a minute, evenly spread, without being refused. The reserve shrinks as a
	// window runs out, so what others do not use is not wasted. Requests then go one at a time. The default is 0.
	Reserve float64
	// OnRetry, if set, is told why a request is about to be sent again, and after what wait.
	OnRetry func(cause error, wait time.Duration)

	pacers sync.Map // of budgetID to *pacer
}

// A trace tells a Client what its Transport did with one call.
type trace struct {
	// key is the Idempotency-Key, if the Transport generated it.
	key string
	// resent counts the earlier tries that might have taken effect.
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
		if quotaSpent := res != nil && res.StatusCode == http.StatusTooManyRequests &&
			res.Header.Get("RateLimit") != ""; !quotaSpent {
			if failures++; failures >= cmp.Or(t.MaxAttempts, 10) {
				return res, err
			}
			traced.resent = failures
		} else {
			waits.Reset() // the store is well, and Retry-After says how long to wait
		}
		wait := waits.NextBackOff()
		if res != nil {
			wait, err = wait+retryAfter(res.Header), problemOf(res, resBody)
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
	// Without GetBody, net/http cannot send a POST again behind the pacer's back.
	try.Body, try.GetBody, try.ContentLength = http.NoBody, nil, int64(len(body))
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
