package importer

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
)

// A digest names a row or its content. Journals hold digests, so the way they are made must not change.
type digest [16]byte

func digestOf(values ...any) digest {
	encoded, _ := json.Marshal(values) // text, times and maps of text, which it sorts
	sum := sha256.Sum256(encoded)
	return digest(sum[:len(digest{})])
}

func (d digest) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, d[:]), nil }

func (d *digest) UnmarshalText(text []byte) error {
	if len(text) != 2*len(d) {
		return hex.ErrLength
	}
	_, err := hex.Decode(d[:], text)
	return err
}
