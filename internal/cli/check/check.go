// Package check tests that a running deployment keeps the API's promises, by sending it real requests.
package check

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"letsrealty.io/api/internal/api"
)

const (
	// TestEmail is the email of the test lead that every run reuses. Its domain is reserved, so it cannot be real.
	TestEmail = "check@letsrealty.invalid"
	// TestSource is the source of every event that a run sends.
	TestSource = "letsrealty-check"
)

// A Target is the deployment to test, and an API key with the full scope.
type Target struct {
	URL, APIKey string
	Transport   http.RoundTripper
}

// A run is one pass over the rules. Later rules build on what earlier ones saw.
type run struct {
	Target
	key     string
	first   reply
	refusal reply
	// The paths of two leads that this run makes, merges and erases.
	survivor, absorbed string
	// These are the responses to the ingests made before and after the general budget was exhausted.
	beforeFlood, afterFlood reply
}

// A rule is one promise, and the function that tests it.
type rule struct {
	name string
	try  func(*run, context.Context) error
}

// Run tests each rule, writes a line about it to out, and returns an error if any rule failed.
func Run(ctx context.Context, target Target, out io.Writer) error {
	target.URL = strings.TrimRight(target.URL, "/")
	fmt.Fprintf(out, "Checking %s\n", target.URL)
	fmt.Fprintf(out, "This adds two activities to one test lead (%s, source %s),\n", TestEmail, TestSource)
	fmt.Fprint(out, "makes two more test leads and erases them,\n")
	fmt.Fprint(out, "and spends the agency's general budget until it is refused, usually for one second.\n\n")

	r := &run{Target: target, key: TestSource + "-" + rand.Text()}
	failed := 0
	for i, rule := range rules {
		err := rule.try(r, ctx)
		if err == nil {
			fmt.Fprintln(out, "ok  ", rule.name)
			continue
		}
		failed++
		fmt.Fprintf(out, "FAIL %s: %v\n", rule.name, err)
		if i < prerequisites || ctx.Err() != nil {
			return fmt.Errorf("the other %d rules were not tried", len(rules)-i-1)
		}
	}
	r.reportFunction(out)
	if failed > 0 {
		return fmt.Errorf("%d of %d rules failed", failed, len(rules))
	}
	return nil
}

// reportFunction says which Lambda function served the ingest. This is not a rule, because
// a stack can choose to have no ingest function.
func (r *run) reportFunction(out io.Writer) {
	switch function := r.first.header.Get(api.FunctionHeader); function {
	case "":
		fmt.Fprintln(out, "note the deployment does not say which function served the ingest")
	case "api":
		fmt.Fprintln(out,
			"note the api function served the ingest: unless SeparateIngestFunction is false, the gateway has lost the route")
	default:
		fmt.Fprintf(out, "note the %.20s function served the ingest\n", function)
	}
}

type request struct {
	method          string // by default POST if there is a body, or else GET
	path, key, body string
	ifMatch         string
	apiKey          string // by default the target's
}

// send makes one request. A failure to get a response is kept in the reply.
func (r *run) send(ctx context.Context, req request) reply {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	method := http.MethodGet
	if req.body != "" {
		method = http.MethodPost
	}
	httpReq, err := http.NewRequestWithContext(ctx, cmp.Or(req.method, method), r.URL+req.path,
		strings.NewReader(req.body))
	if err != nil {
		return reply{err: err}
	}
	httpReq.Header.Set("Authorization", "Bearer "+cmp.Or(req.apiKey, r.APIKey))
	if req.body != "" {
		httpReq.Header.Set("Content-Type", "application/json")
	}
	if req.key != "" {
		httpReq.Header.Set("Idempotency-Key", req.key)
	}
	if req.ifMatch != "" {
		httpReq.Header.Set("If-Match", req.ifMatch)
	}
	res, err := r.Transport.RoundTrip(httpReq)
	if err != nil {
		return reply{err: err}
	}
	defer func() { _ = res.Body.Close() }()
	body, err := io.ReadAll(res.Body)
	return reply{err: err, status: res.StatusCode, header: res.Header, body: string(body)}
}

// sendPatiently retries after a 429, since the agency's other callers may have exhausted the quota.
func (r *run) sendPatiently(ctx context.Context, req request) reply {
	got := r.send(ctx, req)
	for tries := 1; got.status == http.StatusTooManyRequests && tries < 4 && got.waitRetryAfter(ctx); tries++ {
		got = r.send(ctx, req)
	}
	return got
}
