package leads

import (
	"crypto/sha256"
	"encoding/hex"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/internal/platform/dynamo"
)

// A leadItem is stored under the lead's id and again under its email and its phone.
// The copies make a person unique, and let one read both find and return the lead.
type leadItem struct {
	Lead
	Revision int `dynamodbav:"revision"`
}

func itemKey(agencyID, sortKey string) dynamo.Item {
	return dynamo.Item{"pk": dynamo.Text(agencyID), "sk": dynamo.Text(sortKey)}
}

// activityPrefix is followed by an activity's id. A lead's own sort key is just its id.
func activityPrefix(leadID string) string { return "activity#" + leadID + "#" }

func emailKey(email string) string { return "email#" + digest(email) }
func phoneKey(phone string) string { return "phone#" + digest(phone) }

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

// sortKeys lists where the lead's copies are, its own first.
func (l Lead) sortKeys() []string {
	return append([]string{l.ID}, Contact{Phone: aws.ToString(l.Phone), Email: aws.ToString(l.Email)}.sortKeys()...)
}

func (c Contact) sortKeys() []string {
	var keys []string
	if c.Email != "" {
		keys = append(keys, emailKey(c.Email))
	}
	if c.Phone != "" {
		keys = append(keys, phoneKey(c.Phone))
	}
	return keys
}

// putNew writes record where nothing is yet.
func (s *Store) putNew(agencyID, sortKey string, record any) (*types.Put, error) {
	item, err := attributevalue.MarshalMap(record)
	if err != nil {
		return nil, err
	}
	item["pk"], item["sk"] = dynamo.Text(agencyID), dynamo.Text(sortKey)
	return &types.Put{TableName: &s.table, Item: item, ConditionExpression: aws.String("attribute_not_exists(pk)")}, nil
}
