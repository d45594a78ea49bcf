package table

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"letsrealty.io/api/internal/platform/dynamo"
)

// The beginnings of the sort keys of an ExternalItem and of an ErasedIDItem.
const (
	ExternalPrefix = "external#"
	ErasedIDPrefix = "erased#"
)

// An ExternalItem spends an external id. It outlives an erasure, so it has only ids.
type ExternalItem struct {
	// LeadID is the id under which the activity is stored.
	LeadID     string `dynamodbav:"lead"`
	ActivityID string `dynamodbav:"activity"`
}

// ActivityKey is that of the item's activity.
func (i ExternalItem) ActivityKey() string { return ActivityPrefix(i.LeadID) + i.ActivityID }

// An ErasedIDItem lets a load count the rows of erased people without sending them.
type ErasedIDItem struct {
	// Hash is of the source and the id. IDHash is of the id alone, which finds the row under a corrected source too.
	Hash   string `dynamodbav:"hash"`
	IDHash string `dynamodbav:"id_hash"`
}

// A source has no line break, so two pairs never make one text.
func externalHash(source, externalID string) string {
	sum := sha256.Sum256([]byte(source + "\n" + externalID))
	return hex.EncodeToString(sum[:])
}

// ExternalKey is that of an ExternalItem.
func ExternalKey(source, externalID string) string {
	return ExternalPrefix + externalHash(source, externalID)
}

// listErasedIDs comes before the activities are deleted, since only they have the ids.
func (p Partition) listErasedIDs(ctx context.Context, activities []ActivityItem) error {
	t := p.Begin()
	for _, a := range activities {
		item := ErasedIDItem{Hash: externalHash(a.Source, a.ExternalID), IDHash: externalHash("", a.ExternalID)}
		if a.ExternalID != "" && a.ImportID != "" && !t.WritesTo(ErasedIDPrefix+item.Hash) {
			t.Put(ErasedIDPrefix+item.Hash, item, Always)
		}
	}
	return t.commitInParts(ctx)
}

// CopyItems stores items of the same agency from another table.
func (p Partition) CopyItems(ctx context.Context, items []dynamo.Item) error {
	t := p.Begin()
	for _, item := range items {
		t.PutItem(SortKeyOf(item), item, Always)
	}
	return t.commitInParts(ctx)
}

// commitInParts is for any number of writes that have no conditions, and need not be made together.
func (t *Transaction) commitInParts(ctx context.Context) error {
	for t.Writes = range slices.Chunk(t.Writes, MaxActions) {
		if err := dynamo.UntilDone(ctx, func() (bool, error) { return t.Commit(ctx) }); err != nil {
			return err
		}
	}
	return t.Err
}
