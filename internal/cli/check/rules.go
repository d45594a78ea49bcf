package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/pkg/limits"
)

// If one of the first prerequisites rules fails, the others cannot pass and are not tried.
const prerequisites = 2

var rules = []rule{
	{"the API is up", func(r *run, ctx context.Context) error {
		return r.send(ctx, request{path: "/healthz"}).wantStatus(http.StatusOK)
	}},
	{"the API key is accepted", func(r *run, ctx context.Context) error {
		return r.sendPatiently(ctx, me).wantStatus(http.StatusOK)
	}},
	{"a bad key gets 401, with RateLimit-Policy but no RateLimit", func(r *run, ctx context.Context) error {
		got := r.send(ctx, request{path: me.path, apiKey: "not-a-key"})
		challenge := "WWW-Authenticate"
		if remapped := "X-Amzn-Remapped-" + challenge; got.header.Get(remapped) != "" {
			challenge = remapped // API Gateway may rename it
		}
		return cmp.Or(got.wantProblem(http.StatusUnauthorized), got.wantHeader(challenge, "Bearer"),
			got.wantHeader("RateLimit-Policy", generalPolicy), got.wantHeader("RateLimit", ""))
	}},
	{"successes and errors carry the RateLimit and X-RateLimit headers", func(r *run, ctx context.Context) error {
		ok := r.sendPatiently(ctx, me)
		missing := r.sendPatiently(ctx, request{path: "/v1/leads/none"})
		return cmp.Or(
			ok.wantStatus(http.StatusOK),
			ok.wantCounts(generalPolicy),
			missing.wantProblem(http.StatusNotFound),
			missing.wantCounts(generalPolicy),
		)
	}},
	{"an ingest with a new Idempotency-Key runs", func(r *run, ctx context.Context) error {
		r.first = r.sendPatiently(ctx, ingest(r.key, "other"))
		return wantRun(r.first)
	}},
	{"the same key and body replay the same bytes", func(r *run, ctx context.Context) error {
		got := r.sendPatiently(ctx, ingest(r.key, "other"))
		var differs error
		if got.body != r.first.body {
			differs = errors.New("the body differs from the first")
		}
		return cmp.Or(got.wantStatus(r.first.status), got.wantHeader("Idempotent-Replayed", "true"), differs,
			got.wantHeader("Location", r.first.header.Get("Location")), got.wantCounts(ingestPolicy))
	}},
	{"the same key with another body gets 422", func(r *run, ctx context.Context) error {
		return r.sendPatiently(ctx, ingest(r.key, "call")).wantProblem(http.StatusUnprocessableEntity)
	}},
	{"an invalid body gets 400, and its correction can use the key", func(r *run, ctx context.Context) error {
		if err := r.sendPatiently(ctx, ingest(r.key+"-2", "no such type")).wantProblem(http.StatusBadRequest); err != nil {
			return err
		}
		return wantRun(r.sendPatiently(ctx, ingest(r.key+"-2", "other")))
	}},
	{"a lead is corrected, unless If-Match is stale", (*run).correctLead},
	{"a merged lead's id returns the lead that absorbed it", (*run).mergeLeads},
	{"a merge can be undone", (*run).splitLeads},
	{"duplicates can be listed", (*run).listDuplicates},
	{"an erased lead is gone", (*run).eraseLead},
	{"the change feed can be followed", (*run).followChanges},
	{"an exhausted limit gets 429, with Retry-After equal to t", (*run).spendGeneralBudget},
	{"ingestion has a budget of its own", func(r *run, _ context.Context) error {
		if r.refusal.status == 0 {
			return errNoRefusal
		}
		before := r.beforeFlood.number("X-RateLimit-Remaining")
		after := r.afterFlood.number("X-RateLimit-Remaining")
		// Reaching the 429 took at least ten requests, so a smaller fall is only the agency's other callers ingesting.
		if before-after > 10 {
			const advice = "check again while the agency is not importing"
			return fmt.Errorf("its quota fell from %d to %d during other requests; %s", before, after, advice)
		}
		return cmp.Or(r.afterFlood.wantStatus(r.first.status), r.afterFlood.wantCounts(ingestPolicy))
	}},
	{"waiting Retry-After is enough", func(r *run, ctx context.Context) error {
		if r.refusal.status == 0 {
			return errNoRefusal
		}
		r.refusal.waitRetryAfter(ctx)
		return r.send(ctx, me).wantStatus(http.StatusOK)
	}},
}

var (
	me           = request{path: "/v1/me"}
	errNoRefusal = errors.New("could not be tried without a 429")
)

func ingest(key, eventType string) request {
	const event = `{"source":%q,"type":%q,"person":{"name":"LetsRealty check (test lead)","email":%q}}`
	return request{path: api.IngestPath, key: key, body: fmt.Sprintf(event, TestSource, eventType, TestEmail)}
}

func wantRun(got reply) error {
	return cmp.Or(
		got.wantStatus(http.StatusOK, http.StatusCreated),
		got.wantHeader("Idempotent-Replayed", ""),
		got.wantCounts(ingestPolicy),
	)
}

func (r *run) spendGeneralBudget(ctx context.Context) error {
	// A replayed ingest before and after the flood shows what the ingest budget has left, and writes nothing.
	// If the first takes the last of the quota, start again in the next window, or the second would be refused.
	r.beforeFlood = r.sendPatiently(ctx, ingest(r.key, "other"))
	if r.beforeFlood.number("X-RateLimit-Remaining") == 0 {
		r.beforeFlood = r.sendPatiently(ctx, ingest(r.key, "other"))
	}
	// Six requests at a time stay under a new account's Lambda concurrency. On a network too slow to reach the
	// burst limit, 606 requests still reach the minute's limit, even if a new minute starts among them.
	const width, most = 6, 606
	for sent := 0; sent < most && r.refusal.status == 0; sent += width {
		replies := make([]reply, width)
		var wg sync.WaitGroup
		for i := range replies {
			wg.Go(func() { replies[i] = r.send(ctx, me) })
		}
		wg.Wait()
		for _, got := range replies {
			if err := got.wantStatus(http.StatusOK, http.StatusTooManyRequests); err != nil {
				return err
			}
			if got.status == http.StatusTooManyRequests && got.number("Retry-After") >= r.refusal.number("Retry-After") {
				r.refusal = got
			}
		}
	}
	if r.refusal.status == 0 {
		return fmt.Errorf("%d requests were all admitted", most)
	}
	r.afterFlood = r.send(ctx, ingest(r.key, "other"))
	if r.afterFlood.isRefusedByKeysLimit() { // the flood is not the cause
		r.afterFlood = r.sendPatiently(ctx, ingest(r.key, "other"))
	}

	var wrongBody error
	if !strings.Contains(r.refusal.body, limits.QuotaExceededType) ||
		!strings.Contains(r.refusal.body, `"violated-policies"`) {
		wrongBody = fmt.Errorf("the body is not a quota-exceeded problem: %.200q", r.refusal.body)
	}
	return cmp.Or(wrongBody, r.refusal.wantCounts(generalPolicy), r.refusal.wantHeader("X-RateLimit-Remaining", "0"),
		r.refusal.wantHeader("Retry-After", r.refusal.header.Get("X-RateLimit-Reset")))
}
