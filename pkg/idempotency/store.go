package idempotency

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/pkg/internal/table"
)

// Client is the part of *dynamodb.Client that a Guard uses. Each write must be applied
// atomically with its condition.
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

const (
	// The expiry is compared in conditions, because time to live deletes days late.
	//
	// A key can be claimed if it has no record, or an expired one that can have no steps, or a live one whose lease has
	// ended and that is not bound to another request. The holder's own token passes, because the SDK may repeat a
	// claim that had landed.
	claimable = "attribute_not_exists(#s) OR (#e <= :sec AND attribute_not_exists(#o)) OR " +
		"(#s = :s AND #e > :sec AND (#l <= :ms OR #h = :h) AND (attribute_not_exists(#b) OR #b = :b))"
	restartable = "attribute_not_exists(#s) OR #e <= :sec"
	// stillHeld is the condition of every later write, so an attempt that has lost its key can change nothing.
	stillHeld = "#s = :s AND #h = :h"
)

// A store makes the calls to the table of records.
type store struct {
	client    Client
	table     table.Table
	retention time.Duration
	timeout   time.Duration
	now       func() time.Time
}

// claim takes the key until the lease ends, if it is free. Either way it returns the record that was there before.
func (s store) claim(ctx context.Context, c claim, leaseEnd time.Time) (before record, claimed bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	now := s.now()
	input := s.claimInput(c, leaseEnd, now, "if_not_exists(#o, :h)")
	input.ConditionExpression = aws.String(claimable)
	input.ExpressionAttributeValues[":ms"] = number(now.UnixMilli())
	input.ExpressionAttributeValues[":b"] = text(c.identity())
	before, claimed, err = s.sendClaim(ctx, input, now)
	if err == nil && !claimed && before.undated {
		if err = s.date(ctx, c); err == nil {
			before, claimed, err = s.sendClaim(ctx, input, now)
		}
	}
	switch {
	case err != nil || !before.expired:
		return before, claimed, err
	case claimed:
		return record{}, true, nil
	}

	// The key starts afresh. One write takes it and drops the expired steps, so no failure can bring them back.
	input = s.claimInput(c, leaseEnd, now, ":h")
	input.ConditionExpression = aws.String(restartable)
	*input.UpdateExpression += " REMOVE #b"
	for i, key := range slices.Sorted(maps.Keys(before.steps)) {
		if i < maxStepsRemoved {
			input.ExpressionAttributeNames[fmt.Sprint("#r", i)] = stepPrefix + key
			*input.UpdateExpression += fmt.Sprint(", #r", i)
		}
	}
	if before, claimed, err = s.sendClaim(ctx, input, now); claimed || before.holder == c.holder {
		return record{}, true, nil
	}
	return before, false, err
}

// date gives attrExpiry to a record that has its expiry only under a TTLAttribute: this guard's, or one that is unknown.
func (s store) date(ctx context.Context, c claim) error {
	update, names := "SET #e = :e", map[string]string{"#e": attrExpiry, "#s": attrStatus}
	if s.table.TTL != attrExpiry {
		update, names["#t"] = "SET #e = if_not_exists(#t, :e), #t = if_not_exists(#t, :e)", s.table.TTL
	}
	_, err := s.client.UpdateItem(ctx, &dynamodb.UpdateItemInput{
		TableName: &s.table.Name, Key: s.table.Key(c.id), UpdateExpression: &update,
		ConditionExpression:      aws.String("attribute_exists(#s) AND attribute_not_exists(#e)"),
		ExpressionAttributeNames: names, ExpressionAttributeValues: item{":e": s.expiryAfter(s.now())},
	})
	if _, isDone := errors.AsType[*types.ConditionalCheckFailedException](err); isDone {
		return nil
	}
	return explain("date the record", err)
}

// maxStepsRemoved keeps an expression within its limits. Steps that stay only take room: their keys are never used again.
const maxStepsRemoved = 100

