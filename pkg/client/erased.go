package client

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"iter"
)

// An ErasedID identifies an imported event whose person has been erased. The API keeps only hashes of the event's
// external id.
type ErasedID struct {
	// Hash is the [ExternalIDHash] of the event's source and external id. IDHash is the same with an empty source.
	Hash   string `json:"hash"`
	IDHash string `json:"id_hash"`
}

// ExternalIDHash returns the hash under which the API remembers an external id, for comparing with an [ErasedID].
func ExternalIDHash(source, externalID string) string {
	sum := sha256.Sum256([]byte(source + "\n" + externalID))
	return hex.EncodeToString(sum[:])
}

// ErasedIDs lists the hashed external ids of imported events whose person has been erased, so that an import can skip
// them. An error ends the sequence.
func (c *Client) ErasedIDs(ctx context.Context) iter.Seq2[ErasedID, error] {
	return all(func(options PageOptions) (Page[ErasedID], error) {
		return get[Page[ErasedID]](ctx, c, "/v1/erased-ids?"+options.query().Encode())
	})
}
