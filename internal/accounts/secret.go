package accounts

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"strings"

	"letsrealty.io/api/internal/platform/ids"
)

// A secret is lr_<key's ULID>_<130 random bits>_<CRC-32>. The id lets us find the key with one read, and the
// checksum lets us reject a mistyped secret without a read.
const secretPrefix = "lr_"

func newSecret(keyID string) string {
	return withChecksum(secretPrefix + strings.TrimPrefix(keyID, string(ids.Key)) + "_" + rand.Text())
}

func withChecksum(body string) string {
	return fmt.Sprintf("%s_%08x", body, crc32.ChecksumIEEE([]byte(body)))
}

// keyIDOf returns the id of the key that a well-formed secret claims to be.
func keyIDOf(secret string) (string, bool) {
	body := secret[:max(strings.LastIndexByte(secret, '_'), 0)]
	rest, ok := strings.CutPrefix(body, secretPrefix)
	if !ok || withChecksum(body) != secret {
		return "", false
	}
	id, _, _ := strings.Cut(rest, "_")
	id = string(ids.Key) + id
	return id, ids.Key.Valid(id)
}

// hashSecret uses a fast hash. Slow hashes protect passwords that can be guessed, but a secret is random.
func hashSecret(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

func isSameHash(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }
