package limits

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/smithy-go"
)

// TTLAttribute is the default attribute on which to enable the table's time to live.
const TTLAttribute = "expires_at"

const (
	defaultPartitionKey = "pk"
	// namespace keeps counters apart from the other items of a table that has keys of its own.
	namespace = "ratelimit"
)

// ErrTableMismatch means that the table's key is not the one that the Config names.
var ErrTableMismatch = errors.New("limits: PartitionKey and SortKey do not match the table")

// TableDefinition describes an on-demand table for counters, with the default key. Once it exists, enable time to
// live on [TTLAttribute]. Nothing but the deletion of old items depends on that.
func TableDefinition(name string) *dynamodb.CreateTableInput {
	key := aws.String(defaultPartitionKey)
	return &dynamodb.CreateTableInput{
		TableName:            &name,
		BillingMode:          types.BillingModePayPerRequest,
		KeySchema:            []types.KeySchemaElement{{AttributeName: key, KeyType: types.KeyTypeHash}},
		AttributeDefinitions: []types.AttributeDefinition{{AttributeName: key, AttributeType: types.ScalarAttributeTypeS}},
	}
}

// A table is where the counters are, and what its attributes are called.
type table struct{ name, partitionKey, sortKey, ttl string }

func tableOf(cfg Config) (table, error) {
	t := table{
		name: cfg.Table, partitionKey: cmp.Or(cfg.PartitionKey, defaultPartitionKey), sortKey: cfg.SortKey,
		ttl: cmp.Or(cfg.TTLAttribute, TTLAttribute),
	}
	if t.partitionKey == t.sortKey || t.partitionKey == t.ttl || t.sortKey == t.ttl {
		return t, errors.New("PartitionKey, SortKey and TTLAttribute must differ")
	}
	for _, name := range []string{t.partitionKey, t.sortKey, t.ttl} {
		if isOwnAttribute(name) {
			return t, fmt.Errorf("%q cannot be a key or the TTLAttribute, because counters have an attribute of that name", name)
		}
	}
	return t, nil
}

// keyOf leaves the id as it is in a table with the default key, where earlier releases look for it.
func (t table) keyOf(id string) item {
	if t.partitionKey != defaultPartitionKey || t.sortKey != "" {
		id = namespace + "#" + id
	}
	key := item{t.partitionKey: &types.AttributeValueMemberS{Value: id}}
	if t.sortKey != "" {
		key[t.sortKey] = &types.AttributeValueMemberS{Value: namespace}
	}
	return key
}

type describer interface {
	DescribeTable(
		context.Context,
		*dynamodb.DescribeTableInput,
		...func(*dynamodb.Options),
	) (*dynamodb.DescribeTableOutput, error)
}

// mismatch returns an ErrTableMismatch if that is why a call failed, and otherwise nil. DynamoDB does not say which
// name is wrong, so it asks for the table's description, which the client may not be allowed.
func (t table) mismatch(ctx context.Context, client any, failure error) error {
	answer, ok := errors.AsType[smithy.APIError](failure)
	if !ok || answer.ErrorCode() != "ValidationException" {
		return nil
	}
	configured := fmt.Sprintf("the Config has PartitionKey %q and SortKey %q", t.partitionKey, t.sortKey)
	var out *dynamodb.DescribeTableOutput
	if d, ok := client.(describer); ok {
		out, _ = d.DescribeTable(ctx, &dynamodb.DescribeTableInput{TableName: &t.name})
	}
	if out == nil || out.Table == nil {
		message := strings.ToLower(answer.ErrorMessage())
		if strings.Contains(message, "key") && !strings.Contains(message, "index") {
			return fmt.Errorf("%w %s: %s, and each must be of type S: %w", ErrTableMismatch, t.name, configured, failure)
		}
		return nil
	}
	actual := map[types.KeyType]string{}
	for _, key := range out.Table.KeySchema {
		actual[key.KeyType] = aws.ToString(key.AttributeName)
	}
	var wrong []string
	if actual[types.KeyTypeHash] != t.partitionKey {
		wrong = append(wrong, fmt.Sprintf("PartitionKey is %q and must be %q", t.partitionKey, actual[types.KeyTypeHash]))
	}
	if actual[types.KeyTypeRange] != t.sortKey {
		wrong = append(wrong, fmt.Sprintf("SortKey is %q and must be %q", t.sortKey, actual[types.KeyTypeRange]))
	}
	for _, attribute := range out.Table.AttributeDefinitions {
		if name := aws.ToString(attribute.AttributeName); (name == t.partitionKey || name == t.sortKey) &&
			attribute.AttributeType != types.ScalarAttributeTypeS {
			wrong = append(wrong, fmt.Sprintf("the key %q must be of type S", name))
		}
	}
	if wrong == nil {
		return nil
	}
	return fmt.Errorf("%w %s: %s", ErrTableMismatch, t.name, strings.Join(wrong, "; "))
}
