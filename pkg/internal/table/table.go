// Package table has what pkg/limits and pkg/idempotency share about DynamoDB: the key schema of their table, and the
// meaning of its errors.
package table

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/smithy-go"
)

// DefaultTTL is the default attribute on which to enable a table's time to live.
const DefaultTTL = "expires_at"

const defaultPartitionKey = "pk"

// ErrMismatch means that the table's key is not the one that the configuration names.
var ErrMismatch = errors.New("PartitionKey and SortKey do not match the table")

// Definition describes an on-demand table with the default key.
func Definition(name string) *dynamodb.CreateTableInput {
	key := aws.String(defaultPartitionKey)
	return &dynamodb.CreateTableInput{
		TableName:            &name,
		BillingMode:          types.BillingModePayPerRequest,
		KeySchema:            []types.KeySchemaElement{{AttributeName: key, KeyType: types.KeyTypeHash}},
		AttributeDefinitions: []types.AttributeDefinition{{AttributeName: key, AttributeType: types.ScalarAttributeTypeS}},
	}
}

// A Table names the table that holds a library's items, and its key and time-to-live attributes.
type Table struct {
	Name, PartitionKey, SortKey, TTL string
	// Namespace prefixes the library's keys in a table that it shares with the adopter's items.
	Namespace string
}

// Checked fills in the defaults, and refuses names that the library's items use for something else.
func (t Table) Checked(isTaken func(attribute string) bool) (Table, error) {
	t.PartitionKey = cmp.Or(t.PartitionKey, defaultPartitionKey)
	t.TTL = cmp.Or(t.TTL, DefaultTTL)
	if t.PartitionKey == t.SortKey || t.PartitionKey == t.TTL || t.SortKey == t.TTL {
		return t, errors.New("PartitionKey, SortKey and TTLAttribute must differ")
	}
	for _, name := range []string{t.PartitionKey, t.SortKey, t.TTL} {
		if isTaken(name) {
			return t, fmt.Errorf("%q cannot be a key or the TTLAttribute: the items have an attribute of that name", name)
		}
	}
	return t, nil
}

// Key returns the DynamoDB key of the library's item with the given id.
func (t Table) Key(id string) map[string]types.AttributeValue {
	if t.PartitionKey != defaultPartitionKey || t.SortKey != "" {
		id = t.Namespace + "#" + id
	}
	key := map[string]types.AttributeValue{t.PartitionKey: Text(id)}
	if t.SortKey != "" {
		key[t.SortKey] = Text(t.Namespace)
	}
	return key
}

// Explain wraps an error in ErrMismatch if DynamoDB refused the call's key. It returns any other error unchanged.
func (t Table) Explain(err error) error {
	answer, ok := errors.AsType[smithy.APIError](err)
	if !ok || answer.ErrorCode() != "ValidationException" {
		return err
	}
	message := strings.ToLower(answer.ErrorMessage())
	if !strings.Contains(message, "key") || strings.Contains(message, "index") {
		return err
	}
	return fmt.Errorf("%w %s: PartitionKey is %q and SortKey is %q, and each must be of type S: %w",
		ErrMismatch, t.Name, t.PartitionKey, t.SortKey, err)
}

// Text returns a string attribute.
func Text(s string) types.AttributeValue { return &types.AttributeValueMemberS{Value: s} }

// Number returns a number attribute.
func Number(n int64) types.AttributeValue {
	return &types.AttributeValueMemberN{Value: strconv.FormatInt(n, 10)}
}
