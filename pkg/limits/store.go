package limits

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/smithy-go"

	"letsrealty.io/api/pkg/internal/table"
)

const (
	// refundsAttribute marks an item on which a reservation has been made, so that its counters can fall.
	refundsAttribute = "refunds"
	// lastAttribute has a token of the last charge, which lets a write that the SDK repeats recognise itself.
	lastAttribute = "last"
	// An item outlives its counters, so that a slow clock cannot find it gone and start again.
	keptAfterWindow = time.Hour
	// DynamoDB's limits on one expression.
	maxExpressionBytes = 4096
	maxOperators       = 300
)

// Client is the part of *dynamodb.Client that a Limiter uses. The condition and the
// update must be applied atomically.
type Client interface {
	UpdateItem(context.Context, *dynamodb.UpdateItemInput, ...func(*dynamodb.Options)) (*dynamodb.UpdateItemOutput, error)
}

func isOwnAttribute(name string) bool { return name == lastAttribute || name == refundsAttribute }

type item = map[string]types.AttributeValue

// counters makes the calls to the table. The policies' quotas play no part in it.
type counters struct {
	client   Client
	table    table.Table
	layout   layout
	policies []Policy
	prefixes []string
	skew     time.Duration
	// terms has each policy's part of a charge's expressions.
	terms []terms
}

type terms struct {
	// placeholders stand for the counters that a charge adds to, and the first checked of them must have room.
	placeholders         []string
	checked              int
	additions, condition string
}

// notRepeated keeps a write that the SDK sends again from being charged again.
const notRepeated = "(attribute_not_exists(#l) OR #l <> :l)"

func newCounters(cfg Config) (*counters, error) {
	t, err := table.Table{
		Name: cfg.Table, PartitionKey: cfg.PartitionKey, SortKey: cfg.SortKey, TTL: cfg.TTLAttribute,
		Namespace: "ratelimit",
	}.Checked(isOwnAttribute)
	if err != nil {
		return nil, err
	}
	c := &counters{
		client: cfg.Client, table: t, layout: layoutFor(cfg.Budget, cfg.Policies), policies: cfg.Policies,
		skew: cfg.MaxClockSkew,
	}
	// Each check has three operators, and an AND joins it to the one before.
	operators, conditionBytes, sliding, next := 3, len(notRepeated), 0, 0
	for i, p := range c.policies {
		t := terms{checked: int(p.lookahead(c.skew)) + 1}
		for offset := range int(p.reach()) + 1 {
			name := "#c" + strconv.Itoa(next)
			next++
			t.placeholders, t.additions = append(t.placeholders, name), t.additions+fmt.Sprintf(", %s :n%d", name, i)
			if offset < t.checked {
				t.condition += fmt.Sprintf(" AND (attribute_not_exists(%[1]s) OR %[1]s <= :m%d)", name, i)
			}
		}
		if p.Sliding {
			sliding++
		}
		operators, conditionBytes = operators+4*t.checked, conditionBytes+len(t.condition)
		c.prefixes, c.terms = append(c.prefixes, c.prefixOf(p)), append(c.terms, t)
	}
	const doNotFit = "the policies do not fit in one DynamoDB write"
	switch {
	// Above this limit, writes would add counters faster than they can remove them.
	case sliding > maxSliding:
		return nil, fmt.Errorf("%s, which takes up to %d sliding ones: use a second limiter", doNotFit, maxSliding)
	case operators > maxOperators || conditionBytes > maxExpressionBytes:
		return nil, fmt.Errorf("%s: their condition has %d operators and %d bytes, and may have %d and %d: "+
			"lower MaxClockSkew, or use a second limiter", doNotFit, operators, conditionBytes, maxOperators, maxExpressionBytes)
	}
	return c, nil
}

// prefixOf names counters for their window. A further policy with the same window, such as
// tokens a minute beside requests a minute, also has a hash of its name.
func (c *counters) prefixOf(p Policy) string {
	prefix := c.layout.prefix(p)
	if !slices.Contains(c.prefixes, prefix) {
		return prefix
	}
	hash := hashOf(p.Name)
	return "~" + base64.RawURLEncoding.EncodeToString(hash[:4]) + prefix
}

// expiryAt returns when an item that is charged at now may be deleted.
func (c *counters) expiryAt(now time.Time) types.AttributeValue {
	lastUse := now
	for _, p := range c.policies {
		if end := p.slotStart(p.slotAt(now) + p.reach() + 1); end.After(lastUse) {
			lastUse = end
		}
	}
	return number(lastUse.Add(keptAfterWindow).Unix())
}

