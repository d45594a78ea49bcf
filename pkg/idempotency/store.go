package idempotency

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/pkg/internal/table"
)

// Client is the part of *dynamodb.Client that a Guard uses.
type Client interface {
	UpdateItem(context.Context, *dynamodb.UpdateItemInput, ...func(*dynamodb.Options)) (*dynamodb.UpdateItemOutput, error)
	PutItem(context.Context, *dynamodb.PutItemInput, ...func(*dynamodb.Options)) (*dynamodb.PutItemOutput, error)
	DeleteItem(context.Context, *dynamodb.DeleteItemInput, ...func(*dynamodb.Options)) (*dynamodb.DeleteItemOutput, error)
	GetItem(context.Context, *dynamodb.GetItemInput, ...func(*dynamodb.Options)) (*dynamodb.GetItemOutput, error)
	TransactWriteItems(
		context.Context,
		*dynamodb.TransactWriteItemsInput,
		...func(*dynamodb.Options),
	) (*dynamodb.TransactWriteItemsOutput, error)
}

// The two conditions of the protocol. They compare the expiry themselves, because time to live deletes days late.
const (
	// claimable allows a claim in three cases:
	//  1. The key has no record.
	//  2. The record has expired, and has no "origin" attribute. Only an unfinished record has that attribute, and it may
	//     have steps too. The new request must not inherit those, so store.claim deletes such a record first.
	//  3. The record is in flight, its lease has run out, and it is not bound to another request. The attempt's own lease
	//     counts as run out, because the SDK can repeat a claim that had landed.
	claimable = "attribute_not_exists(#status) OR (#expiry <= :seconds AND attribute_not_exists(#origin)) OR " +
		"(#status = :in_flight AND #expiry > :seconds AND (#lease <= :millis OR #owner = :owner) AND " +
		"(attribute_not_exists(#bound) OR #bound = :fingerprint))"
	// stillOwned is the condition of every later write, so an attempt that has lost its lease can change nothing.
	stillOwned = "#status = :in_flight AND #owner = :owner"
)

func ownedNames() map[string]string {
	return map[string]string{"#status": "status", "#owner": "holder"}
}

func ownedValues(c claim) item {
	return item{":in_flight": table.Text(statusInFlight), ":owner": table.Text(c.owner)}
}

// A store makes the calls to the table of records.
type store struct {
	client    Client
	table     table.Table
	retention time.Duration
	timeout   time.Duration
	now       func() time.Time
}

// claim takes the key until leaseEnd, if it is free. Either way it returns the unexpired record that was there, if any.
func (s store) claim(ctx context.Context, c claim, leaseEnd time.Time) (previous record, claimed bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	// The first try nearly always decides. A record can need each of the two repairs below before a try can.
	for range 3 {
		now := s.now()
		previous, claimed, err := s.tryClaim(ctx, c, leaseEnd, now)
		switch {
		case err != nil:
			return record{}, false, err
		case claimed && previous.hasExpired(now):
			return record{}, true, nil
		case claimed:
			return previous, true, nil
		case previous.ExpiresAt == 0:
			err = s.addExpiry(ctx, c.id)
		case previous.hasExpired(now):
			err = s.deleteExpired(ctx, c.id, now)
		default:
			return previous, false, nil
		}
		if err != nil && !errors.Is(err, errConditionFailed) { // a failed condition means that a rival made the repair
			return record{}, false, err
		}
	}
	return record{}, false, ErrInFlight
}

