package api_test

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/pkg/dynamotest"
)

var declaredErrors = api.DeclaredErrors()

// routePatterns finds the route of a request.
var routePatterns = sync.OnceValue(func() *http.ServeMux {
	mux := http.NewServeMux()
	for pattern := range declaredErrors {
		mux.Handle(pattern, http.NotFoundHandler())
	}
	return mux
})

// errorName returns the status and the code of an error response, such as "404 lead_not_found".
func (r response) errorName() string {
	var p api.Problem
	_ = json.Unmarshal([]byte(r.body), &p) // any other body has no code
	return fmt.Sprint(r.status, " ", p.Code)
}

// wantDeclared fails if the response is an error that the request's route does not declare.
// caller.do calls it, so it checks the responses of all the tests in this package.
func (r response) wantDeclared(request *http.Request) {
	r.t.Helper()
	_, pattern := routePatterns().Handler(request)
	declared, isRoute := declaredErrors[pattern]
	name := r.errorName()
	isUnmatched := !isRoute || name == "404 route_not_found"
	if r.status >= 400 && request.Method != http.MethodHead && !isUnmatched && !slices.Contains(declared, name) {
		r.t.Errorf("%s answered %s, which it does not declare", pattern, name)
	}
}

func TestEveryDeclaredErrorCanBeProvoked(t *testing.T) {
	t.Parallel()
	for pattern, declared := range declaredErrors {
		t.Run(pattern, func(t *testing.T) {
			f := setUp(t)
			shared := f.newScene(pattern)
			for _, name := range declared {
				var got response
				switch {
				case harmlessErrors[name] != nil:
					f.clock.Advance(time.Minute)
					got = harmlessErrors[name](shared)
				case errorsThatNeedChanges[name] != nil:
					got = errorsThatNeedChanges[name](f.newScene(pattern))
				default:
					t.Fatalf("add a way to provoke %s to this test", name)
				}
				if got.errorName() != name {
					t.Errorf("got %s, want %s: %.300s", got.errorName(), name, got.body)
				}
			}
		})
	}
}

// A scene is a new agency with something for every route to act on, and a request to one route that would succeed.
type scene struct {
	fixture
	method, path, body string
	// luis has two activities. ana shares his phone, so the two are a possible duplicate.
	luis, ana api.Ingested
}

func (f fixture) newScene(pattern string) scene {
	f.t.Helper()
	f.key = f.NewAgency()
	s := scene{fixture: f}
	s.method, s.path, _ = strings.Cut(pattern, " ")
	if strings.Contains(s.path, "/leads") || strings.Contains(s.path, "/duplicates") {
		f.lead(201, `{"name":"Luis Mora","phone":"2222 0000"}`)
		s.luis = f.ingested(200, `{"name":"Luis Mora","phone":"2222 0000","email":"luis@example.com"}`)
		s.ana = f.ingested(201, `{"name":"Ana Soto","phones":["2222 0000","8888 0002"]}`)
	}
	id := s.luis.Lead.ID
	switch {
	case strings.HasPrefix(s.path, "/v1/duplicates/"):
		id = parse[api.List[api.Duplicate]](f.get("/v1/duplicates")).Data[0].ID
	case strings.HasPrefix(s.path, "/v1/webhooks"):
		id = parse[api.Webhook](f.post("/v1/webhooks", "", `{"url":"https://crm.example.com/a"}`).want(201)).ID
	}
	s.path = strings.NewReplacer("{id}", id, "{activity_id}", s.luis.Activity.ID).Replace(s.path)
	s.body = map[string]string{
		"POST /v1/leads:ingest":     with(`"external_id":"e1"`),
		"PATCH /v1/leads/{id}":      `{"name":"Luis M. Mora"}`,
		"POST /v1/leads/{id}/merge": fmt.Sprintf(`{"lead_id":%q}`, s.ana.Lead.ID),
		"POST /v1/leads/{id}/split": fmt.Sprintf(`{"activity_ids":[%q]}`, s.luis.Activity.ID),
		"POST /v1/leads/{id}/notes": `{"text":"Called."}`,
		"POST /v1/webhooks":         `{"url":"https://crm.example.com/b"}`,
		"PATCH /v1/webhooks/{id}":   `{"enabled":false}`,
	}[pattern]
	return s
}

// request sends the scene's request, with headers as name, value pairs.
func (s scene) request(headers ...string) response {
	s.t.Helper()
	return s.do(s.method, s.path, s.body, headers...)
}

func (s scene) requestAs(key accounts.NewKey) response {
	s.key = key
	return s.request()
}

