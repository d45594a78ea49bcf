package compat

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/leads/contact"
	"letsrealty.io/api/internal/testkit/frozen"
)

func TestRecordsAndCursorsReadBackWhole(t *testing.T) {
	forEachAgency(t, "", func(t *testing.T, c caller) {
		for path, before := range c.Reads {
			now := call[map[string]any](c, http.MethodGet, path, "", 200)
			// One more person arrived after this page of the feed was read, and is still pending.
			if changes, _ := now["data"].([]any); strings.HasPrefix(path, "/v1/changes") {
				now["data"] = changes[:len(changes)-2]
				if cursor, ok := before.(map[string]any)["next_cursor"].(string); ok {
					next := call[map[string]any](c, http.MethodGet, "/v1/changes?cursor="+cursor, "", 200)
					if !includes(next["data"], changes[len(changes)-2:]) {
						t.Errorf("the page's own cursor leads to %v", next)
					}
					now["next_cursor"] = cursor
				}
			}
			if !includes(now, before) {
				t.Errorf("%s does not read back whole:\n was %v\n is  %v", path, before, now)
			}
		}
	})
}

func TestSpellingsFindTheirLeads(t *testing.T) {
	forEachAgency(t, "", func(t *testing.T, c caller) {
		for text, id := range c.Finds {
			field := string(contact.KindOf(text))
			found := call[api.List[api.Lead]](c, http.MethodGet, "/v1/leads?"+url.Values{field: {text}}.Encode(), "", 200)
			event := fmt.Sprintf(`{"source":"web","type":"call","person":{%q:%q}}`, field, text)
			if len(found.Data) != 1 || found.Data[0].ID != id ||
				call[api.Ingested](c, http.MethodPost, api.IngestPath, event, 200).Lead.ID != id {
				t.Errorf("%s does not find its lead: %v", text, found.Data)
			}
		}
	})
}

func TestResponsesReplay(t *testing.T) {
	forEachAgency(t, "", func(t *testing.T, c caller) {
		for _, r := range c.Kept {
			if c.Name == "abandoned erasure" {
				r.Status = http.StatusGone
				c.send(r)
			} else if w := c.send(r); w.Body.String() != r.Response || w.Header().Get("Idempotent-Replayed") != "true" {
				t.Errorf("%s is not replayed byte for byte: %s", r.Key, w.Body)
			}
		}
	})
}

func TestMigratingEmptiesTheResponsesOfEarlierRetractions(t *testing.T) {
	t.Parallel()
	u := load(t, "tables-v4")
	traces := []string{"Rita Quesada", "tito@example.com"}
	for _, trace := range traces {
		if len(u.Traces(trace)) == 0 {
			t.Fatalf("the snapshot does not have %q", trace)
		}
	}
	u.migrate(t)
	u.WantNoTrace(traces...)
	for _, a := range u.Agencies {
		for _, r := range a.Retracted {
			r.Status = http.StatusGone
			caller{t: t, upgrade: u, Agency: a}.send(r)
		}
	}
}

func TestAMergeOfMergedLeadsCanBeUndone(t *testing.T) {
	forEachAgency(t, "merges", func(t *testing.T, c caller) {
		body := fmt.Sprintf(`{"lead_id":%q}`, c.Leads["luis"])
		luis := call[api.Lead](c, http.MethodPost, "/v1/leads/"+c.Leads["ana"]+"/split", body, 201)
		if *luis.Name != "Luis Rojas" || !slices.Equal(luis.MergedIDs, []string{c.Leads["lucho"]}) ||
			!slices.Equal(luis.Phones, []string{"+50688880001", "+50688880002"}) {
			t.Errorf("got %+v", luis)
		}
	})
}

func TestTwoLeadsOnOneLineStayApartUntilTheyAreMerged(t *testing.T) {
	forEachAgency(t, "two on one line", func(t *testing.T, c caller) {
		ingest := func(phone string) api.Ingested {
			event := fmt.Sprintf(`{"source":"web","type":"call","person":{"phone":%q}}`, phone)
			return call[api.Ingested](c, http.MethodPost, api.IngestPath, event, 200)
		}
		with, without := c.Leads["with"], c.Leads["without"]
		if got := ingest("11 5555-0101"); got.Lead.ID != without || !slices.Equal(got.PossibleDuplicates, []string{with}) {
			t.Errorf("got %+v", got)
		}
		call[api.Lead](c, http.MethodPost, "/v1/leads/"+with+"/merge", fmt.Sprintf(`{"lead_id":%q}`, without), 200)
		if got := ingest("11 5555-0101"); got.Lead.ID != with || len(got.PossibleDuplicates) > 0 {
			t.Errorf("after the merge: %+v", got)
		}
	})
}

func TestExternalIDsKeepTheirEffect(t *testing.T) {
	forEachAgency(t, "external ids", func(t *testing.T, c caller) {
		event := func(id string) string {
			return fmt.Sprintf(`{"source":"web","type":"call","external_id":%q,"person":{"phone":"8888 0099"}}`, id)
		}
		repeat := call[api.Ingested](c, http.MethodPost, api.IngestPath, event("stored"), 200)
		if !repeat.Repeated || repeat.Lead.ID != c.Leads["ana"] {
			t.Errorf("a stored external id gave %+v", repeat)
		}
		call[any](c, http.MethodPost, api.IngestPath, event("erased"), 410)
		call[any](c, http.MethodPost, api.IngestPath, event("erased import"), 410)
		call[any](c, http.MethodPost, api.IngestPath, event("retracted"), 201)
	})
}

func TestKeysKeepTheirScopesAndGracePeriods(t *testing.T) {
	forEachAgency(t, "keys", func(_ *testing.T, c caller) {
		list := func(key string, status int) {
			c.send(frozen.Request{Method: http.MethodGet, Path: "/v1/leads", Secret: c.Secrets[key], Status: status})
		}
		ingest := func(key, source string, status int) {
			body := fmt.Sprintf(`{"source":%q,"type":"call","person":{"phone":"8888 0000"}}`, source)
			c.send(
				frozen.Request{Method: http.MethodPost, Path: api.IngestPath, Body: body, Secret: c.Secrets[key], Status: status},
			)
		}
		list("read", 200)
		ingest("read", "web", 403)
		list("ingest", 403)
		ingest("ingest", "web", 202)
		ingest("ingest", "another source", 403)
		list("revoked", 401)
		list("suspended", 403)
		list("ended", 401)
		list("former", 200)
		c.At = c.At.Add(24 * time.Hour)
		list("former", 401)
		list("rolled", 200)
	})
}
