package idempotency

import (
	"bytes"
	"context"
	"encoding/json"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"letsrealty.io/api/pkg/internal/table"
)

// This file reads the record formats of earlier releases. Nothing writes those formats.

// upgradeFingerprint gives an earlier release's record of a multipart request the fingerprint that a retry has today.
// That release stored a hash of the body's bytes in Fingerprint, and wrote Parts as today's fingerprint followed by that
// hash. A different request that took the key over replaced only Fingerprint, so Parts counts only if it ends with it.
func (r *record) upgradeFingerprint() {
	if parts, ok := strings.CutSuffix(r.Parts, r.Fingerprint); ok && parts != "" {
		r.Fingerprint = parts
	}
}

// formerFingerprintOf compares the body byte for byte, as stored records may have done with a multipart body, or with
// JSON after a byte-order mark.
func formerFingerprintOf(head, body []byte) string { return bytewiseFingerprint(head, body) }

// addExpiry repairs a record that has its expiry only under a TTLAttribute. It copies the expiry from this guard's
// TTLAttribute, or else starts a new retention.
func (s store) addExpiry(ctx context.Context, id string) error {
	update := "SET #expiry = :expiry"
	names := map[string]string{"#expiry": "expires_at", "#status": "status"}
	if s.table.TTL != "expires_at" {
		update = "SET #expiry = if_not_exists(#ttl, :expiry), #ttl = if_not_exists(#ttl, :expiry)"
		names["#ttl"] = s.table.TTL
	}
	_, err := call(ctx, s, "add a record's expiry", s.client.UpdateItem, &dynamodb.UpdateItemInput{
		TableName: &s.table.Name, Key: s.table.Key(id), UpdateExpression: &update,
		ConditionExpression:      aws.String("attribute_exists(#status) AND attribute_not_exists(#expiry)"),
		ExpressionAttributeNames: names, ExpressionAttributeValues: item{":expiry": table.Number(s.expiry())},
	})
	return err
}

// withExpiry is addExpiry for a record that is only read.
func withExpiry(stored item, ttlAttribute string) item {
	if stored["expires_at"] == nil && stored[ttlAttribute] != nil {
		stored["expires_at"] = stored[ttlAttribute]
	}
	return stored
}

var errStepHasWrites error = mistake("an earlier release recorded a step of this request with staged writes, " +
	"which can no longer be committed: check what the step did, then send the request under a new key")

// A legacyStep is stored as JSON after a zero byte. It has the writes that the step staged, or it points to the item of
// a large step.
type legacyStep struct {
	IsPointer  bool              `json:"elsewhere"`
	Writes     []json.RawMessage `json:"writes"`
	WritesLost bool              `json:"writes_lost"`
}

// parseLegacyStep returns the zero value for a plain result.
func parseLegacyStep(stored []byte) (step legacyStep) {
	if encoded, ok := bytes.CutPrefix(stored, []byte{0}); ok {
		_ = json.Unmarshal(encoded, &step) // Once refuses a damaged step
	}
	return step
}

// upgradeLegacy runs before the work. It follows the pointers among the inherited steps, and fails if any step has writes.
func (s *stepResults) upgradeLegacy(ctx context.Context) error {
	for key, stored := range s.results {
		if parseLegacyStep(stored).IsPointer {
			s.hasInheritedItems = true
			delete(s.results, key)
			var err error
			if stored, err = s.store.readStepItem(ctx, s.claim.id, key); err != nil {
				return err
			}
		}
		if step := parseLegacyStep(stored); len(step.Writes) > 0 || step.WritesLost {
			return errStepHasWrites
		}
	}
	return nil
}