func (s scene) requestVia(interceptor dynamotest.Interceptor, headers ...string) response {
	s.caller = s.via(interceptor)
	return s.request(headers...)
}

// requestWithoutSocket calls the handler directly, for a request or a failure that net/http's client cannot make.
func (s scene) requestWithoutSocket(
	body io.Reader,
	wrap func(*httptest.ResponseRecorder) http.ResponseWriter,
) response {
	r := httptest.NewRequest(s.method, s.path, body)
	r.Header.Set("Authorization", "Bearer "+s.key.Secret)
	r.Header.Set("Idempotency-Key", "without-socket")
	w := httptest.NewRecorder()
	s.Handler().ServeHTTP(wrap(w), r)
	return response{t: s.t, status: w.Code, body: w.Body.String()}
}

func plainWriter(w *httptest.ResponseRecorder) http.ResponseWriter { return w }

// A panickingWriter panics once, when the request is inside the handler's recovery.
type panickingWriter struct {
	*httptest.ResponseRecorder
	hasPanicked bool
}

func (w *panickingWriter) Header() http.Header {
	if header := w.ResponseRecorder.Header(); w.hasPanicked || header.Get("X-Request-Id") == "" {
		return header
	}
	w.hasPanicked = true
	panic("a bug")
}

func asStranger(s scene) response { return s.requestAs(s.NewAgency()) }

// harmlessErrors provokes the errors that leave a scene as it was.
var harmlessErrors = map[string]func(scene) response{
	"400 validation_failed": func(s scene) response {
		s.path += "?unknown=1"
		return s.request()
	},
	"400 invalid_idempotency_key": func(s scene) response {
		return s.request("Idempotency-Key", strings.Repeat("k", 256))
	},
	"400 unreadable_body": func(s scene) response {
		return s.requestWithoutSocket(iotest.ErrReader(io.ErrUnexpectedEOF), plainWriter)
	},
	"400 contact_taken": func(s scene) response {
		s.body = strings.TrimSuffix(s.body, "}") + `,"phones":["8888 0002"]}`
		return s.request()
	},
	"401 unauthorized": func(s scene) response { return s.request("Authorization", "Bearer unknown") },
	"403 agency_suspended": func(s scene) response {
		key := s.NewAgency()
		if _, err := s.Accounts.SetSuspended(s.t.Context(), key.AgencyID, true); err != nil {
			s.t.Fatal(err)
		}
		return s.requestAs(key)
	},
	"403 forbidden": func(s scene) response {
		options := accounts.KeyOptions{Name: "narrow", Scope: accounts.Ingest}
		if s.path == api.IngestPath {
			options.Scope = accounts.Read
		}
		return s.requestAs(s.NewKeyWith(s.key.AgencyID, options))
	},
	"404 lead_not_found":      asStranger,
	"404 duplicate_not_found": asStranger,
	"404 webhook_not_found":   asStranger,
	"404 activity_not_found": func(s scene) response {
		s.path = strings.Replace(s.path, s.luis.Activity.ID, s.ana.Activity.ID, 1)
		return s.request()
	},
	"411 unreadable_body": func(s scene) response {
		return s.requestWithoutSocket(io.MultiReader(), plainWriter) // empty, and of unknown length
	},
	"412 precondition_failed": func(s scene) response { return s.request("If-Match", `"stale"`) },
	"413 body_too_large": func(s scene) response {
		s.body = strings.Repeat(" ", api.MaxBodyBytes+1)
		return s.request()
	},
	"415 unsupported_media_type": func(s scene) response { return s.request("Content-Type", "text/plain") },
	"429 rate_limited": func(s scene) (r response) {
		s.path += "?unknown=1" // a 400 spends quota too
		for range 61 {
			r = s.request()
			if r.status != 400 {
				break
			}
		}
		return r
	},
	"500 internal_error": func(s scene) response {
		if strings.HasPrefix(s.path, "/v1/") {
			return s.requestVia(answerWith("GetItem", dynamotest.Failure("ValidationException")))
		}
		// An open route makes no call, so only a panic can fail it.
		return s.requestWithoutSocket(nil, func(w *httptest.ResponseRecorder) http.ResponseWriter {
			return &panickingWriter{ResponseRecorder: w}
		})
	},
	"503 unavailable": func(s scene) response {
		return s.requestVia(answerWith("GetItem", dynamotest.Failure("InternalServerError")))
	},
}

