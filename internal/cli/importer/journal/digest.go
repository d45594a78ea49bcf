package journal

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
)

// A Digest names a row or its content. Journals hold digests, so the way they are made must not change.
type Digest [16]byte

func digestOf(values ...any) Digest {
	encoded, _ := json.Marshal(values) // text, times and maps of text, which it sorts
	sum := sha256.Sum256(encoded)
	return Digest(sum[:len(Digest{})])
}

// MarshalText writes hexadecimal digits.
func (d Digest) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, d[:]), nil }

// UnmarshalText reads what MarshalText writes.
func (d *Digest) UnmarshalText(text []byte) error {
	if len(text) != 2*len(d) {
		return hex.ErrLength
	}
	_, err := hex.Decode(d[:], text)
	return err
}
