package idempotency

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"unicode/utf8"
)

const (
	// KeyHeader is the request header that carries the caller's key.
	KeyHeader = "Idempotency-Key"
	// ReplayedHeader is set to "true" on a response that an earlier request produced.
	ReplayedHeader = "Idempotent-Replayed"
	// MaxKeyLength is the most characters that a key may have.
	MaxKeyLength = 255
)

// ParseKey returns the key in the value of an Idempotency-Key header, or an error if it is empty or too long. The IETF's
// quoted form "abc" and the bare abc are the same key.
func ParseKey(value string) (string, error) {
	key := unquote(strings.Trim(value, " \t"))
	if length := utf8.RuneCountInString(key); length == 0 || length > MaxKeyLength {
		return "", fmt.Errorf("%s must have 1 to %d characters, and has %d", KeyHeader, MaxKeyLength, length)
	}
	return key, nil
}

// unquote reads the IETF's quoted form, and returns anything else as it is. A
// structured-field parser would refuse accents, which are ordinary here.
func unquote(value string) string {
	if len(value) < 2 || value[0] != '"' || value[len(value)-1] != '"' {
		return value
	}
	quoted := value[1 : len(value)-1]
	var key strings.Builder
	for i := 0; i < len(quoted); i++ {
		switch quoted[i] {
		case '"':
			return value
		case '\\':
			i++
			if i == len(quoted) || (quoted[i] != '"' && quoted[i] != '\\') {
				return value
			}
		}
		key.WriteByte(quoted[i])
	}
	return key.String()
}

// KeyHash returns the hash under which a key is stored, which is also the [Report.KeyHash] of its requests. Log it in
// place of the key, which is the caller's text and can be personal data. Pass a header's value through [ParseKey] first.
func KeyHash(scope, key string) string {
	sum := sha256.Sum256(appendText(appendText(nil, scope), key))
	return hex.EncodeToString(sum[:])
}
