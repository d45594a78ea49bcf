package limits

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/pkg/internal/table"
)

// Client is the part of *dynamodb.Client that a Limiter uses.
type Client interface {
	UpdateItem(context.Context, *dynamodb.UpdateItemInput, ...func(*dynamodb.Options)) (*dynamodb.UpdateItemOutput, error)
}

// TTLAttribute is the default attribute on which to enable the table's time to live.
const TTLAttribute = table.DefaultTTL

// TableDefinition describes an on-demand table for the counters. Once the table exists, enable time to live on
// [TTLAttribute], so that DynamoDB deletes old items.
func TableDefinition(name string) *dynamodb.CreateTableInput { return table.Definition(name) }

// A store reads and writes the counters in DynamoDB.
type store struct {
	layout
	client Client
	table  table.Table
	skew   time.Duration
}

func newStore(cfg Config) (*store, error) {
	t, err := table.Table{
		Name: cfg.Table, PartitionKey: cfg.PartitionKey, SortKey: cfg.SortKey, TTL: cfg.TTLAttribute,
		Namespace: "ratelimit",
	}.Checked(func(name string) bool { return name == tokenAttribute || name == refundsAttribute })
	if err != nil {
		return nil, err
	}
	s := &store{layout: newLayout(cfg.Budget, cfg.Policies), client: cfg.Client, table: t, skew: cfg.MaxClockSkew}

	const maxOperators = 300 // DynamoDB's limit for one expression
	operators := 3           // the check of the token
	sliding := 0
	for _, p := range cfg.Policies {
		operators += 4 * int(s.checkedSlots(p)) // AND, attribute_not_exists, OR and <=
		if p.Sliding {
			sliding++
		}
	}
	const doNotFit = "the policies do not fit in one DynamoDB write"
	switch {
	case sliding > maxSliding:
		return nil, fmt.Errorf("%s, which takes up to %d sliding ones: use a second limiter", doNotFit, maxSliding)
	case operators > maxOperators:
		return nil, fmt.Errorf("%s: their condition has %d operators, and may have %d: "+
			"lower MaxClockSkew, or use a second limiter", doNotFit, operators, maxOperators)
	}
	return s, nil
}

// checkedSlots is the number of counters that must have room, from the current one on. For a sliding policy it is more
// than 1, because a process whose clock is ahead may have added to the later counters and not to the current one.
func (s *store) checkedSlots(p Policy) int64 {
	slotsOfSkew := int64((s.skew + p.slotLength() - 1) / p.slotLength())
	return 1 + min(slotsOfSkew, p.laterSlots())
}

// apply makes the one conditional write that decides a charge. For 10 a second and 300 a minute, a request at
// second 42 sends, in effect:
//
//	ADD w1_42 1, w60_0 1  SET last = token  IF w1_42 <= 9 AND w60_0 <= 299 AND last <> token
//
// The token is for a lost reply. When the SDK sends the write again, its condition fails, and the item that comes back
// has the write's own token.
func (s *store) apply(
	ctx context.Context, key keyHash, now time.Time, ch charge, last snapshot,
) (seen snapshot, charged bool, err error) {
	token := newToken()
	u := newUpdate(s.itemID(key, now))
	s.requireRoom(u, now, ch)
	s.addCosts(u, now, ch.costs, token, last)
	if ch.refundable {
		u.set(refundsAttribute, &types.AttributeValueMemberBOOL{Value: true})
	}
	stored, err := s.write(ctx, u)
	if err != nil {
		return snapshot{}, false, err
	}
	seen = s.read(u.itemID, stored.item, now)
	lastToken, _ := stored.item[tokenAttribute].(*types.AttributeValueMemberS)
	charged = stored.applied || (lastToken != nil && lastToken.Value == token)
	if !charged && ch.fits(seen.counts, now) {
		return snapshot{}, false, errors.New("limits: the write was refused without its item: " +
			"the engine must support ReturnValuesOnConditionCheckFailure")
	}
	return seen, charged, nil
}

func newToken() string { return rand.Text()[:16] }

// requireRoom makes a write conditional on every policy having room for the charge.
func (s *store) requireRoom(u *update, now time.Time, ch charge) {
	for _, p := range ch.policies {
		if !p.isLimited() {
			continue
		}
		atMost := u.number(p.Quota - ch.costs[p.Name])
		for later := range s.checkedSlots(p) {
			u.require("(attribute_not_exists(%[1]s) OR %[1]s <= %s)", u.name(s.nameOf(p, p.slotAt(now)+later)), atMost)
		}
	}
}

