package leads

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/ids"
)

// A list is the items of an agency whose sort key is the prefix and an id of the kind.
type list struct {
	agencyID string
	prefix   string
	kind     ids.Kind
}

const cursorTagSize = 6

// cursor holds the id at which a page starts, after a tag that tells this list's
// cursors from others'. It needs no secret: a position can only select within the list.
func (l list) cursor(id string) string {
	tag := sha256.Sum256([]byte(l.agencyID + "/" + l.prefix + id))
	return base64.RawURLEncoding.EncodeToString(append(tag[:cursorTagSize], id...))
}

func (l list) parseCursor(cursor string) (id string, err error) {
	raw, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || len(raw) < cursorTagSize {
		return "", ErrBadCursor
	}
	if id = string(raw[cursorTagSize:]); !l.kind.Valid(id) || l.cursor(id) != cursor {
		return "", ErrBadCursor
	}
	return id, nil
}

func readPage[T any](ctx context.Context, s *Store, l list, limit int, cursor string, idOf func(T) string) (page Page[T], err error) {
	newest := string(l.kind) + "~"
	if cursor != "" {
		if newest, err = l.parseCursor(cursor); err != nil {
			return page, err
		}
	}
	out, err := s.db.Query(ctx, &dynamodb.QueryInput{
		TableName:              &s.table,
		KeyConditionExpression: aws.String("pk = :agency AND sk BETWEEN :oldest AND :newest"),
		ExpressionAttributeValues: dynamo.Item{
			":agency": dynamo.Text(l.agencyID),
			":oldest": dynamo.Text(l.prefix + string(l.kind)),
			":newest": dynamo.Text(l.prefix + newest),
		},
		ScanIndexForward: aws.Bool(false),
		ConsistentRead:   aws.Bool(true),
		// The extra item starts the next page, and proves that there is one.
		Limit: aws.Int32(int32(limit) + 1),
	})
	if err != nil {
		return page, fmt.Errorf("read page: %w", err)
	}
	page.Items = []T{}
	if err := attributevalue.UnmarshalListOfMaps(out.Items, &page.Items); err != nil {
		return page, err
	}
	page.cursorAt = func(item T) string { return l.cursor(idOf(item)) }
	// DynamoDB also ends a page at 1 MB, which is always more than one item.
	if count := len(page.Items); count > limit || (len(out.LastEvaluatedKey) > 0 && count > 1) {
		page.Next, page.Items = l.cursor(idOf(page.Items[count-1])), page.Items[:count-1]
	}
	return page, nil
}
