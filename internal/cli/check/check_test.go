package check_test

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"letsrealty.io/api/internal/cli/check"
	"letsrealty.io/api/internal/testkit/apitest"
	"letsrealty.io/api/internal/testkit/testdb"
	"letsrealty.io/api/pkg/dynamotest"
)

type roundTrip = dynamotest.RoundTripFunc

func TestASoundDeploymentPassesAgainAndAgainOnOneLead(t *testing.T) {
	t.Parallel()
	for _, latency := range []time.Duration{0, 900 * time.Millisecond} { // too slow for the burst limit
		synctest.Test(t, func(t *testing.T) {
			d := apitest.New(t, testdb.Embedded(t), time.Now)
			key, api := d.NewAgency(), dynamotest.InProcess(d.Handler())
			slow := roundTrip(func(r *http.Request) (*http.Response, error) {
				time.Sleep(latency)
				res, err := api(r)
				if latency > 0 { // the slow deployment is also behind a gateway that renames a header
					res.Header["X-Amzn-Remapped-Www-Authenticate"] = res.Header.Values("WWW-Authenticate")
					res.Header.Del("WWW-Authenticate")
				}
				return res, err
			})
			for range 2 {
				var out strings.Builder
				if err := check.Run(t.Context(), check.Target{URL: "http://127.0.0.1/", APIKey: key.Secret, Transport: slow},
					&out); err != nil {
					t.Fatalf("%v\n%s", err, &out)
				}
				if !strings.Contains(out.String(), "note the api function served the ingest") {
					t.Errorf("the function is not reported:\n%s", &out)
				}
			}
			leads, activities := d.Stored(key.AgencyID)
			if len(leads) != 1 || leads[0].Emails[0] != check.TestEmail ||
				len(activities) != 4 {
				t.Errorf("%d leads and %d activities", len(leads), len(activities))
			}
		})
	}
}

func TestASoundDeploymentPassesWithAKeyThatHasItsOwnIngestLimit(t *testing.T) {
	t.Parallel()
	for _, limit := range []int{1, 10, 59} {
		synctest.Test(t, func(t *testing.T) {
			d := apitest.New(t, testdb.Embedded(t), time.Now)
			key := d.NewAgency()
			if _, err := d.Accounts.SetIngestLimit(t.Context(), key.ID, limit); err != nil {
				t.Fatal(err)
			}
			target := check.Target{URL: "http://127.0.0.1", APIKey: key.Secret, Transport: dynamotest.InProcess(d.Handler())}
			var out strings.Builder
			if err := check.Run(t.Context(), target, &out); err != nil {
				t.Errorf("with a limit of %d: %v\n%s", limit, err, &out)
			}
		})
	}
}

// A breakage spoils requests or responses, as a faulty deployment would.
type breakage struct {
	rule     string
	request  func(*http.Request)
	response func(*http.Request, *http.Response)
}

func status(from, to int) func(*http.Request, *http.Response) {
	return func(_ *http.Request, res *http.Response) {
		if res.StatusCode == from {
			res.StatusCode = to
		}
	}
}

func without(header string) func(*http.Request, *http.Response) {
	return func(_ *http.Request, res *http.Response) { res.Header.Del(header) }
}

func TestEachRuleCanFail(t *testing.T) {
	t.Parallel()
	refused := false
	for _, b := range []breakage{
		{rule: "the API is up", response: status(200, 502)},
		{rule: "the API key is accepted", request: func(r *http.Request) { r.Header.Del("Authorization") }},
		{rule: "a bad key gets 401", response: without("WWW-Authenticate")},
		{rule: "successes and errors carry", response: without("X-RateLimit-Reset")},
		{rule: "an ingest with a new", response: status(201, 500)},
		{rule: "the same key and body", request: func(r *http.Request) { r.Header.Del("Idempotency-Key") }},
		{rule: "the same key and body", response: func(_ *http.Request, res *http.Response) {
			if res.Header.Get("Idempotent-Replayed") != "" {
				res.Body = io.NopCloser(strings.NewReader("{}"))
			}
		}},
		{rule: "the same key with another", response: status(422, 409)},
		{rule: "an invalid body gets 400", response: status(400, 422)},
		{rule: "a lead is corrected", response: status(412, 200)},
		{rule: "a merged lead", response: func(r *http.Request, res *http.Response) {
			if strings.HasSuffix(r.URL.Path, "/merge") {
				res.Body = io.NopCloser(strings.NewReader("{}"))
			}
		}},
		{rule: "a merge can be undone", request: func(r *http.Request) { r.URL.Path = strings.Replace(r.URL.Path, "split", "merge", 1) }},
		{rule: "duplicates can be", request: func(r *http.Request) { r.URL.Path = strings.Replace(r.URL.Path, "duplicates", "me", 1) }},
		{rule: "an erased lead", response: status(404, 200)},
		{rule: "the change feed", request: func(r *http.Request) { r.URL.RawQuery, _, _ = strings.Cut(r.URL.RawQuery, "&") }},
		{rule: "an exhausted limit gets 429", response: without("Retry-After")},
		{rule: "an exhausted limit gets 429", response: status(429, 200)},
		{rule: "ingestion has a budget", response: func(r *http.Request, res *http.Response) {
			refused = refused || res.StatusCode == 429
			if refused && r.Method == http.MethodPost {
				res.StatusCode = 429
			}
		}},
		{rule: "waiting Retry-After", response: func(_ *http.Request, res *http.Response) {
			refused = refused || res.StatusCode == 429
			if refused {
				res.StatusCode = 429
			}
		}},
	} {
		synctest.Test(t, func(t *testing.T) {
			refused = false
			d := apitest.New(t, testdb.Embedded(t), time.Now)
			key, api := d.NewAgency(), dynamotest.InProcess(d.Handler())
			turn := make(chan struct{}, 1)
			broken := roundTrip(func(r *http.Request) (*http.Response, error) {
				turn <- struct{}{}
				defer func() { <-turn }()
				if b.request != nil {
					b.request(r)
				}
				res, err := api(r)
				if b.response != nil {
					b.response(r, res)
				}
				return res, err
			})
			var out strings.Builder
			err := check.Run(t.Context(), check.Target{URL: "http://127.0.0.1", APIKey: key.Secret, Transport: broken}, &out)
			if err == nil || !strings.Contains(out.String(), "FAIL "+b.rule) {
				t.Errorf("want %q to fail, got %v\n%s", b.rule, err, &out)
			}
		})
	}
}
