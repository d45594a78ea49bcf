package idempotency

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/url"
	"slices"
	"strings"
)

// encodeParts encodes a multipart body without its boundary, which clients choose anew for each try. ok is false for
// any other body, and for a damaged one.
func encodeParts(contentType string, body []byte) (encoded []byte, ok bool) {
	mediaType, params, err := mime.ParseMediaType(contentType)
	if err != nil || !strings.HasPrefix(mediaType, "multipart/") {
		return nil, false
	}
	type part struct {
		name   string
		digest []byte
	}
	var parts []part
	reader := multipart.NewReader(bytes.NewReader(body), params["boundary"])
	for {
		next, err := reader.NextRawPart()
		if err == io.EOF { // a wrapped EOF means that the body was cut short
			break
		}
		if err != nil {
			return nil, false
		}
		content := sha256.New()
		content.Write(appendText(nil, url.Values(next.Header).Encode()))
		if _, err := io.Copy(content, next); err != nil {
			return nil, false
		}
		parts = append(parts, part{name: next.FormName(), digest: content.Sum(nil)})
	}
	// A form's fields often come from a map. A handler sees only the order of the fields that share a name.
	slices.SortStableFunc(parts, func(a, b part) int { return strings.Compare(a.name, b.name) })
	encoded = appendText(nil, mediaType)
	for _, p := range parts {
		encoded = append(encoded, p.digest...)
	}
	return encoded, len(parts) > 0
}

// encodeParsedForm encodes a multipart form whose body earlier middleware has read.
func encodeParsedForm(form *multipart.Form) ([]byte, error) {
	encoded := appendText(nil, url.Values(form.Value).Encode())
	for _, name := range slices.Sorted(maps.Keys(form.File)) {
		for _, header := range form.File[name] {
			file, err := header.Open()
			if err != nil {
				return nil, ErrBodyAlreadyRead
			}
			content := sha256.New()
			_, err = io.Copy(content, file)
			if errors.Join(err, file.Close()) != nil {
				return nil, ErrBodyAlreadyRead
			}
			encoded = content.Sum(appendText(appendText(encoded, name), header.Filename))
		}
	}
	return encoded, nil
}
