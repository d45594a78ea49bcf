package idempotency

import (
	"net/http"
	"slices"
	"strings"
)

// A recorder is an http.ResponseWriter that holds a response back until the commit.
type recorder struct {
	status int
	header http.Header
	body   []byte
}

func (r *recorder) Header() http.Header { return r.header }

func (r *recorder) WriteHeader(status int) {
	switch {
	case status < http.StatusOK:
	case r.status == 0:
		r.status = status
	// Recovery middleware writes an error after a panic. The success that was half written must not commit.
	case r.status < http.StatusBadRequest && status >= http.StatusBadRequest:
		r.status = status
		r.body = nil
		r.header.Del("Content-Length")
	}
}

func (r *recorder) Write(p []byte) (int, error) {
	r.WriteHeader(http.StatusOK)
	r.body = append(r.body, p...)
	return len(p), nil
}

// response returns what the handler wrote. before has the headers that the handler started with, and alwaysStored is
// Config.KeepHeaders.
func (r *recorder) response(before http.Header, alwaysStored []string) response {
	changes := http.Header{}
	for _, header := range []http.Header{before, r.header} {
		for name := range header {
			if !slices.Equal(r.header[name], before[name]) && !slices.Contains(unstoredHeaders, strings.ToLower(name)) {
				changes[http.CanonicalHeaderKey(name)] = append([]string(nil), r.header[name]...)
			}
		}
	}
	for _, name := range alwaysStored {
		if values := r.header.Values(name); len(values) > 0 {
			changes[http.CanonicalHeaderKey(name)] = values
		}
	}
	return response{status: r.status, header: changes, body: r.body, fullHeader: r.header}
}
