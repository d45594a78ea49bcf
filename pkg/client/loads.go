package client

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"iter"
	"net/http"
	"net/url"
)

// Retract undoes an event or a note. What only it gave leaves the lead, and a lead with no activity left is deleted.
func (c *Client) Retract(ctx context.Context, leadID, activityID string, options ...RequestOption) error {
	path := leadPath(leadID) + "/activities/" + url.PathEscape(activityID)
	_, _, err := call[noContent](ctx, c, http.MethodDelete, path, nil, options)
	return err
}

// An ErasedID is what is left of an event with an ImportID and an ExternalID, once its person has been erased.
type ErasedID struct {
	// Hash is its [ExternalIDHash], and IDHash the same with an empty source.
	Hash   string `json:"hash"`
	IDHash string `json:"id_hash"`
}

// ExternalIDHash is how the API remembers an external id.
func ExternalIDHash(source, externalID string) string {
	sum := sha256.Sum256([]byte(source + "\n" + externalID))
	return hex.EncodeToString(sum[:])
}

// ErasedIDs yields the agency's. An error ends the sequence.
func (c *Client) ErasedIDs(ctx context.Context) iter.Seq2[ErasedID, error] {
	return all(func(options PageOptions) (Page[ErasedID], error) {
		return get[Page[ErasedID]](ctx, c, "/v1/erased-ids?"+options.query().Encode())
	})
}
