package limits

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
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
	keyAttribute = "pk"
	// lastAttribute has a token of the last charge, which lets a write that the SDK repeats recognise itself.
	lastAttribute = "last"
	// An item outlives its counters, so that a slow clock cannot find it gone and start again.
	keptAfterWindow = time.Hour
	// maxExpressionBytes is DynamoDB's limit.
	maxExpressionBytes = 4096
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
		TableName:   &name,
		BillingMode: types.BillingModePayPerRequest,
		KeySchema:   []types.KeySchemaElement{{AttributeName: aws.String(keyAttribute), KeyType: types.KeyTypeHash}},
		AttributeDefinitions: []types.AttributeDefinition{
			{AttributeName: aws.String(keyAttribute), AttributeType: types.ScalarAttributeTypeS},
		},
	}
}

type item = map[string]types.AttributeValue

// counters makes the calls to the table. The policies' quotas play no part in it.
type counters struct {
	client   Client
	table    string
	layout   layout
	policies []Policy
	prefixes []string
	skew     time.Duration
	// placeholders stand for the counters that a charge adds to, policy by policy.
	placeholders      []string
	update, condition string
}

func newCounters(cfg Config) (*counters, error) {
	c := &counters{
		client: cfg.Client, table: cfg.Table, layout: layoutFor(cfg.Budget, cfg.Policies), policies: cfg.Policies,
		skew: cfg.MaxClockSkew,
	}
	var additions []string
	conditions := []string{"(attribute_not_exists(#l) OR #l <> :l)"}
	for i, p := range c.policies {
		c.prefixes = append(c.prefixes, c.layout.prefix(p))
		for offset := range p.reach() + 1 {
			name := "#c" + strconv.Itoa(len(c.placeholders))
			c.placeholders, additions = append(c.placeholders, name), append(additions, name+" :n")
			if offset <= p.lookahead(c.skew) {
				conditions = append(conditions, fmt.Sprintf("(attribute_not_exists(%[1]s) OR %[1]s <= :m%d)", name, i))
			}
		}
	}
	c.update, c.condition = "SET #e = :e, #l = :l ADD "+strings.Join(additions, ", "), strings.Join(conditions, " AND ")
	// Above the limit on sliding policies, writes would add counters faster than they can remove them.
	if sliding := (len(c.placeholders) - len(c.policies)) / slicesPerWindow; sliding > maxSliding ||
		len(c.condition) > maxExpressionBytes {
		return nil, fmt.Errorf(
			"the policies do not fit in one DynamoDB write, which takes up to %d sliding ones: use a second limiter",
			maxSliding,
		)
	}
	return c, nil
}

// A snapshot is a key's item as a call returned it.
type snapshot struct {
	itemID string
	tally  tally
	// removable are the counters that a later write should remove, once their slots are past.
	removable []counter
}

type counter struct {
	policy int
	slot   int64
}

func (c *counters) nameOf(k counter) string {
	return c.prefixes[k.policy] + c.layout.suffix(c.policies[k.policy], k.slot)
}

// A charge adds cost to every policy, provided that none has spent more than its entry in atMost.
type charge struct {
	cost   int
	atMost []int
}

// charge makes one write, which also removes past counters. last is the key's last snapshot, if there is one.
func (c *counters) charge(
	ctx context.Context,
	key keyHash,
	now time.Time,
	ch charge,
	last *snapshot,
) (seen snapshot, charged bool, err error) {
	token, id := rand.Text()[:16], c.layout.itemID(key, now)
	names := map[string]string{"#e": TTLAttribute, "#l": lastAttribute}
	values := item{":n": number(int64(ch.cost)), ":l": &types.AttributeValueMemberS{Value: token}}
	next, lastUse := 0, now
	for i, p := range c.policies {
		values[":m"+strconv.Itoa(i)] = number(int64(ch.atMost[i]))
		for offset := range p.reach() + 1 {
			names[c.placeholders[next]] = c.nameOf(counter{policy: i, slot: p.slotAt(now) + offset})
			next++
		}
		if end := p.slotStart(p.slotAt(now) + p.reach() + 1); end.After(lastUse) {
			lastUse = end
		}
	}
	values[":e"] = number(lastUse.Add(keptAfterWindow).Unix())

	stored, charged, err := c.write(ctx, id, &dynamodb.UpdateItemInput{
		UpdateExpression:          aws.String(c.update + c.removal(c.pastCounters(id, now, last), names)),
		ConditionExpression:       &c.condition,
		ExpressionAttributeNames:  names,
		ExpressionAttributeValues: values,
	})
	if err != nil {
		return snapshot{}, false, err
	}
	if lastToken, ok := stored[lastAttribute].(*types.AttributeValueMemberS); ok && lastToken.Value == token {
		charged = true
	}
	seen, err = c.read(id, stored, now)
	return seen, charged, err
}

// peek reads with a write whose condition cannot hold, so that Client needs no other method or permission.
func (c *counters) peek(ctx context.Context, key keyHash, now time.Time) (snapshot, error) {
	id := c.layout.itemID(key, now)
	stored, _, err := c.write(ctx, id, &dynamodb.UpdateItemInput{
		UpdateExpression:          aws.String("SET #e = :e"),
		ConditionExpression:       aws.String("attribute_exists(#e) AND attribute_not_exists(#e)"),
		ExpressionAttributeNames:  map[string]string{"#e": TTLAttribute},
		ExpressionAttributeValues: item{":e": number(0)},
	})
	if err != nil {
		return snapshot{}, err
	}
	return c.read(id, stored, now)
}

// write returns the item as it is after the call, whether or not the condition held.
func (c *counters) write(
	ctx context.Context,
	id string,
	input *dynamodb.UpdateItemInput,
) (stored item, applied bool, err error) {
	input.TableName, input.Key = &c.table, item{keyAttribute: &types.AttributeValueMemberS{Value: id}}
	input.ReturnValues = types.ReturnValueAllNew
	input.ReturnValuesOnConditionCheckFailure = types.ReturnValuesOnConditionCheckFailureAllOld
	out, err := c.client.UpdateItem(ctx, input)
	if failed, ok := errors.AsType[*types.ConditionalCheckFailedException](err); ok {
		return failed.Item, false, nil
	}
	if err != nil {
		return nil, false, err
	}
	return out.Attributes, true, nil
}

// maxSlotsAhead bounds a series, whatever an instance with a wrong clock has written.
const maxSlotsAhead = 10 * slicesPerWindow

func (c *counters) read(id string, stored item, now time.Time) (snapshot, error) {
	seen := snapshot{itemID: id, tally: emptyTally(c.policies, now)}
	for i, p := range c.policies {
		current, isRemovable := p.slotAt(now), c.needsRemoval(p)
		for name, value := range stored {
			suffix, isOwn := strings.CutPrefix(name, c.prefixes[i])
			count, isNumber := value.(*types.AttributeValueMemberN)
			if !isOwn || !isNumber {
				continue
			}
			slot, ok := c.layout.slotOf(p, suffix, now)
			if ok && isRemovable {
				seen.removable = append(seen.removable, counter{policy: i, slot: slot})
			}
			if !ok || slot < current || slot > current+maxSlotsAhead {
				continue
			}
			n, err := strconv.Atoi(count.Value)
			if err != nil {
				return snapshot{}, fmt.Errorf("counter of policy %q: %w", p.Name, err)
			}
			seen.tally[i].set(slot, n)
		}
	}
	seen.removable = c.newest(seen.removable)
	return seen, nil
}

func number(n int64) types.AttributeValue {
	return &types.AttributeValueMemberN{Value: strconv.FormatInt(n, 10)}
}
