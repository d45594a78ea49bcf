package client_test

import (
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/pkg/client"
	"letsrealty.io/api/pkg/dynamotest"
)

func TestLimitsAreTheAPIs(t *testing.T) {
	wantSame(t, fmt.Sprint(api.MaxBodyBytes, lead.MaxSourceLength, lead.MaxNameLength, lead.MaxContacts,
		lead.MaxFurtherContacts, lead.EventTypes()),
		fmt.Sprint(client.MaxBodyBytes, client.MaxSourceLength, client.MaxNameLength, client.MaxContacts,
			client.MaxFurtherContacts, client.EventTypes()), nil)
}

func TestCorrectMergeEraseAndFollowOverANetworkThatLosesEveryFirstReply(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *server) {
		lose := false
		c, ctx := s.client(dynamotest.RoundTripFunc(func(r *http.Request) (*http.Response, error) {
			res, err := s.direct(r)
			lose = !lose
			if lose {
				return nil, errors.New("connection reset")
			}
			return res, err
		})), t.Context()
		ana, _ := c.Ingest(ctx, event(1))
		other, _ := c.Ingest(ctx, event(2))
		_, etag, _ := c.LeadWithETag(ctx, ana.Lead.ID)
		emails := []string{"a@example.com", "b@example.com"}
		lead, err := c.Correct(ctx, ana.Lead.ID, client.Correction{Source: new("feria"), Emails: &emails},
			client.IfMatch(etag))
		wantSame(t, emails, lead.Emails, err)
		_, err = c.Correct(ctx, other.Lead.ID, client.Correction{Emails: &emails})
		taken, _ := errors.AsType[*client.Problem](err)
		wantSame(t, lead.ID, taken.LeadID, nil)
		page, err := c.LeadsPageWhere(ctx, client.LeadFilter{Source: "feria", CreatedBefore: time.Now()},
			client.PageOptions{})
		wantSame(t, true, len(page.Data) == 1 && reflect.DeepEqual(page.Data[0], lead), err)
		lead, err = c.Merge(ctx, lead.ID, other.Lead.ID)
		wantSame(t, []string{"+50688880001", "+50688880002"}, lead.Phones, err)

		var cursor string
		count := 0
		for _, err := range c.Changes(ctx, &cursor) {
			wantSame(t, nil, err, nil)
			count++
		}
		wantSame(t, 7, count, c.Erase(ctx, lead.ID))
		var types []client.ChangeType
		for change := range c.Changes(ctx, &cursor) {
			types = append(types, change.Type)
		}
		wantSame(t, []client.ChangeType{client.LeadErased}, types, nil)
	})
}

func TestAnotherServersSuccessIsAnError(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *server) {
		c, ctx := s.client(dynamotest.InProcess(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, `{"ok":true}`)
		}))), t.Context()
		second := func(_ any, err error) error { return err }
		for i, err := range []error{
			second(c.Ingest(ctx, event(1))), second(c.AddNote(ctx, "x", "x")), second(c.Lead(ctx, "x")), second(c.Me(ctx)),
			second(c.LeadsPage(ctx, client.PageOptions{})), second(c.ChangesPage(ctx, client.PageOptions{})),
			c.Erase(ctx, "x"), c.Health(ctx),
		} {
			if err == nil || !strings.Contains(err.Error(), "other than the API's JSON") {
				t.Errorf("call %d: %v", i, err)
			}
		}
	})
}

func TestACallThatGivesUpCanBeRetriedUnderItsKey(t *testing.T) {
	onFakeClock(t, func(t *testing.T, s *server) {
		for n, spoil := range []func(*http.Response) (*http.Response, error){
			func(*http.Response) (*http.Response, error) { return nil, errors.New("connection reset") },
			func(res *http.Response) (*http.Response, error) { res.StatusCode = 502; return res, nil },
		} {
			_, err := s.client(dynamotest.RoundTripFunc(func(r *http.Request) (*http.Response, error) {
				res, _ := s.direct(r)
				return spoil(res)
			})).Ingest(t.Context(), event(n))
			key := client.IdempotencyKeyOf(err)
			if key == "" || !strings.Contains(err.Error(), key) {
				t.Fatalf("%v does not carry its key", err)
			}
			retry, err := s.client(s.direct).Ingest(t.Context(), event(n), client.WithIdempotencyKey(key))
			wantSame(t, true, retry.Replayed, err)
		}
	})
}

func TestOptionsThatWouldCancelEachOtherAreRefused(t *testing.T) {
	if _, err := client.New("https://example.com", "key", client.WithReserve(0.25),
		client.WithTransport(&client.Transport{})); err == nil {
		t.Error("the reserve was dropped in silence")
	}
}

func TestAnyTransportKeepsTheRetriesAndTheKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var keys []string
		c, _ := client.New("http://127.0.0.1", "key", client.WithTransport(dynamotest.InProcess(
			http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				keys = append(keys, r.Header.Get("Idempotency-Key"))
				if len(keys) == 1 {
					w.WriteHeader(http.StatusServiceUnavailable)
				}
				w.WriteHeader(http.StatusNoContent)
			}))))
		if err := c.Erase(t.Context(), "lead_1"); err != nil || len(keys) != 2 || keys[0] == "" || keys[0] != keys[1] {
			t.Errorf("sent the keys %q (%v)", keys, err)
		}
	})
}
