package api_test

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"letsrealty.io/api/internal/testkit/repo"
)

func TestOpenAPIDescribesLimitsAndIdempotency(t *testing.T) {
	f := setUp(t)
	type document struct {
		OpenAPI    string
		Servers    []any
		Components struct {
			Schemas map[string]struct {
				Properties map[string]struct{ Enum []string }
			}
		}
		Paths map[string]map[string]struct {
			Parameters  []struct{ Name string }
			RequestBody any
			Security    []any
			Responses   map[string]struct{ Headers map[string]any }
		}
	}
	doc := parse[document](f.get("/openapi.json").want(200))
	wantSame(t, "3.1.0", doc.OpenAPI)

	wantSame(t, 1, len(doc.Servers))
	schemas := doc.Components.Schemas
	wantSame(t, append(schemas["Event"].Properties["type"].Enum, "note"), schemas["Activity"].Properties["type"].Enum)
	codes := schemas["Problem"].Properties["code"].Enum
	for _, guide := range []string{"docs/guide.md", "docs/guia.md"} {
		text, err := os.ReadFile(repo.Path(guide))
		if err != nil || len(codes) == 0 {
			t.Fatal(err, codes)
		}
		for _, code := range codes {
			if !strings.Contains(string(text), "`"+code+"`") {
				t.Errorf("%s does not explain %s", guide, code)
			}
		}
	}

	statuses := map[string]string{}
	for path, item := range doc.Paths {
		for method, op := range item {
			statuses[method+" "+path] = strings.Join(slices.Sorted(maps.Keys(op.Responses)), " ")
			if op.Security == nil || (len(op.Security) > 0) != strings.HasPrefix(path, "/v1/") {
				t.Errorf("%s %s has the security %v", method, path, op.Security)
			}
			if method == "get" {
				continue
			}
			if (op.RequestBody == nil) != (method == "delete" || strings.HasSuffix(path, "/roll")) ||
				op.Parameters[len(op.Parameters)-1].Name != "Idempotency-Key" {
				t.Errorf("%s lacks its body or Idempotency-Key", path)
			}
			const limits = "X-RateLimit-Limit X-RateLimit-Remaining X-RateLimit-Reset X-Request-Id"
			for status, want := range map[string]string{
				slices.Min(slices.Collect(maps.Keys(op.Responses))): "Idempotent-Replayed RateLimit RateLimit-Policy " + limits,
				"401": "RateLimit-Policy WWW-Authenticate X-Request-Id",
				"409": "RateLimit RateLimit-Policy Retry-After " + limits,
				"429": "RateLimit RateLimit-Policy Retry-After " + limits,
			} {
				got := strings.Join(slices.Sorted(maps.Keys(op.Responses[status].Headers)), " ")
				wantSame(t, want, strings.NewReplacer("Location ", "", "ETag ", "").Replace(got))
			}
		}
	}
	wantSame(t, map[string]string{
		"post /v1/leads:ingest":                          "200 201 202 400 401 403 409 410 411 413 415 422 429 500 503",
		"post /v1/leads/{id}/split":                      "201 400 401 403 404 409 410 411 412 413 415 422 429 500 503",
		"get /v1/duplicates":                             "200 400 401 403 429 500 503",
		"delete /v1/duplicates/{id}":                     "204 400 401 403 404 409 411 413 422 429 500 503",
		"post /v1/leads/{id}/notes":                      "201 400 401 403 404 409 410 411 412 413 415 422 429 500 503",
		"post /v1/leads/{id}/merge":                      "200 400 401 403 404 409 410 411 412 413 415 422 429 500 503",
		"patch /v1/leads/{id}":                           "200 400 401 403 404 409 410 411 412 413 415 422 429 500 503",
		"delete /v1/leads/{id}":                          "204 400 401 403 404 409 411 412 413 422 429 500 503",
		"get /v1/changes":                                "200 400 401 403 410 429 500 503",
		"get /v1/leads":                                  "200 400 401 403 429 500 503",
		"get /v1/leads/{id}":                             "200 400 401 403 404 429 500 503",
		"get /v1/leads/{id}/activities":                  "200 400 401 403 404 429 500 503",
		"get /v1/activities":                             "200 400 401 403 429 500 503",
		"post /v1/webhooks":                              "201 400 401 403 409 411 413 415 422 429 500 503",
		"get /v1/webhooks":                               "200 400 401 403 429 500 503",
		"get /v1/webhooks/{id}":                          "200 400 401 403 404 429 500 503",
		"patch /v1/webhooks/{id}":                        "200 400 401 403 404 409 411 413 415 422 429 500 503",
		"delete /v1/webhooks/{id}":                       "204 400 401 403 404 409 411 413 422 429 500 503",
		"post /v1/webhooks/{id}/roll":                    "200 400 401 403 404 409 411 413 422 429 500 503",
		"get /v1/erased-ids":                             "200 400 401 403 429 500 503",
		"delete /v1/leads/{id}/activities/{activity_id}": "204 400 401 403 404 409 411 412 413 422 429 500 503",
		"get /v1/me":                                     "200 400 401 403 429 500 503",
		"get /healthz":                                   "200 500",
		"get /openapi.json":                              "200 500",
	}, statuses)
}
