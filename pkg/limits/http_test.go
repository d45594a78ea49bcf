package limits_test

import (
	"bytes"
	"context"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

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

func TestFailsClosedUnlessAskedToFailOpen(t *testing.T) {
	t.Parallel()
	down := dynamotest.FailWhen(func(dynamotest.Call) bool { return true })
	limiter := newLimiter(t, testdb.New(t), nil, down)
	for failOpen, want := range map[bool]int{false: 503, true: 204} {
		var observed error
		w := serve(t.Context(), limits.Middleware{
			Limiter: limiter, FailOpen: failOpen,
			Observe: func(_ *http.Request, _ limits.Decision, err error) { observed = err },
		})
		if w.Code != want || observed == nil || (w.Header().Get("RateLimit") != "") != failOpen ||
			w.Header().Get("RateLimit-Policy") == "" {
			t.Errorf("FailOpen %t: %d %v, observed %v", failOpen, w.Code, w.Header(), observed)
		}
	}
}

func TestHangingUpIsNoWayToFailOpen(t *testing.T) {
	t.Parallel()
	gone, cancel := context.WithCancel(t.Context())
	cancel()
	if w := serve(gone, limits.Middleware{Limiter: newLimiter(t, testdb.New(t), nil), FailOpen: true}); w.Code != 503 {
		t.Errorf("status %d", w.Code)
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
