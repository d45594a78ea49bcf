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
)

// readRequest reads the key and the body, and gives the attempt its claim.
func (x *exchange) readRequest() (err error) {
	var key string
	if lines := x.r.Header.Values(KeyHeader); len(lines) > 0 {
		if key, err = parseKey(lines); err != nil {
			return &Error{Status: http.StatusBadRequest, Code: CodeInvalidKey, Detail: err.Error() + "."}
		}
	} else if x.cfg.RequireKey {
		return &Error{Status: http.StatusBadRequest, Code: CodeMissingKey, Detail: "Send an " + KeyHeader + " header."}
	}
	if err := x.readBody(); err != nil || key == "" {
		return err
	}
	fingerprint, err := x.fingerprint()
	if err != nil {
		return err
	}
	if x.cfg.Scope == nil {
		return ErrEmptyScope
	}
	if err := x.setKey(x.cfg.Scope(x.r), key, fingerprint); err != nil {
		return err
	}
	if x.cfg.Fingerprint != nil {
		return nil
	}
	if bytes.HasPrefix(x.body, []byte(byteOrderMark)) {
		x.claim.bytewise = bytewiseFingerprint(requestLine(x.r, true), x.body)
	}
	if parts, ok := encodeParts(x.r.Header.Get("Content-Type"), x.body); ok {
		x.claim.parts = digest(slices.Concat(requestLine(x.r, true), []byte{'M'}, parts))
	}
	return nil
}

func (x *exchange) readBody() (err error) {
	if x.r.Body != nil {
		x.body, err = io.ReadAll(http.MaxBytesReader(x.w, x.r.Body, x.cfg.MaxBodyBytes))
	}
	tooLarge, isTooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case isTooLarge:
		detail := fmt.Sprintf("The body must not exceed %d bytes.", tooLarge.Limit)
		return &Error{Status: http.StatusRequestEntityTooLarge, Code: CodeBodyTooLarge, Detail: detail}
	case errors.Is(err, http.ErrBodyReadAfterClose):
		x.bodyWasClosed = true
	case err != nil:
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
	if !x.bodyWasRead() {
		return fingerprintOf(head, x.body), nil
	}
	if form := x.r.MultipartForm; form != nil && len(form.Value)+len(form.File) > 0 {
		encoded, err := encodeParsedForm(form)
		return fingerprintOf(head, encoded), err
	}
	if len(x.r.PostForm) > 0 {
		return fingerprintOf(head, []byte(x.r.PostForm.Encode())), nil
	}
	return "", ErrBodyAlreadyRead
}

// bodyWasRead tells whether the guard got less of the body than was sent. Middleware may put a shorter body in its
// place, which is taken to be whole if it is decompressed or a JSON object or array.
func (x *exchange) bodyWasRead() bool {
	if len(x.body) == 0 {
		// A chunked body states no length, and can really be empty.
		return x.r.ContentLength > 0 || (x.r.ContentLength < 0 && (x.bodyWasClosed || x.r.MultipartForm != nil)) ||
			len(x.r.PostForm) > 0
	}
	if int64(len(x.body)) >= x.r.ContentLength || x.r.Header.Get("Content-Encoding") != "" {
		return false
	}
	return !json.Valid(x.body) || !bytes.ContainsAny(bytes.TrimSpace(x.body)[:1], "{[")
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
