package limits_test

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"letsrealty.io/api/internal/testkit/testdb"
	"letsrealty.io/api/pkg/dynamotest"
	"letsrealty.io/api/pkg/limits"
)

func serve(ctx context.Context, m limits.Middleware) *httptest.ResponseRecorder {
	m.Key = func(*http.Request) string { return "customer" }
	w := httptest.NewRecorder()
	m.Wrap(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })).
		ServeHTTP(w, httptest.NewRequestWithContext(ctx, http.MethodGet, "/", nil))
	return w
}

func TestRefusalIsAProblemUnlessTheCallerWritesItsOwn(t *testing.T) {
	t.Parallel()
	m := limits.Middleware{Limiter: newLimiter(t, testdb.New(t), new(dynamotest.Clock).Now)}
	for range 3 {
		serve(t.Context(), m)
	}
	w := serve(t.Context(), m)
	if body := w.Body.String(); w.Code != 429 || w.Header().Get("Content-Type") != "application/problem+json" ||
		!strings.Contains(body, limits.QuotaExceededType) || !strings.Contains(body, `"violated-policies":["burst"]`) {
		t.Errorf("%d %s", w.Code, body)
	}
	m.Refused = func(w http.ResponseWriter, _ *http.Request, _ limits.Decision) { w.WriteHeader(http.StatusTeapot) }
	if w := serve(t.Context(), m); w.Code != http.StatusTeapot || w.Header().Get("Retry-After") != "1" {
		t.Errorf("%d %v", w.Code, w.Header())
	}
}

func TestAnUploadLeavesNoTemporaryFile(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	countFiles := func() int {
		files, _ := os.ReadDir(folder)
		return len(files)
	}
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	file, _ := form.CreateFormFile("photo", "photo.jpg")
	_, _ = file.Write([]byte("more than fits in memory"))
	_ = form.Close()
	r := httptest.NewRequest(http.MethodPost, "/", &body)
	r.Header.Set("Content-Type", form.FormDataContentType())

	m := limits.Middleware{Limiter: newLimiter(t, testdb.Embedded(t), nil), Key: limits.ByAddress()}
	m.Wrap(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if err := r.ParseMultipartForm(1); err != nil || countFiles() != 1 {
			t.Errorf("the upload made %d files (%v)", countFiles(), err)
		}
	})).ServeHTTP(httptest.NewRecorder(), r)
	if countFiles() > 0 {
		t.Error("the upload's temporary file is still on disk")
	}
}

func TestStackedLimitersListAllPoliciesAndReportTheTightest(t *testing.T) {
	t.Parallel()
	db := testdb.New(t)
	now := new(dynamotest.Clock).Now
	wrap := func(p limits.Policy, next http.Handler) http.Handler {
		return limits.Middleware{
			Limiter: configured(t, db, limits.Config{Policies: []limits.Policy{p}, Now: now}),
			Key:     func(*http.Request) string { return "k" },
			Cost:    func(r *http.Request) int { return len(r.URL.Path) },
		}.Wrap(next)
	}
	handler := wrap(limits.Policy{Name: "address", Quota: 6, Window: time.Hour},
		wrap(limits.Policy{Name: "customer", Quota: 3, Window: time.Minute}, http.NotFoundHandler()))
	for _, step := range []struct{ path, want string }{
		{path: "/a", want: `404 "address";r=4;t=3600 `},
		{path: "/", want: `404 "customer";r=0;t=60 `},
		{path: "/", want: `429 "customer";r=0;t=60 60`},
		{path: "/a", want: `429 "address";r=0;t=3600 3600`},
	} {
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, httptest.NewRequest(http.MethodGet, step.path, nil))
		got := fmt.Sprint(w.Code, " ", w.Header().Get("RateLimit"), " ", w.Header().Get("Retry-After"))
		if policies := w.Header().Get("RateLimit-Policy"); got != step.want ||
			policies != `"address";q=6;w=3600, "customer";q=3;w=60` {
			t.Errorf("got %s with %s, want %s", got, policies, step.want)
		}
	}
	w := httptest.NewRecorder()
	handler.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/too-costly", nil))
	if w.Code != 400 ||
		w.Header().Get("Retry-After") != "" {
		t.Errorf("a cost that can never fit got %d %v", w.Code, w.Header())
	}
}

func TestByAddress(t *testing.T) {
	t.Parallel()
	key := limits.ByAddress(netip.MustParsePrefix("10.0.0.0/8"))
	for _, c := range []struct{ remote, forwarded, want string }{
		{"192.0.2.1:5000", "", "192.0.2.1"},
		{"192.0.2.1", "198.51.100.1", "192.0.2.1"},
		{"[::ffff:192.0.2.1]:5000", "", "192.0.2.1"},
		{"10.0.0.1:5000", "203.0.113.9, 198.51.100.1:443, 10.0.0.2", "198.51.100.1"},
		{"10.0.0.1:5000", "198.51.100.1, unknown", "10.0.0.1"},
		{"10.0.0.1:5000", "[2001:db8:0:1:a:b:c:d]", "2001:db8:0:1::/64"},
		{"[fe80::1%eth0]:5000", "", "fe80::/64"},
		{"", "203.0.113.9, 198.51.100.1", "198.51.100.1"}, // Lambda behind a load balancer
		{"", "198.51.100.1, 10.0.0.2", "198.51.100.1"},
		{"@", "198.51.100.1", "198.51.100.1"}, // a proxy on a Unix socket
		{"", "", ""},
	} {
		r := &http.Request{RemoteAddr: c.remote, Header: http.Header{"X-Forwarded-For": {c.forwarded}}}
		if got := key(r); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
	forwarded := &http.Request{Header: http.Header{"X-Forwarded-For": {"198.51.100.1"}}}
	if got := limits.ByAddress()(forwarded); got != "" {
		t.Errorf("with no trusted proxy, the header gave the key %q", got)
	}
}

func TestWhenAnInnerLimiterCannotDecideNoCountsAreReported(t *testing.T) {
	t.Parallel()
	db := testdb.New(t)
	throttle := func(dynamotest.Call, dynamotest.Send) (dynamotest.Reply, error) {
		return dynamotest.Failure("ThrottlingException"), nil
	}
	outer := limits.Middleware{Limiter: configured(t, db, limits.Config{Policies: fiveAnHour}), Key: limits.ByAddress()}
	inner := limits.Middleware{Limiter: newLimiter(t, db, nil, throttle), Key: limits.ByAddress(), Observe: ignore}
	w := get(outer.Wrap(inner.Wrap(http.NotFoundHandler())))
	headers := strings.Join(slices.Sorted(maps.Keys(w.Header())), " ")
	if w.Code != 503 || headers != "Content-Type Ratelimit-Policy Retry-After" {
		t.Errorf("got %d with %s", w.Code, headers)
	}
}
