package client_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"letsrealty.io/api/pkg/client"
	"letsrealty.io/api/pkg/dynamotest"
)

type roundTrip = dynamotest.RoundTripFunc

func answer(status int, body string, headers ...string) roundTrip {
	return func(*http.Request) (*http.Response, error) {
		res := &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body))}
		for i := 0; i < len(headers); i += 2 {
			res.Header.Set(headers[i], headers[i+1])
		}
		return res, nil
	}
}

// script answers each request with the next step, and the last step from then on.
type script struct {
	steps []roundTrip
	keys  []string
	times []time.Time
}

func (s *script) RoundTrip(r *http.Request) (*http.Response, error) {
	step := s.steps[min(len(s.keys), len(s.steps)-1)]
	s.keys = append(s.keys, r.Header.Get("Idempotency-Key"))
	s.times = append(s.times, time.Now())
	return step(r)
}

func TestRetriesKeepTheKeyHonourRetryAfterAndTakeEffectOnce(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *server) {
		network := &script{steps: []roundTrip{
			answer(503, `{"message":"Service Unavailable"}`, "Retry-After", "7"),
			answer(429, `{"message":"Too Many Requests"}`),
			answer(502, `<html>Bad Gateway</html>`),
			answer(409, `{"code":"idempotency_key_in_flight"}`, "Retry-After", "1"),
			func(r *http.Request) (*http.Response, error) {
				res, err := s.direct(r)
				res.Body = io.NopCloser(iotest.ErrReader(io.ErrUnexpectedEOF))
				return res, err
			},
			func(r *http.Request) (*http.Response, error) {
				<-r.Context().Done()
				return nil, r.Context().Err()
			},
			s.direct,
		}}
		c := s.client(network)
		result, err := c.Ingest(t.Context(), event(1))
		wantSame(t, "true true 7", fmt.Sprint(result.Created, result.Replayed, result.Attempts), err)
		if key := network.keys[0]; key == "" || strings.Join(network.keys, "") != strings.Repeat(key, 7) {
			t.Errorf("keys %q", network.keys)
		}
		if waited := network.times[1].Sub(network.times[0]); waited <= 7*time.Second || waited > 8*time.Second {
			t.Errorf("waited %s on Retry-After: 7", waited)
		}
		_, activities := s.Stored(s.agency)
		wantSame(t, 1, len(activities), nil)

		next, err := c.Ingest(t.Context(), event(1))
		wantSame(t, false, next.Replayed, err)
	})
}

func TestClientErrorsAreTypedAndNeverRetried(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *server) {
		network := &script{steps: []roundTrip{s.direct}}
		c := s.client(network)
		refused := func(c *client.Client, e client.Event, code string) *client.Problem {
			t.Helper()
			before := len(network.keys)
			_, err := c.Ingest(t.Context(), e, client.WithIdempotencyKey("k"))
			problem, ok := errors.AsType[*client.Problem](err)
			if !ok || problem.Code != code || problem.RequestID == "" || len(network.keys) != before+1 {
				t.Fatalf("got %v after %d requests, want %s after one", err, len(network.keys)-before, code)
			}
			return problem
		}
		wantSame(t, "person",
			refused(c, client.Event{Source: "s", Type: client.Call}, client.CodeValidationFailed).Errors[0].Field, nil)
		_, _ = c.Ingest(t.Context(), event(1), client.WithIdempotencyKey("k"))
		wantSame(t, 422, refused(c, event(2), client.CodeKeyReused).Status, nil)
		s.secret = "wrong"
		wantSame(t, 401, refused(s.client(network), event(1), client.CodeUnauthorized).Status, nil)
	})
}

func TestGivesUpWithTheGatewaysErrorOnlyAfterALeaseCouldHaveEnded(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *server) {
		network := &script{steps: []roundTrip{answer(500, `{"message":"Internal Server Error"}`, "Apigw-Requestid", "abc=")}}
		start := time.Now()
		_, err := s.client(network).Me(t.Context())
		problem, _ := errors.AsType[*client.Problem](err)
		wantSame(t, &client.Problem{
			IdempotencyKey: client.IdempotencyKeyOf(err),
			Status:         500,
			Title:          "Internal Server Error",
			Code:           client.CodeGateway,
			Detail:         "Internal Server Error",
			RequestID:      "abc=",
		}, problem, nil)
		if len(network.keys) != 10 || time.Since(start) < 15*time.Second {
			t.Errorf("%d attempts in %s", len(network.keys), time.Since(start))
		}
	})
}

func TestTheContextEndsEveryWaitAndErrorsHoldNoQuery(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *server) {
		spent := answer(200, `{}`, "RateLimit-Policy", `"p";q=1;w=60`, "RateLimit", `"p";r=0;t=60`)
		for _, step := range []roundTrip{spent, answer(503, "", "Retry-After", "60")} {
			ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
			start, c := time.Now(), s.client(step)
			_, _ = c.Me(ctx)
			_, _, err := c.FindByEmail(ctx, "ana@example.com")
			cancel()
			if !errors.Is(err, context.DeadlineExceeded) || time.Since(start) != 5*time.Second ||
				strings.Contains(err.Error(), "ana") {
				t.Errorf("%v after %s", err, time.Since(start))
			}
		}
	})
}

func TestTransportAloneAddsAKeyAndLeavesTheRequestAsItWas(t *testing.T) {
	onFakeClock(t, func(t *testing.T, _ *server) {
		network := &script{steps: []roundTrip{answer(500, ""), func(r *http.Request) (*http.Response, error) {
			return &http.Response{StatusCode: 200, Body: r.Body}, nil
		}}}
		req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://127.0.0.1/x",
			iotest.OneByteReader(strings.NewReader("once only")))
		res, err := (&client.Transport{Base: network}).RoundTrip(req)
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = res.Body.Close() }()
		echoed, err := io.ReadAll(res.Body)
		wantSame(t, "once only", string(echoed), err)
		if network.keys[1] == "" || len(req.Header) != 0 {
			t.Errorf("sent the keys %q, and left the headers %v", network.keys, req.Header)
		}
	})
}

func TestTheDefaultsLetASlowRequestFinish(t *testing.T) {
	for takes, wantTries := range map[time.Duration]int{20 * time.Second: 1, 3 * time.Minute: 3} {
		synctest.Test(t, func(t *testing.T) {
			network := &script{steps: []roundTrip{func(r *http.Request) (*http.Response, error) {
				select {
				case <-time.After(takes):
					return answer(200, "{}")(r)
				case <-r.Context().Done():
					return nil, r.Context().Err()
				}
			}}}
			_, err := (&client.Transport{Base: network}).RoundTrip(httptest.NewRequest(http.MethodPost, "/v1/x", nil))
			wantSame(t, wantTries, len(network.keys), err)
		})
	}
}

func TestBothSpellingsOfTheRateLimitHeaderPace(t *testing.T) {
	for _, header := range []string{`"minute";r=0;t=40`, `"minute";a=0;w=40`} {
		synctest.Test(t, func(t *testing.T) {
			network := &script{
				steps: []roundTrip{answer(200, "{}", "RateLimit-Policy", `"minute";q=9;w=60`, "RateLimit", header)},
			}
			transport := &client.Transport{Base: network}
			for range 2 {
				_, _ = transport.RoundTrip(httptest.NewRequest(http.MethodGet, "/v1/x", nil))
			}
			if waited := network.times[1].Sub(network.times[0]); waited < 39*time.Second {
				t.Errorf("waited %s after %s", waited, header)
			}
		})
	}
}
