package simulation

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/pkg/dynamotest"
)

// Each of these scenarios is judged by what a receiver gets afterwards.
var endpointScenarios = []scenario{
	{
		name:    "new endpoint",
		prepare: func(s *stage) request { return endpointOf(s, "subject") },
		check:   func(s *stage, created *attempt) { s.wantOneDelivery(secretOf(created)) },
	},
	{
		name: "enabling an endpoint",
		prepare: func(s *stage) request {
			path := s.newEndpoint()
			s.wantStatus(s.send(endpointEditOf(s, "disable", path, `{"enabled":false}`)), http.StatusOK)
			return endpointEditOf(s, "subject", path, `{"enabled":true}`)
		},
		check: func(s *stage, _ *attempt) { s.wantOneDelivery(s.secrets...) },
	},
	{
		name:    "roll",
		prepare: func(s *stage) request { return rollOf(s, "subject", s.newEndpoint()) },
		check:   (*stage).wantEverySecretToSign,
	},
	{
		name: "second roll",
		prepare: func(s *stage) request {
			path := s.newEndpoint()
			s.secrets = append(s.secrets, secretOf(s.send(rollOf(s, "first roll", path))))
			return rollOf(s, "subject", path)
		},
		check: (*stage).wantEverySecretToSign,
	},
	{
		name:    "deleting an endpoint",
		prepare: func(s *stage) request { return deletionOf(s.apiKey, "subject", s.newEndpoint()) },
		check: func(s *stage, deletion *attempt) {
			s.wantStatus(s.send(request{path: deletion.path}), http.StatusNotFound)
			if got := s.deliverNewLead(); len(got) > 0 {
				s.failf(deletion, "a deleted endpoint got %d deliveries", len(got))
			}
		},
	},
}

func endpointOf(s *stage, key string) request {
	body := `{"url":"https://example.com","types":["lead.created"]}`
	return request{apiKey: s.apiKey, path: "/v1/webhooks", key: key, body: body, addsNoActivity: true}
}

func endpointEditOf(s *stage, key, path, body string) request {
	return request{apiKey: s.apiKey, method: http.MethodPatch, path: path, key: key, body: body, addsNoActivity: true}
}

func rollOf(s *stage, key, path string) request {
	return request{apiKey: s.apiKey, method: http.MethodPost, path: path + "/roll", key: key, addsNoActivity: true}
}

func secretOf(a *attempt) string { return bodyOf[api.Webhook](a).Secret }

// newEndpoint adds an endpoint, keeps its secret, and returns its path.
func (s *stage) newEndpoint() string {
	created := s.send(endpointOf(s, "endpoint"))
	s.secrets = append(s.secrets, secretOf(created))
	return created.header("Location")
}

type delivery struct {
	header http.Header
	body   []byte
}

// deliverNewLead ingests a person, and returns what the schedule then delivers without help from the table's stream.
func (s *stage) deliverNewLead() []delivery {
	s.newLead(1)
	time.Sleep(time.Minute)
	received := make(chan delivery, 10)
	receiver := dynamotest.RoundTripFunc(func(r *http.Request) (*http.Response, error) {
		body, err := io.ReadAll(r.Body)
		received <- delivery{header: r.Header, body: body}
		return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, err
	})
	if _, err := s.Worker(receiver).DispatchDue(s.t.Context()); err != nil {
		s.t.Error(err)
	}
	close(received)
	var deliveries []delivery
	for d := range received {
		deliveries = append(deliveries, d)
	}
	return deliveries
}

func (s *stage) wantEverySecretToSign(roll *attempt) {
	s.wantOneDelivery(append(s.secrets, secretOf(roll))...)
}

// wantOneDelivery requires a new lead to be delivered once, signed with these secrets and no others.
func (s *stage) wantOneDelivery(secrets ...string) {
	got := s.deliverNewLead()
	if len(got) != 1 {
		s.t.Fatalf("a new lead was delivered %d times", len(got))
	}
	doesNotSign := func(secret string) bool {
		verifier, err := standardwebhooks.NewWebhook(secret)
		return err != nil || verifier.Verify(got[0].body, got[0].header) != nil
	}
	signatures := strings.Fields(got[0].header.Get("Webhook-Signature"))
	if len(signatures) != len(secrets) || slices.ContainsFunc(secrets, doesNotSign) {
		s.t.Errorf("the %d signatures are not those of the %d secrets that the API gave out", len(signatures), len(secrets))
	}
}
