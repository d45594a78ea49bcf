package ginguard

import (
	"bufio"
	"net"
	"net/http"

	"github.com/gin-gonic/gin"
)

// A heldWriter is gin's writer on top of the guard's, so that nothing reaches the caller before the commit.
type heldWriter struct {
	gin.ResponseWriter
	to                 http.ResponseWriter
	status, size       int
	hasStatus, written bool
}

func (w *heldWriter) Header() http.Header { return w.to.Header() }
func (w *heldWriter) Status() int         { return w.status }
func (w *heldWriter) Written() bool       { return w.written }
func (w *heldWriter) Flush()              { w.WriteHeaderNow() }

// Unwrap lets an http.ResponseController set the connection's deadlines.
func (w *heldWriter) Unwrap() http.ResponseWriter { return w.to }

func (w *heldWriter) Size() int {
	if !w.written {
		return -1
	}
	return w.size
}

// WriteHeader notes the status until the first write, as gin's own writer does. After that the guard must hear of it,
// because gin's Recovery reports a panic by setting a 500.
func (w *heldWriter) WriteHeader(status int) {
	switch {
	case w.written:
		w.to.WriteHeader(status)
	case status > 0:
		w.status = status
		w.hasStatus = true
	}
}

func (w *heldWriter) WriteHeaderNow() {
	if !w.written {
		w.written = true
		w.to.WriteHeader(w.status)
	}
}

func (w *heldWriter) Write(p []byte) (int, error) {
	w.WriteHeaderNow()
	w.size += len(p)
	return w.to.Write(p)
}

func (w *heldWriter) WriteString(s string) (int, error) { return w.Write([]byte(s)) }

func (*heldWriter) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	return nil, nil, http.ErrNotSupported
}
