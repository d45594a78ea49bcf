package idempotency

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"sync"
)

// minCompressedBytes is the size below which a record takes one write unit as it is.
const minCompressedBytes = 700

// A gzip.Writer allocates most of a megabyte.
var compressors = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

// compressed returns nil if the body is not worth compressing.
func compressed(body []byte) []byte {
	if len(body) < minCompressedBytes {
		return nil
	}
	var out bytes.Buffer
	w := compressors.Get().(*gzip.Writer)
	defer compressors.Put(w)
	w.Reset(&out)
	_, err := w.Write(body)
	if errors.Join(err, w.Close()) != nil || out.Len() >= len(body) {
		return nil
	}
	return out.Bytes()
}

// expanded decompresses a stored body. It stops at the size of the largest body that can have been stored.
func expanded(stored []byte) ([]byte, error) {
	r, err := gzip.NewReader(bytes.NewReader(stored))
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(io.LimitReader(r, MaxResponseBytes+1))
	if len(body) > MaxResponseBytes {
		return nil, errors.New("it expands past MaxResponseBytes")
	}
	return body, err
}
