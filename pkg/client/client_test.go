package client_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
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

func TestEveryRoute(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *server) {
		c, ctx := s.client(s.direct), t.Context()
		sent := client.Event{
			Source:     "web",
			Type:       client.Call,
			Person:     client.Person{Name: "Ana", Phone: "+1 415 555 2671", Email: "a+b@example.com"},
			Message:    "hola",
			OccurredAt: time.Date(2024, 3, 15, 9, 0, 0, 0, time.UTC),
			Metadata:   map[string]string{"zona": "este"},
		}
		first, err := c.Ingest(ctx, sent, client.WithIdempotencyKey(` "año" `))
		wantSame(t, sent, first.Activity.Event, err)
		wantSame(t, "true false 1", fmt.Sprint(first.Created, first.Replayed, first.Attempts), nil)
		again, err := c.Ingest(ctx, sent, client.WithIdempotencyKey(` "año" `))
		wantSame(t, "true true 1", fmt.Sprint(again.Created, again.Replayed, again.Attempts), err)

		lead, err := c.Lead(ctx, first.Lead.ID)
		wantSame(t, first.Lead, lead, err)
		lead, _, err = c.FindByPhone(ctx, sent.Person.Phone)
		wantSame(t, first.Lead, lead, err)
		lead, _, err = c.FindByEmail(ctx, sent.Person.Email)
		wantSame(t, first.Lead, lead, err)
		_, found, err := c.FindByPhone(ctx, "8888 9999")
		wantSame(t, false, found, err)

		note, err := c.AddNote(ctx, lead.ID, "llamar")
		wantSame(t, "note llamar", fmt.Sprint(note.Type, " ", note.Text), err)
		page, err := c.ActivitiesPage(ctx, lead.ID, client.PageOptions{})
		wantSame(t, []client.Activity{note, first.Activity}, page.Data, err)
		me, err := c.Me(ctx)
		wantSame(t, s.agency+" CR 3", fmt.Sprint(me.Agency.ID, " ", me.Agency.Country, " ", len(me.Policies)), err)
		document, err := c.OpenAPI(ctx)
		wantSame(t, true, strings.Contains(string(document), "ingestLead"), errors.Join(err, c.Health(ctx)))
	})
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
