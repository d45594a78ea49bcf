package idempotency

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime/multipart"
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
	if err := x.setKey(x.cfg.Scope(x.r), key, fingerprint); err != nil {
		return err
	}
	if bytes.HasPrefix(x.body, []byte(byteOrderMark)) && x.cfg.Fingerprint == nil {
		x.claim.formerFingerprint = bytewiseFingerprint(requestLine(x.r, x.r.URL.RawQuery), x.body)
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
	// Middleware that has read the body and closed it is found out by fingerprint.
	case err != nil && !errors.Is(err, http.ErrBodyReadAfterClose):
		detail := "The body did not arrive whole. Send the request again."
		return &Error{Status: http.StatusBadRequest, Code: CodeUnreadableBody, Detail: detail}
	}
	return nil
}

// fingerprint never leaves out a part of the body that earlier middleware has read, because different requests
// would then get each other's responses.
func (x *exchange) fingerprint() (string, error) {
	if x.cfg.Fingerprint != nil {
		return fingerprintOf(requestLine(x.r, ""), x.cfg.Fingerprint(x.r, x.body)), nil
	}
	head := requestLine(x.r, x.r.URL.RawQuery)
	if !x.bodyWasRead() {
		return fingerprintOf(head, x.body), nil
	}
	if form := x.r.MultipartForm; form != nil && len(form.Value)+len(form.File) > 0 {
		encoded, err := encodeMultipart(form)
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
		return x.r.ContentLength != 0 || len(x.r.PostForm) > 0
	}
	if int64(len(x.body)) >= x.r.ContentLength || x.r.Header.Get("Content-Encoding") != "" {
		return false
	}
	return !json.Valid(x.body) || !bytes.ContainsAny(bytes.TrimSpace(x.body)[:1], "{[")
}

func encodeMultipart(form *multipart.Form) ([]byte, error) {
	encoded := appendText(nil, url.Values(form.Value).Encode())
	for _, name := range slices.Sorted(maps.Keys(form.File)) {
		for _, header := range form.File[name] {
			file, err := header.Open()
			if err != nil {
				return nil, ErrBodyAlreadyRead
			}
			content := sha256.New()
			if _, err := io.Copy(content, file); errors.Join(err, file.Close()) != nil {
				return nil, ErrBodyAlreadyRead
			}
			encoded = content.Sum(appendText(appendText(encoded, name), header.Filename))
		}
	}
	return encoded, nil
}

// requestLine encodes what identifies a request besides its body.
func requestLine(r *http.Request, query string) []byte {
	// The path is unescaped one segment at a time, so that %3A equals a colon but %2F does not equal a slash.
	segments := strings.Split(r.URL.EscapedPath(), "/")
	for i, segment := range segments {
		if plain, err := url.PathUnescape(segment); err == nil {
			segments[i] = url.PathEscape(plain)
		}
	}
	return appendText(appendText(appendText(nil, r.Method), strings.Join(segments, "/")), query)
}
