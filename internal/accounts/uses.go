package accounts

import (
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"letsrealty.io/api/internal/platform/dynamo"
)

// The hour of a key's last use is stored in the limits table, not in the keys table. That way the functions that
// serve requests need no permission to write a key.

// recordUseTimeout is short, because a request should neither wait long nor fail for this write.
const recordUseTimeout = 300 * time.Millisecond

func useID(keyID string) string { return "used#" + keyID }

func (s *Store) recordUse(ctx context.Context, keyID string, hour time.Time) error {
	ctx, cancel := context.WithTimeout(ctx, recordUseTimeout)
	defer cancel()
	_, err := s.db.UpdateItem(ctx, &dynamodb.UpdateItemInput{
		TableName:                 &s.usesTable,
		Key:                       itemKey(useID(keyID)),
		UpdateExpression:          aws.String("SET used_at = :hour"),
		ExpressionAttributeValues: dynamo.Item{":hour": dynamo.Text(hour.Format(time.RFC3339))},
	})
	return err
}

// KeysWithUse is like [Store.Keys], but also sets each key's LastUsedAt. That costs one more read for each key.
func (s *Store) KeysWithUse(ctx context.Context, agencyID string) ([]Key, error) {
	keys, err := s.Keys(ctx, agencyID)
	if err != nil {
		return nil, err
	}
	for i, key := range keys {
		out, err := s.db.GetItem(ctx, &dynamodb.GetItemInput{
			TableName:      &s.usesTable,
			Key:            itemKey(useID(key.ID)),
			ConsistentRead: aws.Bool(true),
		})
		if err != nil {
			return nil, fmt.Errorf("read table %s: %w", s.usesTable, err)
		}
		if hour, err := time.Parse(time.RFC3339, dynamo.TextOf(out.Item["used_at"])); err == nil {
			keys[i].LastUsedAt = &hour
		}
	}
	return keys, nil
}
