package limits

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

// TTLAttribute is the attribute on which to enable the table's time to live.
const TTLAttribute = "expires_at"

const (
	keyAttribute  = "pk"
	lastAttribute = "last"
	// An item outlives its window so that a slow clock cannot find it gone and start again.
	keptAfterWindow = time.Hour
)

// Client is the part of *dynamodb.Client that a Limiter uses. The condition and the
// update must be applied atomically.
type Client interface {
	UpdateItem(context.Context, *dynamodb.UpdateItemInput, ...func(*dynamodb.Options)) (*dynamodb.UpdateItemOutput, error)
}

// TableDefinition describes an on-demand table for counters. Once it exists, enable
// time to live on [TTLAttribute].
func TableDefinition(name string) *dynamodb.CreateTableInput {
	return &dynamodb.CreateTableInput{
		TableName:            &name,
		BillingMode:          types.BillingModePayPerRequest,
		KeySchema:            []types.KeySchemaElement{{AttributeName: aws.String(keyAttribute), KeyType: types.KeyTypeHash}},
		AttributeDefinitions: []types.AttributeDefinition{{AttributeName: aws.String(keyAttribute), AttributeType: types.ScalarAttributeTypeS}},
	}
}

// counters keeps one item for each key and longest window, with a counter for each
// policy's windows inside it. Nothing is ever reset, so no clock can reopen a window.
type counters struct {
	client    Client
	table     string
	budget    string
	policies  []Policy
	longest   Policy
	update    string
	condition string
	constants map[string]types.AttributeValue
}

func newCounters(client Client, table, budget string, policies []Policy) counters {
	constants := map[string]types.AttributeValue{":one": number(1)}
	var additions []string
	// The last charge's token lets a write that the SDK repeats recognise itself.
	conditions := []string{"(attribute_not_exists(#l) OR #l <> :l)"}
	for i, p := range policies {
		constants[fmt.Sprintf(":q%d", i)] = number(int64(p.Quota))
		additions = append(additions, fmt.Sprintf("#c%d :one", i))
		conditions = append(conditions, fmt.Sprintf("(attribute_not_exists(#c%[1]d) OR #c%[1]d < :q%[1]d)", i))
	}
	return counters{
		client: client, table: table, budget: budget, policies: policies, longest: longestOf(policies),
		update:    "SET #e = :e, #l = :l ADD " + strings.Join(additions, ", "),
		condition: strings.Join(conditions, " AND "),
		constants: constants,
	}
}

// charge adds one to each policy's current counter unless any is full, and returns them.
func (c counters) charge(ctx context.Context, key keyHash, now time.Time) (counts []int, charged bool, err error) {
	names := map[string]string{"#e": TTLAttribute, "#l": lastAttribute}
	for i, p := range c.policies {
		names["#c"+strconv.Itoa(i)] = c.counterName(p, now)
	}
	token := rand.Text()[:16]
	values := maps.Clone(c.constants)
	values[":e"] = number(c.longest.windowEnd(now).Add(keptAfterWindow).Unix())
	values[":l"] = &types.AttributeValueMemberS{Value: token}
	id := fmt.Sprintf("%s#%x#%d#%d", c.budget, key, c.longest.seconds(), c.longest.windowAt(now))

	out, err := c.client.UpdateItem(ctx, &dynamodb.UpdateItemInput{
		TableName:                           &c.table,
		Key:                                 map[string]types.AttributeValue{keyAttribute: &types.AttributeValueMemberS{Value: id}},
		UpdateExpression:                    &c.update,
		ConditionExpression:                 &c.condition,
		ExpressionAttributeNames:            names,
		ExpressionAttributeValues:           values,
		ReturnValues:                        types.ReturnValueAllNew,
		ReturnValuesOnConditionCheckFailure: types.ReturnValuesOnConditionCheckFailureAllOld,
	})
	if refused, ok := errors.AsType[*types.ConditionalCheckFailedException](err); ok {
		last, ok := refused.Item[lastAttribute].(*types.AttributeValueMemberS)
		counts, err = c.read(refused.Item, now)
		return counts, ok && last.Value == token, err
	}
	if err != nil {
		return nil, false, err
	}
	counts, err = c.read(out.Attributes, now)
	return counts, true, err
}

// counterName is "w1_42" for second 42 of a minute, and "w60_0" for the minute itself.
func (c counters) counterName(p Policy, now time.Time) string {
	return fmt.Sprintf("w%d_%d", p.seconds(), now.Unix()%c.longest.seconds()/p.seconds())
}

func (c counters) read(item map[string]types.AttributeValue, now time.Time) ([]int, error) {
	counts := make([]int, len(c.policies))
	for i, p := range c.policies {
		counter, ok := item[c.counterName(p, now)].(*types.AttributeValueMemberN)
		if !ok {
			continue
		}
		count, err := strconv.Atoi(counter.Value)
		if err != nil {
			return nil, fmt.Errorf("counter of policy %q: %w", p.Name, err)
		}
		counts[i] = count
	}
	return counts, nil
}

func number(n int64) types.AttributeValue {
	return &types.AttributeValueMemberN{Value: strconv.FormatInt(n, 10)}
}
