// Package web has the HTTP code that pkg/limits and pkg/idempotency share.
package web

import (
	"cmp"
	"encoding/json"
	"net/http"
)

// A Problem is an error response in the format of RFC 9457.
type Problem struct {
	// Type is "about:blank" by default.
	Type string `json:"type"`
	// Title is set by Write, from the status.
	Title    string   `json:"title"`
	Status   int      `json:"status"`
	Code     string   `json:"code,omitempty"`
	Detail   string   `json:"detail"`
	Violated []string `json:"violated-policies,omitempty"`
}

// Write sends the problem as the response.
func (p Problem) Write(w http.ResponseWriter) {
	p.Type = cmp.Or(p.Type, "about:blank")
	p.Title = http.StatusText(p.Status)
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(p.Status)
	_ = json.NewEncoder(w).Encode(p) // fails only if the caller has gone
}

// RemoveUploads deletes the temporary files of a multipart form that a handler parsed on a copy of a request. The server
// does this only for the original, and ignores a failure too.
func RemoveUploads(original, copied *http.Request) {
	if original.MultipartForm == nil && copied.MultipartForm != nil {
		_ = copied.MultipartForm.RemoveAll()
	}
}
