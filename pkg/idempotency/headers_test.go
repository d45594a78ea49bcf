package idempotency_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"letsrealty.io/api/pkg/idempotency"
)

// describe sends a request through a real server, and returns all that the caller sees of the response.
func describe(t *testing.T, server *httptest.Server, path, key string) string {
	t.Helper()
	r, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL+path, nil)
	if key != "" {
		r.Header.Set(idempotency.KeyHeader, key)
	}
	res, err := server.Client().Do(r)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = res.Body.Close() }()
	body, err := io.ReadAll(res.Body)
	if err != nil {
		t.Fatal(err)
	}
	hasDate := res.Header.Get("Date") != ""
	for _, name := range []string{"Date", "Content-Length", idempotency.ReplayedHeader} {
		res.Header.Del(name)
	}
	return fmt.Sprintf("%d %v, dated %t, body %q, trailers %v", res.StatusCode, res.Header, hasDate, body, res.Trailer)
}

var headerHandlers = map[string]http.HandlerFunc{
	"suppressed": func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Content-Type"] = nil
		w.Header()["Date"] = []string{}
		fmt.Fprint(w, "<html>")
	},
	"deleted": func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Del("Content-Type") // the server then detects the type
		w.Header().Del("Vary")
		fmt.Fprint(w, "<html>")
	},
	"added": func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Add("Vary", "Cookie")
		w.Header()["x-lower-case"] = []string{"1"}
		w.WriteHeader(http.StatusNoContent)
	},
	"late": func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "body")
		w.Header().Set("X-Late", "1")
		w.Header().Del("Vary")
	},
	"announced-trailers": func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Trailer", "X-Sum, x-count, X-Never-Set")
		fmt.Fprint(w, "body")
		w.Header().Set("X-Sum", "7")
		w.Header().Set("X-Count", "2")
	},
	"prefixed-trailer": func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "body")
		w.(http.Flusher).Flush()
		w.Header().Set(http.TrailerPrefix+"X-Sum", "7")
	},
	"controller": func(w http.ResponseWriter, _ *http.Request) {
		controller := http.NewResponseController(w)
		later := time.Now().Add(time.Minute)
		fmt.Fprint(w, controller.SetReadDeadline(later), controller.SetWriteDeadline(later), controller.EnableFullDuplex())
		fmt.Fprint(w, controller.Flush())
	},
	"only-a-flush": func(w http.ResponseWriter, _ *http.Request) {
		w.(http.Flusher).Flush()
		w.Header().Set("X-Late", "1")
	},
}

func TestACallerSeesTheSameResponseWithAndWithoutTheGuard(t *testing.T) {
	t.Parallel()
	guard := defaultGuard(t)
	mux := http.NewServeMux()
	for name, handler := range headerHandlers {
		mux.Handle("/plain/"+name, handler)
		mux.Handle("/guarded/"+name, guard.Wrap(handler))
	}
	for _, http2 := range []bool{false, true} {
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Vary", "Origin")
			mux.ServeHTTP(w, r)
		}))
		server.EnableHTTP2 = http2
		server.StartTLS()
		t.Cleanup(server.Close)
		for name := range headerHandlers {
			want := describe(t, server, "/plain/"+name, "")
			key := fmt.Sprint(name, http2)
			for i, key := range []string{"", key, key} {
				if got := describe(t, server, "/guarded/"+name, key); got != want {
					t.Errorf("%s, request %d, HTTP/2 %t:\ngot  %s\nwant %s", name, i, http2, got, want)
				}
			}
		}
	}
}

func TestAFlushSendsNothingBeforeTheCommit(t *testing.T) {
	s := newService(t)
	s.mount = plainWrap
	s.handle = func(w http.ResponseWriter, r *http.Request) {
		s.stage(r, "attribute_exists(pk)")
		fmt.Fprint(w, "booked")
		w.(http.Flusher).Flush()
	}
	for _, key := range []string{"", "k"} {
		s.want(s.post(key), answer{status: 503})
	}
}
