package idempotency

import (
	"net/http"
	"slices"
	"strings"
	"time"
)

// connection is the part of http.ResponseController that sends nothing. A recorder has no Unwrap method, because a
// handler could then hijack the connection and answer before the commit.
type connection interface {
	SetReadDeadline(time.Time) error
	SetWriteDeadline(time.Time) error
	EnableFullDuplex() error
}

// A recorder is an http.ResponseWriter that holds a response back until the commit.
type recorder struct {
	connection
	status int
	// header is the handler's map. As in net/http, the response has the copy in sent, which is made with the status.
	header, sent http.Header
	body         []byte
}

func newRecorder(w http.ResponseWriter) *recorder {
	return &recorder{connection: http.NewResponseController(w), header: w.Header().Clone()}
}

func (r *recorder) Header() http.Header { return r.header }

func (r *recorder) WriteHeader(status int) {
	// Recovery middleware writes an error after a panic. The success that was half written must not commit.
	replacesSuccess := r.status != 0 && r.status < http.StatusBadRequest && status >= http.StatusBadRequest
	if replacesSuccess {
		r.body = nil
		r.header.Del("Content-Length")
	}
	if replacesSuccess || (r.status == 0 && status >= http.StatusOK) {
		r.status = status
		r.sent = r.header.Clone()
	}
}

func (r *recorder) Write(p []byte) (int, error) {
	r.WriteHeader(http.StatusOK)
	r.body = append(r.body, p...)
	return len(p), nil
}

// Flush fixes the status and the headers, as it does in net/http, but sends nothing.
func (r *recorder) Flush() { r.WriteHeader(http.StatusOK) }

// response returns what the handler wrote. before has the headers that the handler started with, and keep names the
// headers to include even if they have not changed.
func (r *recorder) response(before http.Header, keep []string) response {
	r.collectTrailers()
	res := response{status: r.status, header: http.Header{}, body: r.body}
	for name, values := range r.sent {
		if len(values) == 0 {
			res.header[name] = nil
		} else if !slices.Equal(values, before[name]) || containsFold(keep, name) {
			res.header[name] = values
		}
	}
	for name := range before {
		if _, isSent := r.sent[name]; !isSent {
			res.deleted = append(res.deleted, name)
		}
	}
	return res
}

// collectTrailers adds the trailers to sent. A handler makes a trailer by announcing its name in the Trailer header, or
// by giving the name http.TrailerPrefix.
func (r *recorder) collectTrailers() {
	for name, values := range r.header {
		if strings.HasPrefix(name, http.TrailerPrefix) {
			r.sent[name] = values
		}
	}
	for name := range strings.SplitSeq(strings.Join(r.sent["Trailer"], ","), ",") {
		name = http.CanonicalHeaderKey(strings.TrimSpace(name))
		if values := r.header[name]; len(values) > 0 {
			delete(r.sent, name)
			r.sent[http.TrailerPrefix+name] = values
		}
	}
}