func (s store) tryClaim(ctx context.Context, c claim, leaseEnd, now time.Time) (record, bool, error) {
	attributes := s.leaseAttributes(leaseEnd)
	attributes["fingerprint"] = table.Text(c.fingerprint)
	input := s.updateInput(c, attributes)
	*input.UpdateExpression += ", #status = :in_flight, #owner = :owner, " +
		"#origin = if_not_exists(#origin, :owner), #first = if_not_exists(#first, :fingerprint)"
	input.ConditionExpression = aws.String(claimable)
	maps.Copy(input.ExpressionAttributeNames, map[string]string{
		"#expiry": "expires_at", "#lease": "lease_until", "#origin": "origin", "#first": "first", "#bound": "bound",
	})
	maps.Copy(input.ExpressionAttributeValues, item{
		":seconds":     table.Number(now.Unix()),
		":millis":      table.Number(now.UnixMilli()),
		":fingerprint": table.Text(c.fingerprint),
	})
	input.ReturnValues = types.ReturnValueAllOld
	input.ReturnValuesOnConditionCheckFailure = types.ReturnValuesOnConditionCheckFailureAllOld

	out, err := table.Call(ctx, s.client.UpdateItem, input)
	if taken, ok := errors.AsType[*types.ConditionalCheckFailedException](err); ok {
		previous, err := parseRecord(taken.Item)
		return previous, false, err
	}
	// A conflict is another attempt's commit. But if the SDK sent the claim twice, the first copy may have landed.
	if isConflict(err) && !table.WasResent(err) {
		return record{}, false, ErrInFlight
	}
	if err != nil {
		return record{}, false, explain("claim", s.table.Explain(err), errSetUp)
	}
	previous, err := parseRecord(out.Attributes)
	return previous, true, err
}

// deleteExpired removes an expired record, so that the next request under its key inherits none of its steps.
func (s store) deleteExpired(ctx context.Context, id string, now time.Time) error {
	_, err := call(ctx, s, "delete an expired record", s.client.DeleteItem, &dynamodb.DeleteItemInput{
		TableName: &s.table.Name, Key: s.table.Key(id),
		ConditionExpression:       aws.String("#expiry <= :seconds"),
		ExpressionAttributeNames:  map[string]string{"#expiry": "expires_at"},
		ExpressionAttributeValues: item{":seconds": table.Number(now.Unix())},
	})
	return err
}

func (s store) renew(ctx context.Context, c claim, leaseEnd time.Time) error {
	return s.update(ctx, "renew the lease", c, s.leaseAttributes(leaseEnd))
}

// leaseAttributes keeps a record for the retention, and at least until its lease ends.
func (s store) leaseAttributes(leaseEnd time.Time) item {
	expiry := table.Number(max(secondsRoundedUp(leaseEnd), s.expiry()))
	return item{"lease_until": table.Number(leaseEnd.UnixMilli()), "expires_at": expiry, s.table.TTL: expiry}
}

func (s store) expiry() int64 { return secondsRoundedUp(s.now().Add(s.retention)) }

// completion returns the write that replaces an in-flight record with the stored response.
func (s store) completion(c claim, res response, largeSteps []string) *types.Put {
	completed := record{
		Status: statusCompleted, Owner: c.owner, Fingerprint: c.fingerprint, ExpiresAt: s.expiry(), LargeSteps: largeSteps,
	}
	completed.setResponse(res)
	stored, _ := attributevalue.MarshalMap(completed) // it can encode every field of a record
	maps.Copy(stored, s.table.Key(c.id))
	stored[s.table.TTL] = table.Number(completed.ExpiresAt)
	return &types.Put{
		TableName: &s.table.Name, Item: stored, ConditionExpression: aws.String(stillOwned),
		ExpressionAttributeNames: ownedNames(), ExpressionAttributeValues: ownedValues(c),
	}
}

// commit applies the staged writes in one transaction with the completion, which is nil for a request without a key.
func (s store) commit(ctx context.Context, completion *types.Put, staged []stagedWrite) error {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	input := &dynamodb.TransactWriteItemsInput{ClientRequestToken: aws.String(rand.Text())}
	if completion != nil {
		// The record goes first, because some local engines report only a transaction's first failure.
		staged = append([]stagedWrite{{write: types.TransactWriteItem{Put: completion}}}, staged...)
	}
	for _, w := range staged {
		input.TransactItems = append(input.TransactItems, w.write)
	}
	_, err := table.Call(ctx, s.client.TransactWriteItems, input)
	cancelled, ok := errors.AsType[*types.TransactionCanceledException](err)
	// Without a record to stop it, an earlier copy of this commit could still land beside the commit of a rerun.
	if ok && (completion != nil || !table.WasResent(err)) {
		if reason := explainCancellation(cancelled, staged, completion != nil); reason != nil {
			return reason
		}
	}
	return explain("commit", err, errInvalidWrites)
}