func (s store) claimInput(c claim, leaseEnd, now time.Time, origin string) *dynamodb.UpdateItemInput {
	input := &dynamodb.UpdateItemInput{
		TableName:        &s.table.Name,
		Key:              s.table.Key(c.id),
		UpdateExpression: aws.String("SET #s = :s, #h = :h, #f = :f, #l = :l, #e = :e, #o = " + origin),
		ExpressionAttributeNames: map[string]string{
			"#s": attrStatus, "#h": attrHolder, "#f": attrFingerprint, "#l": attrLeaseUntil,
			"#e": attrExpiry, "#o": attrOrigin, "#b": attrBound,
		},
		ExpressionAttributeValues: item{
			":s": text(statusInFlight), ":h": text(c.holder), ":f": text(c.fingerprint),
			":l": number(leaseEnd.UnixMilli()), ":e": s.expiryAfter(leaseEnd), ":sec": number(now.Unix()),
		},
		ReturnValues:                        types.ReturnValueAllOld,
		ReturnValuesOnConditionCheckFailure: types.ReturnValuesOnConditionCheckFailureAllOld,
	}
	if s.table.TTL != attrExpiry {
		*input.UpdateExpression += ", #t = :e"
		input.ExpressionAttributeNames["#t"] = s.table.TTL
	}
	if c.parts != "" {
		*input.UpdateExpression += ", #p = :p"
		input.ExpressionAttributeNames["#p"], input.ExpressionAttributeValues[":p"] = attrParts, text(c.parts+c.fingerprint)
	}
	return input
}

func (s store) sendClaim(
	ctx context.Context,
	input *dynamodb.UpdateItemInput,
	now time.Time,
) (before record, claimed bool, err error) {
	var sends table.SendCounter
	out, err := s.client.UpdateItem(ctx, input, sends.Install)
	if taken, ok := errors.AsType[*types.ConditionalCheckFailedException](err); ok {
		if before = parseReplaced(
			s.table,
			taken.Item,
			now,
		); before.status == statusCompleted && !before.expired &&
			!before.undated {
			before, err = parseRecord(s.table, taken.Item)
			return before, false, err
		}
		return before, false, nil
	}
	// If the SDK sent the claim twice, the conflict may be with the first copy, and the key may be this attempt's.
	if isConflict(err) && sends.Sends < 2 {
		return record{}, false, ErrContended
	}
	if err != nil {
		return record{}, false, cmp.Or(s.table.Mismatch(err), explain("claim", err))
	}
	return parseReplaced(s.table, out.Attributes, now), true, nil
}

// expiryAfter keeps a record for the retention, and at least until its lease ends.
func (s store) expiryAfter(leaseEnd time.Time) types.AttributeValue {
	return secondsRoundedUp(slices.MaxFunc([]time.Time{leaseEnd, s.now().Add(s.retention)}, time.Time.Compare))
}

// commit applies the staged writes, and with them the record if there is one. After errNotHeld, a refusal or a
// cancellation, they will never be applied on top of another commit.
func (s store) commit(ctx context.Context, completed *record, staged stagedWrites) error {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	var writes []types.TransactWriteItem
	if completed != nil {
		// The record goes first, because some engines report only a transaction's first failure.
		writes = append(writes, types.TransactWriteItem{Put: s.completion(*completed)})
	}
	for _, write := range staged {
		writes = append(writes, write.TransactWriteItem)
	}
	var sends table.SendCounter
	_, err := s.client.TransactWriteItems(ctx, &dynamodb.TransactWriteItemsInput{
		TransactItems:      writes,
		ClientRequestToken: aws.String(rand.Text()),
	}, sends.Install)
	cancelled, ok := errors.AsType[*types.TransactionCanceledException](err)
	// With no record to stop it, an earlier copy of this commit could still land beside a second run's.
	if !ok || len(cancelled.CancellationReasons) == 0 || (completed == nil && sends.Sends > 1) {
		return explain("commit", err)
	}
	firstStaged := len(writes) - len(staged)
	own, ofStaged := cancelled.CancellationReasons[:firstStaged], cancelled.CancellationReasons[firstStaged:]
	if len(own) > 0 && aws.ToString(own[0].Code) == "ConditionalCheckFailed" {
		return errNotHeld
	}
	return cmp.Or(
		explainCancellation(ofStaged, staged, err),
		explainCancellation(own, stagedWrites{}, err),
		explain("commit", err),
	)
}

// save stores the record of a request that staged nothing, at half the price of a transaction.
func (s store) save(ctx context.Context, completed record) error {
	put := s.completion(completed)
	return s.whileHeld(ctx, "save", func(ctx context.Context) error {
		_, err := s.client.PutItem(ctx, &dynamodb.PutItemInput{
			TableName:                 put.TableName,
			Item:                      put.Item,
			ConditionExpression:       put.ConditionExpression,
			ExpressionAttributeNames:  put.ExpressionAttributeNames,
			ExpressionAttributeValues: put.ExpressionAttributeValues,
		})
		return err
	})
}

