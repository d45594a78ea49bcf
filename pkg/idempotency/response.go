package idempotency

import (
	"cmp"
	"net/http"
)

// MaxResponseBytes is the most that is kept of a response: its body and kept headers.
// It leaves room for the rest of the record in DynamoDB's 400 KB item.
const MaxResponseBytes = 256 << 10

// A response is the result of the work. For [Do] it has only a body.
type response struct {
	status int
	header http.Header
	body   []byte
	// isFresh tells Do that the response came from its last run, and not from the table.
	isFresh bool
}

// A recorder is an http.ResponseWriter that holds a response back until the commit.
type recorder struct {
	response
	// early is told the status at once. It is a writer that holds the status back by itself, or nil.
	early http.ResponseWriter
	// late and onLateStatus receive what is written after the guard has finished, once forward has set them.
	late         http.ResponseWriter
	onLateStatus func()
}

func (r *recorder) forward(w http.ResponseWriter, onStatus func()) {
	r.late, r.onLateStatus = w, onStatus
}

func (r *recorder) Header() http.Header {
	if r.late != nil {
		return r.late.Header()
	}
	return r.header
}

func (r *recorder) WriteHeader(status int) {
	if r.late != nil {
		r.onLateStatus()
		r.late.WriteHeader(status)
	} else if status >= http.StatusOK {
		if r.status = cmp.Or(r.status, status); r.early != nil {
			r.early.WriteHeader(r.status)
		}
	}
}

func (r *recorder) Write(p []byte) (int, error) {
	if r.late != nil {
		return r.late.Write(p)
	}
	r.WriteHeader(http.StatusOK)
	r.body = append(r.body, p...)
	return len(p), nil
}

// kept returns the part of the response to store, and whether its body fits.
func (r response) kept(headers []string) (kept response, whole bool) {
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
