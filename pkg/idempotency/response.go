package idempotency

import (
	"cmp"
	"maps"
	"net/http"
)

// MaxResponseBytes is the most that is kept of a response: its body and kept headers.
// It leaves room for the rest of the record in DynamoDB's 400 KB item.
const MaxResponseBytes = 256 << 10

// response is an http.ResponseWriter that holds its output back until the commit.
type response struct {
	status int
	header http.Header
	body   []byte
}

func (r *response) Header() http.Header { return r.header }

func (r *response) WriteHeader(status int) {
	if status >= http.StatusOK {
		r.status = cmp.Or(r.status, status)
	}
}

func (r *response) Write(p []byte) (int, error) {
	r.WriteHeader(http.StatusOK)
	r.body = append(r.body, p...)
	return len(p), nil
}

func (r *response) send(w http.ResponseWriter) {
	maps.Copy(w.Header(), r.header)
	w.WriteHeader(r.status)
	_, _ = w.Write(r.body) // fails only if the caller has gone, and then the retry replays
}

// kept returns the part of the response to store, and whether its body fits.
func (r *response) kept(headers []string) (kept response, whole bool) {
	kept = response{status: r.status, header: http.Header{}}
	room := MaxResponseBytes
	for _, name := range headers {
		values := r.header.Values(name)
		for _, value := range values {
			room -= len(name) + len(value)
		}
		if len(values) > 0 && room >= 0 {
			kept.header[http.CanonicalHeaderKey(name)] = values
		}
	}
	if len(r.body) > room {
		kept.header.Del("Content-Encoding")
		return kept, false
	}
	kept.body = r.body
	return kept, true
}
