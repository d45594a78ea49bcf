package idempotency

import (
	"maps"
	"net/http"
	"strings"
)

// MaxResponseBytes is the size of the largest response that is stored, counting its body and its replayed headers.
// It leaves room for the rest of the record in DynamoDB's 400 KB item.
const MaxResponseBytes = 256 << 10

// A response is the result of the work. For [Do], the body is the result's JSON.
type response struct {
	status int
	// header has the handler's changes to the headers, with nil for a header that it deleted. Middleware around the guard
	// sets its own headers again on a replay.
	header http.Header
	body   []byte
	// fullHeader has all the headers of a response that the handler has just written. It is nil for a stored response.
	fullHeader http.Header
}

// unstoredHeaders are cookies, and the headers that describe a connection, a moment or the handling of one request.
var unstoredHeaders = strings.Fields(`
	set-cookie set-cookie2 authentication-info proxy-authentication-info
	date age connection keep-alive transfer-encoding trailer upgrade content-length idempotent-replayed
	server-timing x-runtime x-response-time
	request-id x-request-id x-amzn-requestid x-amz-request-id correlation-id x-correlation-id
	traceparent tracestate traceresponse trace-id x-trace-id x-span-id x-amzn-trace-id
	x-b3-traceid x-b3-spanid x-b3-parentspanid x-b3-sampled x-b3-flags
	ratelimit ratelimit-policy ratelimit-limit ratelimit-remaining ratelimit-reset
	x-ratelimit-limit x-ratelimit-remaining x-ratelimit-reset x-ratelimit-used
	x-rate-limit-limit x-rate-limit-remaining x-rate-limit-reset`)

func (r response) writeTo(w http.ResponseWriter) {
	header := w.Header()
	for name, values := range r.header {
		header[name] = values
		if values == nil {
			delete(header, name)
		}
	}
	if r.fullHeader != nil {
		clear(header)
		maps.Copy(header, r.fullHeader)
	}
	w.WriteHeader(r.status)
	if len(r.body) > 0 {
		_, _ = w.Write(r.body) // fails only if the caller has gone, and then the retry gets a replay
	}
}

func (r response) size() int {
	size := len(r.body)
	for name, values := range r.header {
		for _, value := range values {
			size += len(name) + len(value)
		}
	}
	return size
}

func (r response) withOnlyLocation() response {
	location := r.header.Get("Location")
	if location == "" || len(location) > MaxResponseBytes {
		return response{status: r.status}
	}
	return response{status: r.status, header: http.Header{"Location": {location}}}
}