// errorsThatNeedChanges provokes the other errors, each in a scene of its own.
var errorsThatNeedChanges = map[string]func(scene) response{
	"400 lead_merged": func(s scene) response {
		s.merge(s.ana.Lead, s.luis.Lead).want(200)
		return s.request()
	},
	"400 too_many_contacts": func(s scene) response {
		s.patch(s.luis.Lead, `{"phones":["7000 0001","7000 0002","7000 0003","7000 0004","7000 0005"]}`).want(200)
		return s.request()
	},
	"400 too_many_merges": func(s scene) response {
		s.mergeIntoLuis(50)
		return s.request()
	},
	"400 too_large_to_split": func(s scene) response {
		activityIDs, _ := json.Marshal(s.mergeIntoLuis(25))
		s.body = fmt.Sprintf(`{"activity_ids":%s,"phones":["7000 0001"]}`, activityIDs)
		return s.request()
	},
	"409 idempotency_key_in_flight": func(s scene) (retry response) {
		s.requestVia(dynamotest.Before("TransactWriteItems", func() {
			retry = s.request("Idempotency-Key", "k")
		}), "Idempotency-Key", "k")
		return retry
	},
	"410 cursor_expired": func(s scene) response {
		s.path += "?cursor=" + parse[api.Changes](s.request()).NextCursor
		s.lead(201, personNumber(1))
		s.request().want(200)
		s.clock.Advance(31 * 24 * time.Hour)
		return s.request()
	},
	"410 erased": func(s scene) response {
		s.request()
		s.eraseEveryone()
		return s.request()
	},
	"410 response_not_kept": func(s scene) response {
		s.request("Idempotency-Key", "k")
		s.eraseEveryone()
		return s.request("Idempotency-Key", "k")
	},
	"422 idempotency_key_reused": func(s scene) response {
		s.ingest("k", event(personNumber(9))).want(201)
		return s.request("Idempotency-Key", "k")
	},
}

func (s scene) eraseEveryone() {
	for _, lead := range parse[api.List[api.Lead]](s.get("/v1/leads")).Data {
		s.erase(lead).want(204)
	}
}

// mergeIntoLuis merges new leads into Luis, and returns the ids of their activities.
func (s scene) mergeIntoLuis(count int) (activityIDs []string) {
	for n := range count {
		s.nextSecond()
		body := fmt.Sprintf(`{"source":"web","type":"call","external_id":"%d","person":%s}`, n, personNumber(100+n))
		other := parse[api.Ingested](s.ingest(fmt.Sprint(n), body).want(201))
		s.merge(s.luis.Lead, other.Lead).want(200)
		if n%4 == 3 { // a lead can have five phones
			s.patch(s.luis.Lead, `{"phones":["2222 0000"]}`).want(200)
		}
		activityIDs = append(activityIDs, other.Activity.ID)
	}
	return activityIDs
}

// fieldNames lists the fields of a JSON value, at every depth. A list stands for its first entry.
func fieldNames(prefix string, value any) (names []string) {
	switch value := value.(type) {
	case []any:
		if len(value) > 0 {
			return fieldNames(prefix, value[0])
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			names = append(names, prefix+name)
			names = append(names, fieldNames(prefix+name+".", value[name])...)
		}
	}
	return names
}

func TestTheDocumentsExamplesMatchTheRealRoutes(t *testing.T) {
	f := setUp(t)
	type content struct {
		Content map[string]struct{ Example any }
	}
	type operation struct {
		RequestBody content
		Responses   map[string]content
	}
	paths := parse[struct {
		Paths map[string]map[string]operation
	}](f.get("/openapi.json")).Paths
	for pattern := range declaredErrors {
		method, path, _ := strings.Cut(pattern, " ")
		op := paths[path][strings.ToLower(method)]
		s := f.newScene(pattern)
		if s.body != "" {
			example, _ := json.Marshal(op.RequestBody.Content["application/json"].Example)
			s.body = exampleLeadID.ReplaceAllString(string(example), s.ana.Lead.ID)
			s.body = exampleActivityID.ReplaceAllString(s.body, s.luis.Activity.ID)
		}
		got := s.request()
		example := op.Responses[fmt.Sprint(got.status)].Content["application/json"].Example
		if got.status >= 300 || (example == nil) != (got.body == "") {
			t.Errorf("%s answered %d %.300s, and its example is %v", pattern, got.status, got.body, example)
		}
		if example == nil || path == "/openapi.json" {
			continue
		}
		for _, name := range fieldNames("", parse[any](got)) {
			if !slices.Contains(fieldNames("", example), name) {
				t.Errorf("%s returns %s, which its example lacks", pattern, name)
			}
		}
	}
}

var (
	exampleLeadID     = regexp.MustCompile(`lead_\w{26}`)
	exampleActivityID = regexp.MustCompile(`act_\w{26}`)
)
