package item

import (
	"crypto/sha256"
	"encoding/hex"
)

// The beginnings of the sort keys of an [External] and of an [ErasedID].
const (
	ExternalPrefix = "external#"
	ErasedIDPrefix = "erased#"
)

// An External records that an external id has been used, and by which activity. It outlives an erasure, so it holds
// only ids.
//
// The item can also have one attribute for each other ingest key that has sent the external id. The attribute's name is
// the key's id, and its value is the alias that the key was given in place of the activity's id.
type External struct {
	// LeadID is the lead id under which the activity is stored.
	LeadID     string `dynamodbav:"lead"`
	ActivityID string `dynamodbav:"activity"`
	// KeyID is the API key that made the activity. It is empty in the items of earlier releases.
	KeyID string `dynamodbav:"key,omitempty"`
}

// ExternalKey returns the sort key of an [External].
func ExternalKey(source, externalID string) string {
	return ExternalPrefix + externalHash(source, externalID)
}

// An ErasedID identifies an imported event whose person has been erased, so that a later import can skip its row
// without sending it. Its sort key is [ErasedIDPrefix] and its Hash.
type ErasedID struct {
	// Hash covers the source and the external id.
	Hash string `dynamodbav:"hash"`
	// IDHash covers the external id alone, so that the row is also recognised when it is imported under another source.
	IDHash string `dynamodbav:"id_hash"`
}

// NewErasedID returns the item for an event's external id.
func NewErasedID(source, externalID string) ErasedID {
	return ErasedID{Hash: externalHash(source, externalID), IDHash: externalHash("", externalID)}
}

// externalHash joins its arguments with a line break. A source never contains one, so different pairs differ.
func externalHash(source, externalID string) string {
	sum := sha256.Sum256([]byte(source + "\n" + externalID))
	return hex.EncodeToString(sum[:])
}
