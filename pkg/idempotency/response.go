package idempotency

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
)

// MaxResponseBytes is the most that is kept of a response: its body and replayed headers.
// It leaves room for the rest of the record in DynamoDB's 400 KB item.
const MaxResponseBytes = 256 << 10

// A response is the result of the work. For [Do] it has only a body.
type response struct {
	status int
	// replayed is the part of header to keep.
	header, replayed http.Header
	body             []byte
	// isFresh tells Do that the response came from its last run, and not from the table.
	isFresh bool
	// hasNoBody tells that the result could not be encoded.
	hasNoBody bool
}

// A recorder is an http.ResponseWriter that holds a response back until the commit.
type recorder struct {
	response
	// early is told the status at once. It is a writer that holds the status back by itself, or nil.
	early http.ResponseWriter
}

func (r *recorder) Header() http.Header { return r.header }

func (r *recorder) WriteHeader(status int) {
	if status < http.StatusOK {
		return
	}
	if r.status = cmp.Or(r.status, status); r.early != nil {
		r.early.WriteHeader(r.status)
	}
}

func (r *recorder) Write(p []byte) (int, error) {
	r.WriteHeader(http.StatusOK)
	r.body = append(r.body, p...)
	return len(p), nil
}

// ofOneResponse matches cookies, and the headers that describe a connection, a moment or one request's handling.
var ofOneResponse = regexp.MustCompile(`(?i)^(set-cookie2?|(proxy-)?authentication-info|date|age|connection|` +
	`keep-alive|transfer-encoding|trailer|upgrade|content-length|server-timing|trace(parent|state|response)|` +
	`idempotent-replayed|x-(runtime|response-time|b3-.*))$|rate-?limit|(request|correlation|trace|span)-?id`)

// replayedHeaders picks those that the handler set. Middleware around the guard sets its own again on a replay.
func replayedHeaders(before, after http.Header, wanted []string) http.Header {
	replayed := http.Header{}
	for name, values := range after {
		if len(values) > 0 && !slices.Equal(values, before[name]) && !ofOneResponse.MatchString(name) {
			replayed[http.CanonicalHeaderKey(name)] = values
		}
	}
	for _, name := range wanted {
		if values := after.Values(name); len(values) > 0 {
			replayed[http.CanonicalHeaderKey(name)] = values
		}
	}
	return replayed
}

// kept returns the part of the response to store, and whether that is all of it.
func (r response) kept() (kept response, whole bool) {
	size := len(r.body)
	for name, values := range r.replayed {
		for _, value := range values {
			size += len(name) + len(value)
		}
	}
	if size <= MaxResponseBytes && !r.hasNoBody {
		return response{status: r.status, header: r.replayed, body: r.body}, true
	}
	kept = response{status: r.status}
	if location := r.replayed.Get("Location"); location != "" && len(location) <= MaxResponseBytes {
		kept.header = http.Header{"Location": {location}}
	}
	return kept, false
}