// charge makes one write, which also removes past counters. last is the key's last snapshot, if there is one.
func (c *counters) charge(
	ctx context.Context,
	key keyHash,
	now time.Time,
	ch charge,
	last *snapshot,
) (seen snapshot, charged bool, err error) {
	token, id, u := newToken(), c.layout.itemID(key, now), newUpdate()
	c.addCharge(u, id, now, ch, token, last)
	stored, charged, err := c.write(ctx, id, u.input())
	if err != nil {
		return snapshot{}, false, err
	}
	if lastToken, ok := stored[lastAttribute].(*types.AttributeValueMemberS); ok && lastToken.Value == token {
		charged = true
	}
	if seen, err = c.read(id, stored, now); err == nil && !charged && ch.fits(c.policies, seen.tally, now) {
		err = errNoItem
	}
	return seen, charged, err
}

func newToken() string { return rand.Text()[:16] }

func (c *counters) addCharge(u *update, id string, now time.Time, ch charge, token string, last *snapshot) {
	u.names["#e"], u.names["#l"] = c.table.TTL, lastAttribute
	u.values[":e"], u.values[":l"] = c.expiryAt(now), &types.AttributeValueMemberS{Value: token}
	u.assignments, u.conditions = "SET #e = :e, #l = :l", notRepeated
	if ch.refundable {
		u.names["#u"], u.values[":u"] = refundsAttribute, &types.AttributeValueMemberBOOL{Value: true}
		u.assignments += ", #u = :u"
	}
	for i, t := range c.terms {
		var used []string
		if ch.atMost[i] != unchecked {
			u.values[":m"+strconv.Itoa(i)] = number(int64(ch.atMost[i]))
			u.conditions, used = u.conditions+t.condition, t.placeholders[:t.checked]
		}
		if ch.costs[i] > 0 {
			u.values[":n"+strconv.Itoa(i)] = number(int64(ch.costs[i]))
			u.additions, used = u.additions+t.additions, t.placeholders
		}
		for offset, placeholder := range used {
			u.names[placeholder] = c.nameOf(counter{policy: i, slot: c.policies[i].slotAt(now) + int64(offset)})
		}
	}
	u.removals = c.removal(c.toRemove(id, now, ch, last), u.names)
}

// peek reads with a write whose condition cannot hold, so that Client needs no other method or permission.
func (c *counters) peek(ctx context.Context, key keyHash, now time.Time) (snapshot, error) {
	id := c.layout.itemID(key, now)
	stored, _, err := c.write(ctx, id, &dynamodb.UpdateItemInput{
		UpdateExpression:          aws.String("SET #e = :e"),
		ConditionExpression:       aws.String("attribute_exists(#e) AND attribute_not_exists(#e)"),
		ExpressionAttributeNames:  map[string]string{"#e": c.table.TTL},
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
	options ...func(*dynamodb.Options),
) (stored item, applied bool, err error) {
	input.TableName, input.Key = &c.table.Name, c.table.Key(id)
	input.ReturnValues = types.ReturnValueAllNew
	input.ReturnValuesOnConditionCheckFailure = types.ReturnValuesOnConditionCheckFailureAllOld
	if err := ctx.Err(); err != nil {
		return nil, false, explain(err)
	}
	var sends table.SendCounter
	out, err := c.client.UpdateItem(ctx, input, append(options, sends.Install)...)
	if failed, ok := errors.AsType[*types.ConditionalCheckFailedException](err); ok {
		return failed.Item, false, nil
	}
	// What fails before anything is sent, such as the search for credentials, is the set-up, even if it times out.
	if _, isOfSDK := errors.AsType[*smithy.OperationError](err); isOfSDK && sends.Sends == 0 {
		return nil, false, fmt.Errorf("limits: no call could be made: %w", err)
	}
	if err != nil {
		return nil, false, cmp.Or(c.table.Mismatch(err), explain(err))
	}
	return out.Attributes, true, nil
}

func number(n int64) types.AttributeValue {
	return &types.AttributeValueMemberN{Value: strconv.FormatInt(n, 10)}
}

// countOf returns 0 for a counter that is missing.
func countOf(value types.AttributeValue) (n int) {
	if stored, ok := value.(*types.AttributeValueMemberN); ok {
		n, _ = strconv.Atoi(stored.Value)
	}
	return n
}
