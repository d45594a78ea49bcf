package idempotency

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
)

// readRequest reads the key and the body, and gives the attempt its claim if there is a key.
func (x *exchange) readRequest() error {
	hasKey := len(x.r.Header.Values(KeyHeader)) > 0
	if !hasKey && x.cfg.RequireKey {
		return &Error{Status: http.StatusBadRequest, Code: CodeMissingKey, Detail: "Send an " + KeyHeader + " header."}
	}
	key, err := ParseKey(keyHeaderOf(x.r))
	if hasKey && err != nil {
		return &Error{Status: http.StatusBadRequest, Code: CodeInvalidKey, Detail: err.Error() + "."}
	}
	if err := x.readBody(); err != nil || !hasKey {
		return err
	}
	fingerprint, err := x.fingerprint()
	if err != nil {
		return err
	}
	var scope string
	if x.cfg.Scope != nil {
		scope = x.cfg.Scope(x.r)
	}
	if scope == "" {
		return ErrEmptyScope
	}
	x.claim = newClaim(scope, key, fingerprint)
	if x.cfg.Fingerprint == nil && len(x.body) > 0 {
		// The request line is taken now, because the handler can change the URL.
		head, body := requestLine(x.r, true), x.body
		x.claim.formerFingerprint = sync.OnceValue(func() string { return formerFingerprintOf(head, body) })
	}
	return nil
}

func (x *exchange) readBody() (err error) {
	if x.r.Body == nil || !x.buffersBody() {
		return nil
	}
	x.body, err = io.ReadAll(http.MaxBytesReader(x.w, x.r.Body, x.cfg.MaxBodyBytes))
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		detail := fmt.Sprintf("The body must not exceed %d bytes.", tooLarge.Limit)
		return &Error{Status: http.StatusRequestEntityTooLarge, Code: CodeBodyTooLarge, Detail: detail}
	}
	// A body that earlier middleware has closed counts as read, which fingerprint deals with.
	if err != nil && !errors.Is(err, http.ErrBodyReadAfterClose) {
		detail := "The body did not arrive whole. Send the request again."
		return &Error{Status: http.StatusBadRequest, Code: CodeUnreadableBody, Detail: detail}
	}
	return nil
}

// fingerprint never leaves out a part of the body that earlier middleware has read, because different requests
// would then get each other's responses.
func (x *exchange) fingerprint() (string, error) {
	if x.cfg.Fingerprint != nil {
		return fingerprintOf(requestLine(x.r, false), x.cfg.Fingerprint(x.r, x.body)), nil
	}
	head := requestLine(x.r, true)
	if x.hasWholeBody() {
		if parts, ok := encodeParts(x.r.Header.Get("Content-Type"), x.body); ok {
			return digest(slices.Concat(head, []byte{'M'}, parts)), nil
		}
		return fingerprintOf(head, x.body), nil
	}
	if form := x.r.MultipartForm; form != nil && len(form.Value)+len(form.File) > 0 {
		encoded, err := encodeParsedForm(form)
		return fingerprintOf(head, encoded), err
	}
	if len(x.r.PostForm) > 0 {
		return fingerprintOf(head, []byte(x.r.PostForm.Encode())), nil
	}
	// An empty chunked body looks the same as one that middleware has drained.
	if x.r.ContentLength < 0 {
		detail := "The body is empty, and its length is unknown. Send a Content-Length header."
		return "", &Error{Status: http.StatusLengthRequired, Code: CodeUnreadableBody, Detail: detail}
	}
	return "", ErrBodyAlreadyRead
}

// hasWholeBody tells whether the guard got all that the caller sent. Middleware may put a shorter body in place of the
// original. That counts as whole if the request was compressed, or if the body is a JSON object or array.
func (x *exchange) hasWholeBody() bool {
	if len(x.body) == 0 {
		return x.r.ContentLength == 0 && len(x.r.PostForm) == 0
	}
	if int64(len(x.body)) >= x.r.ContentLength || x.r.Header.Get("Content-Encoding") != "" {
		return true
	}
	return json.Valid(x.body) && bytes.ContainsAny(bytes.TrimSpace(x.body)[:1], "{[")
}

// requestLine encodes what identifies a request besides its body: the target that the caller sent, and the one that
// the handler sees if middleware such as http.StripPrefix has changed it.
func requestLine(r *http.Request, withQuery bool) []byte {
	seen := encodeTarget(r.URL, withQuery)
	line := append(appendText(nil, r.Method), seen...)
	// A request that did not come through a server has no RequestURI.
	if u, err := url.ParseRequestURI(r.RequestURI); err == nil {
		if sent := encodeTarget(u, withQuery); !bytes.Equal(sent, seen) {
			line = append(append(line, 'S'), sent...)
		}
	}
	return line
}

func encodeTarget(u *url.URL, withQuery bool) []byte {
	// The path is unescaped one segment at a time, so that %3A equals a colon but %2F does not equal a slash.
	segments := strings.Split(u.EscapedPath(), "/")
	for i, segment := range segments {
		if plain, err := url.PathUnescape(segment); err == nil {
			segments[i] = url.PathEscape(plain)
		}
	}
	query := ""
	if withQuery {
		query = u.RawQuery
	}
	return appendText(appendText(nil, strings.Join(segments, "/")), query)
}
