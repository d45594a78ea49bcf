package accounts

import (
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"letsrealty.io/api/internal/platform/dynamo"
)

// A key's last use is noted beside the rate limits' counters, so that no request needs permission to write a key.

func useKey(keyID string) dynamo.Item { return dynamo.Item{"pk": dynamo.Text("used#" + keyID)} }

// noteUse is brief, because no request should wait or fail for it.
func (s *Store) noteUse(ctx context.Context, keyID string, hour time.Time) error {
	ctx, cancel := context.WithTimeout(ctx, 300*time.Millisecond)
	defer cancel()
	_, err := s.db.UpdateItem(ctx, &dynamodb.UpdateItemInput{
		TableName: &s.uses, Key: useKey(keyID), UpdateExpression: aws.String("SET used_at = :hour"),
		ExpressionAttributeValues: dynamo.Item{":hour": dynamo.Text(hour.Format(time.RFC3339))},
	})
	return err
}

// KeysWithUse is Keys, with the hour in which each was last used.
func (s *Store) KeysWithUse(ctx context.Context, agencyID string) ([]Key, error) {
	keys, err := s.Keys(ctx, agencyID)
	for i, key := range keys {
		out, err := s.db.GetItem(
			ctx,
			&dynamodb.GetItemInput{TableName: &s.uses, Key: useKey(key.ID), ConsistentRead: aws.Bool(true)},
		)
		if err != nil {
			return nil, fmt.Errorf("read table %s: %w", s.uses, err)
		}
		if hour, err := time.Parse(time.RFC3339, dynamo.TextOf(out.Item["used_at"])); err == nil {
			keys[i].LastUsedAt = &hour
		}
	}
	return keys, err
}