func (s store) completion(completed record) *types.Put {
	return &types.Put{
		TableName:                 &s.table.Name,
		Item:                      completedItem(s.table, completed, s.now().Add(s.retention)),
		ConditionExpression:       aws.String(stillHeld),
		ExpressionAttributeNames:  heldNames(),
		ExpressionAttributeValues: heldValues(completed.claim),
	}
}

// delete frees a key whose record this attempt created. Its condition keeps it from undoing a commit that landed.
func (s store) delete(ctx context.Context, c claim) error {
	names := heldNames()
	names["#o"] = attrOrigin
	return s.whileHeld(ctx, "release", func(ctx context.Context) error {
		_, err := s.client.DeleteItem(ctx, &dynamodb.DeleteItemInput{
			TableName:                 &s.table.Name,
			Key:                       s.table.Key(c.id),
			ConditionExpression:       aws.String(stillHeld + " AND #o = :h"),
			ExpressionAttributeNames:  names,
			ExpressionAttributeValues: heldValues(c),
		})
		return err
	})
}

// A binding says which requests may take a key after an attempt has freed it.
type binding int

const (
	// asBefore leaves the record bound or unbound, as it is.
	asBefore binding = iota
	sameRequest
	anyRequest
)

// vacate frees a key and keeps its record, adding the results of steps that could not be saved before.
func (s store) vacate(ctx context.Context, c claim, unsaved map[string][]byte, next binding) error {
	attributes := stepAttributes(unsaved)
	attributes[attrHolder], attributes[attrLeaseUntil] = text(vacant), number(0)
	switch next {
	case sameRequest:
		attributes[attrBound] = text(c.identity())
	case anyRequest:
		attributes[attrBound] = nil
	}
	return s.set(ctx, "release", c, attributes)
}

func (s store) renew(ctx context.Context, c claim, until time.Time) error {
	expiry := s.expiryAfter(until)
	return s.set(ctx, "renew the lease", c,
		item{attrLeaseUntil: number(until.UnixMilli()), attrExpiry: expiry, s.table.TTL: expiry})
}

// set changes attributes of a record that is still held, and removes those that are nil.
func (s store) set(ctx context.Context, name string, c claim, attributes item) error {
	names, values := heldNames(), heldValues(c)
	var assignments, removals []string
	for i, attribute := range slices.Sorted(maps.Keys(attributes)) {
		if names[fmt.Sprint("#a", i)] = attribute; attributes[attribute] == nil {
			removals = append(removals, fmt.Sprint("#a", i))
			continue
		}
		values[fmt.Sprint(":a", i)] = attributes[attribute]
		assignments = append(assignments, fmt.Sprintf("#a%d = :a%[1]d", i))
	}
	update := "SET " + strings.Join(assignments, ", ")
	if removals != nil {
		update += " REMOVE " + strings.Join(removals, ", ")
	}
	return s.whileHeld(ctx, name, func(ctx context.Context) error {
		_, err := s.client.UpdateItem(ctx, &dynamodb.UpdateItemInput{
			TableName:                 &s.table.Name,
			Key:                       s.table.Key(c.id),
			UpdateExpression:          &update,
			ConditionExpression:       aws.String(stillHeld),
			ExpressionAttributeNames:  names,
			ExpressionAttributeValues: values,
		})
		return err
	})
}

func (s store) read(ctx context.Context, c claim) (record, error) {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	out, err := s.client.GetItem(ctx,
		&dynamodb.GetItemInput{TableName: &s.table.Name, Key: s.table.Key(c.id), ConsistentRead: aws.Bool(true)})
	if err != nil {
		return record{}, cmp.Or(s.table.Mismatch(err), explain("read", err))
	}
	return parseRecord(s.table, out.Item)
}

// whileHeld makes a conditional write, and waits out the transaction conflicts that the SDK does not retry.
func (s store) whileHeld(ctx context.Context, name string, write func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	var err error
	retry(ctx, 4, func() (again bool) {
		err = write(ctx)
		return isConflict(err)
	})
	if _, ok := errors.AsType[*types.ConditionalCheckFailedException](err); ok {
		return errNotHeld
	}
	return explain(name, err)
}

func heldNames() map[string]string { return map[string]string{"#s": attrStatus, "#h": attrHolder} }
func heldValues(c claim) item      { return item{":s": text(statusInFlight), ":h": text(c.holder)} }

func isConflict(err error) bool {
	_, ok := errors.AsType[*types.TransactionConflictException](err)
	return ok
}