// addCosts makes a write add to the counters, unless the item shows that the write with this token has been applied.
func (s *store) addCosts(u *update, now time.Time, costs Costs, token string, last snapshot) {
	tokenName, tokenValue := u.set(tokenAttribute, table.Text(token))
	u.require("(attribute_not_exists(%[1]s) OR %[1]s <> %s)", tokenName, tokenValue)
	u.set(s.table.TTL, table.Number(s.expiryAt(now).Unix()))
	for _, p := range s.policies {
		if cost := costs[p.Name]; cost > 0 {
			amount := u.number(cost)
			first, lastSlot := p.slotsAt(now)
			for slot := first; slot <= lastSlot; slot++ {
				u.adds = append(u.adds, u.name(s.nameOf(p, slot))+" "+amount)
			}
		}
	}
	s.addCleanup(u, now, costs, last)
}

// peek reads with a write whose condition cannot hold, so that Client needs no other method or permission.
func (s *store) peek(ctx context.Context, key keyHash, now time.Time) (snapshot, error) {
	u := newUpdate(s.itemID(key, now))
	expiry, _ := u.set(s.table.TTL, table.Number(0))
	u.require("attribute_exists(%[1]s) AND attribute_not_exists(%[1]s)", expiry)
	stored, err := s.write(ctx, u)
	return s.read(u.itemID, stored.item, now), err
}

// A writeResult is an item as it is after a write, whether or not the write's condition held.
type writeResult struct {
	item    item
	applied bool
}

func (s *store) write(ctx context.Context, u *update, options ...func(*dynamodb.Options)) (writeResult, error) {
	out, err := table.Call(ctx, s.client.UpdateItem, &dynamodb.UpdateItemInput{
		TableName:                           &s.table.Name,
		Key:                                 s.table.Key(u.itemID),
		UpdateExpression:                    new(u.expression()),
		ConditionExpression:                 new(strings.Join(u.conditions, " AND ")),
		ExpressionAttributeNames:            u.names,
		ExpressionAttributeValues:           u.values,
		ReturnValues:                        types.ReturnValueAllNew,
		ReturnValuesOnConditionCheckFailure: types.ReturnValuesOnConditionCheckFailureAllOld,
	}, options...)
	if failed, ok := errors.AsType[*types.ConditionalCheckFailedException](err); ok {
		return writeResult{item: failed.Item}, nil
	}
	if err != nil {
		return writeResult{}, classify(s.table.Explain(err))
	}
	return writeResult{item: out.Attributes, applied: true}, nil
}

// An update collects the clauses of one UpdateItem call.
type update struct {
	itemID                          string
	sets, adds, removes, conditions []string
	names                           map[string]string
	values                          item
}

func (u *update) name(attribute string) (placeholder string) {
	placeholder = "#n" + strconv.Itoa(len(u.names))
	u.names[placeholder] = attribute
	return placeholder
}

func (u *update) value(v types.AttributeValue) (placeholder string) {
	if u.values == nil { // DynamoDB refuses an empty map
		u.values = item{}
	}
	placeholder = ":v" + strconv.Itoa(len(u.values))
	u.values[placeholder] = v
	return placeholder
}

func (u *update) number(n int) (placeholder string) { return u.value(table.Number(int64(n))) }

// set assigns a value to an attribute, and returns the placeholders of both.
func (u *update) set(attribute string, v types.AttributeValue) (name, value string) {
	name = u.name(attribute)
	value = u.value(v)
	u.sets = append(u.sets, name+" = "+value)
	return name, value
}

func (u *update) require(format string, placeholders ...any) {
	u.conditions = append(u.conditions, fmt.Sprintf(format, placeholders...))
}

func (u *update) expression() string {
	clause := func(verb string, terms []string) string {
		if len(terms) == 0 {
			return ""
		}
		return verb + strings.Join(terms, ", ")
	}
	return strings.TrimSpace(clause("SET ", u.sets) + clause(" ADD ", u.adds) + clause(" REMOVE ", u.removes))
}

func newUpdate(itemID string) *update { return &update{itemID: itemID, names: map[string]string{}} }
