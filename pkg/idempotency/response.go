package idempotency

import (
	"maps"
	"net/http"
	"slices"
	"strings"
)

// MaxResponseBytes is the size of the largest response that is stored, counting its body and its replayed headers.
// It leaves room for the rest of the record in DynamoDB's 400 KB item.
const MaxResponseBytes = 256 << 10

// A response is the result of the work. For [Do], the body is the result's JSON.
type response struct {
	status int
	// header has the headers that the handler set or changed, and deleted names those that it removed. Middleware outside
	// the guard sets its own headers again on a replay. A trailer's name begins with http.TrailerPrefix.
	header  http.Header
	deleted []string
	body    []byte
}

// unstoredHeaders are cookies, and the headers that describe a connection, a moment or the handling of one request.
var unstoredHeaders = strings.Fields(`
	set-cookie set-cookie2 authentication-info proxy-authentication-info
	date age connection keep-alive transfer-encoding upgrade content-length idempotent-replayed
	server-timing x-runtime x-response-time
	request-id x-request-id x-amzn-requestid x-amz-request-id correlation-id x-correlation-id
	traceparent tracestate traceresponse trace-id x-trace-id x-span-id x-amzn-trace-id
	x-b3-traceid x-b3-spanid x-b3-parentspanid x-b3-sampled x-b3-flags
	ratelimit ratelimit-policy ratelimit-limit ratelimit-remaining ratelimit-reset
	x-ratelimit-limit x-ratelimit-remaining x-ratelimit-reset x-ratelimit-used
	x-rate-limit-limit x-rate-limit-remaining x-rate-limit-reset`)

func (r response) writeTo(w http.ResponseWriter) {
	for _, name := range r.deleted {
		delete(w.Header(), name)
	}
	maps.Copy(w.Header(), r.header)
	w.WriteHeader(r.status)
	if len(r.body) > 0 {
		_, _ = w.Write(r.body) // fails only if the caller has gone, and then the retry gets a replay
	}
}

// forReplay returns the response without its unstoredHeaders, except for those in keep.
func (r response) forReplay(keep []string) response {
	r.header = maps.Clone(r.header)
	maps.DeleteFunc(r.header, func(name string, values []string) bool {
		name = strings.TrimPrefix(name, http.TrailerPrefix)
		// A name without values sends nothing. It keeps the server from adding that header, and must do so on a replay.
		return len(values) > 0 && containsFold(unstoredHeaders, name) && !containsFold(keep, name)
	})
	return r
}

func containsFold(names []string, name string) bool {
	return slices.ContainsFunc(names, func(listed string) bool { return strings.EqualFold(listed, name) })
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
