package client_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"letsrealty.io/api/internal/testkit/apitest"
	"letsrealty.io/api/internal/testkit/testdb"
	"letsrealty.io/api/pkg/client"
	"letsrealty.io/api/pkg/dynamotest"
)

// A server is the real API with one agency, inside a synctest bubble.
type server struct {
	*apitest.Deployment
	t              *testing.T
	agency, secret string
	direct         dynamotest.RoundTripFunc
}

func onFakeClock(t *testing.T, test func(*testing.T, *server)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		d := apitest.New(t, testdb.Embedded(t), time.Now)
		key := d.NewAgency()
		test(t,
			&server{Deployment: d, t: t, agency: key.AgencyID, secret: key.Secret, direct: dynamotest.InProcess(d.Handler())})
	})
}

func (s *server) client(base http.RoundTripper) *client.Client {
	s.t.Helper()
	c, err := client.New("http://127.0.0.1/", s.secret, client.WithBaseTransport(base))
	if err != nil {
		s.t.Fatal(err)
	}
	return c
}

func event(n int) client.Event {
	return client.Event{Source: "test", Type: client.Inquiry, Person: client.Person{Phone: fmt.Sprintf("8888 %04d", n)}}
}

func wantSame[T any](t *testing.T, want, got T, err error) {
	t.Helper()
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v (-want +got)\n%s", err, diff)
	}
}

func TestIteratorsCrossPagesStopEarlyAndEndOnAnError(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *server) {
		c := s.client(s.direct)
		var want, got []client.Lead
		for n := range 101 {
			result, err := c.Ingest(t.Context(), event(n))
			if err != nil {
				t.Fatal(err)
			}
			want = slices.Insert(want, 0, result.Lead)
		}
		for lead, err := range c.Leads(t.Context()) {
			if err != nil {
				t.Fatal(err)
			}
			got = append(got, lead)
		}
		wantSame(t, want, got, nil)
		for range c.Leads(t.Context()) {
			break // the runtime panics if the iterator goes on
		}
		var codes []string
		for _, err := range c.Activities(t.Context(), "no such?lead") {
			problem, _ := errors.AsType[*client.Problem](err)
			codes = append(codes, problem.Code)
		}
		wantSame(t, []string{client.CodeLeadNotFound}, codes, nil)
	})
}

func TestNewRefusesBadSettings(t *testing.T) {
	for _, settings := range [][2]string{{"", "key"}, {"api.example.com", "key"}, {"ftp://example.com", "key"}, {"https://example.com", " "}} {
		if _, err := client.New(settings[0], settings[1]); err == nil {
			t.Errorf("%q was accepted", settings)
		}
	}
}