// save applies a put outside a transaction, at half the price. It completes the requests that staged nothing.
func (s store) save(ctx context.Context, put *types.Put) error {
	_, err := call(ctx, s, "save", s.client.PutItem, &dynamodb.PutItemInput{
		TableName: put.TableName, Item: put.Item, ConditionExpression: put.ConditionExpression,
		ExpressionAttributeNames: put.ExpressionAttributeNames, ExpressionAttributeValues: put.ExpressionAttributeValues,
	})
	return err
}

// delete releases a key whose record this attempt created.
func (s store) delete(ctx context.Context, c claim) error {
	names := ownedNames()
	names["#origin"] = "origin"
	_, err := call(ctx, s, "release", s.client.DeleteItem, &dynamodb.DeleteItemInput{
		TableName: &s.table.Name, Key: s.table.Key(c.id),
		ConditionExpression:      aws.String(stillOwned + " AND #origin = :owner"),
		ExpressionAttributeNames: names, ExpressionAttributeValues: ownedValues(c),
	})
	return err
}

// update sets attributes of a record whose lease the attempt still owns.
func (s store) update(ctx context.Context, action string, c claim, attributes item) error {
	_, err := call(ctx, s, action, s.client.UpdateItem, s.updateInput(c, attributes))
	return err
}

func (s store) updateInput(c claim, attributes item) *dynamodb.UpdateItemInput {
	names, values := ownedNames(), ownedValues(c)
	var assignments []string
	for i, attribute := range slices.Sorted(maps.Keys(attributes)) {
		names[fmt.Sprint("#a", i)] = attribute
		values[fmt.Sprint(":a", i)] = attributes[attribute]
		assignments = append(assignments, fmt.Sprintf("#a%d = :a%[1]d", i))
	}
	return &dynamodb.UpdateItemInput{
		TableName: &s.table.Name, Key: s.table.Key(c.id),
		UpdateExpression: aws.String("SET " + strings.Join(assignments, ", ")), ConditionExpression: aws.String(stillOwned),
		ExpressionAttributeNames: names, ExpressionAttributeValues: values,
	}
}

func (s store) getItem(ctx context.Context, action string, key item) (item, error) {
	input := &dynamodb.GetItemInput{TableName: &s.table.Name, Key: key, ConsistentRead: aws.Bool(true)}
	out, err := call(ctx, s, action, s.client.GetItem, input)
	if err != nil {
		return nil, err
	}
	return out.Item, nil
}

func (s store) read(ctx context.Context, id string) (record, error) {
	stored, err := s.getItem(ctx, "read", s.table.Key(id))
	if err != nil {
		return record{}, err
	}
	return parseRecord(withExpiry(stored, s.table.TTL))
}

func (s store) recordSteps(ctx context.Context, c claim, results map[string][]byte, largeSteps []string) error {
	return s.update(ctx, "record a step", c, progressAttributes(c, results, largeSteps))
}

// saveStepItem stores a large step in an item of its own. The first result stays, so an attempt that has lost its lease
// cannot replace a result that another attempt has already used.
func (s store) saveStepItem(ctx context.Context, c claim, key string, result []byte) error {
	stored := s.stepItemKey(c.id, key)
	stored["holder"] = table.Text(c.owner)
	stored["body"] = &types.AttributeValueMemberB{Value: result}
	stored[s.table.TTL] = table.Number(s.expiry())
	return s.save(ctx, &types.Put{
		TableName: &s.table.Name, Item: stored,
		ConditionExpression:       aws.String("attribute_not_exists(#owner) OR #owner = :owner"),
		ExpressionAttributeNames:  map[string]string{"#owner": "holder"},
		ExpressionAttributeValues: item{":owner": table.Text(c.owner)},
	})
}

// readStepItem returns nil if the step has no item.
func (s store) readStepItem(ctx context.Context, id, key string) ([]byte, error) {
	stored, err := s.getItem(ctx, "read a step", s.stepItemKey(id, key))
	if result, ok := stored["body"].(*types.AttributeValueMemberB); ok {
		return result.Value, nil
	}
	return nil, err
}

func (s store) stepItemKey(id, key string) item { return s.table.Key(id + "#" + key) }
