package compat

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/testkit/frozen"
)

// A receiver stands in for every endpoint of a snapshot. It accepts each delivery, and checks its signatures.
type receiver struct {
	t         *testing.T
	endpoints map[string]frozen.Webhook // by URL
	mu        sync.Mutex
	received  map[string][]string // by URL, each as "TYPE LEAD_ID"
}

func newReceiver(t *testing.T, agencies []frozen.Agency) *receiver {
	r := &receiver{t: t, endpoints: map[string]frozen.Webhook{}, received: map[string][]string{}}
	for _, agency := range agencies {
		for _, endpoint := range agency.Webhooks {
			r.endpoints[endpoint.URL] = endpoint
		}
	}
	return r
}

func (r *receiver) RoundTrip(request *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, err
	}
	url := request.URL.String()
	for _, secret := range r.endpoints[url].Secrets {
		verifier, err := standardwebhooks.NewWebhook(secret)
		if err == nil {
			err = verifier.VerifyIgnoringTimestamp(body, request.Header)
		}
		if err != nil {
			r.t.Errorf("a delivery to %s is not signed with the secret that the release gave out: %v", url, err)
		}
	}
	var change api.Change
	if err := json.Unmarshal(body, &change); err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.received[url] = append(r.received[url], change.Type+" "+change.LeadID)
	return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
}

// runSchedule gives the worker's schedule two turns, an hour apart, so that every retry has come due.
func (u *upgrade) runSchedule(t *testing.T, r *receiver) {
	t.Helper()
	for range 2 {
		u.At = u.At.Add(time.Hour)
		if result := u.Worker(r).RunSchedule(t.Context()); result.Error != nil {
			t.Fatal(result.Error)
		}
	}
}

func TestTheScheduleDeliversEachUndeliveredChangeOnce(t *testing.T) {
	for _, scenario := range []string{"webhooks", "failing webhooks", "disabled webhook"} {
		t.Run(scenario, func(t *testing.T) {
			forEachAgency(t, scenario, func(t *testing.T, c caller) {
				r := newReceiver(t, c.Agencies)
				c.runSchedule(t, r)
				for _, endpoint := range c.Webhooks {
					if endpoint.Status == "disabled" {
						if got := r.received[endpoint.URL]; len(got) > 0 {
							t.Errorf("a disabled endpoint got %q", got)
						}
						call[api.Webhook](c, http.MethodPatch, "/v1/webhooks/"+endpoint.ID, `{"enabled":true}`, 200)
						c.runSchedule(t, r)
					}
					if got := r.received[endpoint.URL]; !slices.Equal(got, endpoint.Undelivered) {
						t.Errorf("%s got %q, want %q", endpoint.URL, got, endpoint.Undelivered)
					}
				}
			})
		})
	}
}

func TestAnEndpointThatWasUpToDateGetsLaterChanges(t *testing.T) {
	forEachAgency(t, "idle webhook", func(t *testing.T, c caller) {
		call[api.Activity](c, http.MethodPost, "/v1/leads/"+c.Leads["ana"]+"/notes", `{"text":"Llamar"}`, 201)
		r := newReceiver(t, c.Agencies)
		c.runSchedule(t, r)
		want := []string{"activity.created " + c.Leads["ana"]}
		if got := r.received[c.Webhooks[0].URL]; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestEndpointsReadBackWithTheirStatus(t *testing.T) {
	forEachAgency(t, "", func(t *testing.T, c caller) {
		for _, endpoint := range c.Webhooks {
			got := call[api.Webhook](c, http.MethodGet, "/v1/webhooks/"+endpoint.ID, "", 200)
			if got.URL != endpoint.URL || got.Status != endpoint.Status {
				t.Errorf("got %+v, want %+v", got, endpoint)
			}
		}
	})
}
