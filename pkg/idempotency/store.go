package idempotency

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

// Client is the part of *dynamodb.Client that a Guard uses. Each write must be applied
// atomically with its condition.
type Client interface {
	UpdateItem(context.Context, *dynamodb.UpdateItemInput, ...func(*dynamodb.Options)) (*dynamodb.UpdateItemOutput, error)
	PutItem(context.Context, *dynamodb.PutItemInput, ...func(*dynamodb.Options)) (*dynamodb.PutItemOutput, error)
	DeleteItem(context.Context, *dynamodb.DeleteItemInput, ...func(*dynamodb.Options)) (*dynamodb.DeleteItemOutput, error)
	GetItem(context.Context, *dynamodb.GetItemInput, ...func(*dynamodb.Options)) (*dynamodb.GetItemOutput, error)
	TransactWriteItems(context.Context, *dynamodb.TransactWriteItemsInput, ...func(*dynamodb.Options)) (*dynamodb.TransactWriteItemsOutput, error)
}

const (
	// The expiry is compared here because time to live deletes days late. The holder's
	// own token passes because the SDK may repeat a claim that had landed.
	claimable = "attribute_not_exists(#s) OR #e <= :sec OR (#s = :s AND (#l <= :ms OR #h = :h))"
	stillHeld = "#s = :s AND #h = :h"
)

var (
	errNotHeld   = errors.New("the key is no longer held by this request")
	errContended = errors.New("other requests were writing the same items")
)

type store struct {
	client    Client
	table     string
	retention time.Duration
	timeout   time.Duration
	now       func() time.Time
}

// claim takes the key for the length of the lease if it is free. Either way it
// returns the record that was there before.
func (s store) claim(ctx context.Context, h hold, lease time.Duration) (before record, claimed bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	now := s.now()
	var sends sendCounter
	out, err := s.client.UpdateItem(ctx, &dynamodb.UpdateItemInput{
		TableName:           &s.table,
		Key:                 h.key(),
		UpdateExpression:    aws.String("SET #s = :s, #h = :h, #f = :f, #l = :l, #e = :e"),
		ConditionExpression: aws.String(claimable),
		ExpressionAttributeNames: map[string]string{
			"#s": attrStatus, "#h": attrHolder, "#f": attrFingerprint, "#l": attrLeaseUntil, "#e": TTLAttribute,
		},
		ExpressionAttributeValues: item{
			":s": text(statusInFlight), ":h": text(h.holder), ":f": text(h.fingerprint),
			":l": number(now.Add(lease).UnixMilli()), ":e": secondsRoundedUp(now.Add(max(lease, s.retention))),
			":sec": number(now.Unix()), ":ms": number(now.UnixMilli()),
		},
		ReturnValues:                        types.ReturnValueAllOld,
		ReturnValuesOnConditionCheckFailure: types.ReturnValuesOnConditionCheckFailureAllOld,
	}, sends.install)
	if taken, ok := errors.AsType[*types.ConditionalCheckFailedException](err); ok {
		before, err = parseRecord(taken.Item)
		return before, false, err
	}
	// After a repeat the key may be this request's own, which is no reason for a 409.
	if isConflict(err) && !sends.repeated() {
		return record{}, false, errContended
	}
	if err != nil {
		return record{}, false, fmt.Errorf("claim: %w", err)
	}
	replaced := hold{holder: textOf(out.Attributes[attrHolder])}
	return record{hold: replaced, status: textOf(out.Attributes[attrStatus])}, true, nil
}

// commit applies the writes, and with them the record if there is one. After
// errNotHeld or errContended they will never be applied on top of another commit.
func (s store) commit(ctx context.Context, completed *record, writes []types.TransactWriteItem) error {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	if completed != nil {
		// First, because some engines report only a transaction's first failure.
		writes = slices.Concat([]types.TransactWriteItem{{Put: s.completion(*completed)}}, writes)
	}
	var sends sendCounter
	_, err := s.client.TransactWriteItems(ctx, &dynamodb.TransactWriteItemsInput{
		TransactItems:      writes,
		ClientRequestToken: aws.String(rand.Text()),
	}, sends.install)
	if err == nil {
		return nil
	}
	if cancelled, ok := errors.AsType[*types.TransactionCanceledException](err); ok {
		reasons := cancelled.CancellationReasons
		switch {
		case completed != nil && len(reasons) > 0 && aws.ToString(reasons[0].Code) == "ConditionalCheckFailed":
			return errNotHeld
		case completed == nil && sends.repeated():
			// An earlier send may yet land, and no record would stop a second run from landing too.
		case slices.ContainsFunc(reasons, isContention):
			return errContended
		}
	}
	return fmt.Errorf("commit: %w", err)
}

// save stores the record of a request that staged nothing, at half a transaction's price.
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

// release frees the key. Its condition keeps it from undoing a commit that landed.
func (s store) release(ctx context.Context, h hold) error {
	return s.whileHeld(ctx, "release", func(ctx context.Context) error {
		_, err := s.client.DeleteItem(ctx, &dynamodb.DeleteItemInput{
			TableName:                 &s.table,
			Key:                       h.key(),
			ConditionExpression:       aws.String(stillHeld),
			ExpressionAttributeNames:  heldNames(),
			ExpressionAttributeValues: heldValues(h),
		})
		return err
	})
}

func (s store) read(ctx context.Context, h hold) (record, error) {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	out, err := s.client.GetItem(ctx, &dynamodb.GetItemInput{TableName: &s.table, Key: h.key(), ConsistentRead: aws.Bool(true)})
	if err != nil {
		return record{}, fmt.Errorf("read: %w", err)
	}
	return parseRecord(out.Item)
}

// whileHeld makes a write conditional on stillHeld, waiting out the transaction
// conflicts that the SDK does not retry.
func (s store) whileHeld(ctx context.Context, name string, write func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	err := write(ctx)
	for try := 1; isConflict(err) && try < 4 && backOff(ctx, try); try++ {
		err = write(ctx)
	}
	if _, ok := errors.AsType[*types.ConditionalCheckFailedException](err); ok {
		return errNotHeld
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func (s store) completion(completed record) *types.Put {
	return &types.Put{
		TableName:                 &s.table,
		Item:                      completed.completedItem(s.now().Add(s.retention)),
		ConditionExpression:       aws.String(stillHeld),
		ExpressionAttributeNames:  heldNames(),
		ExpressionAttributeValues: heldValues(completed.hold),
	}
}

func heldNames() map[string]string { return map[string]string{"#s": attrStatus, "#h": attrHolder} }
func heldValues(h hold) item       { return item{":s": text(statusInFlight), ":h": text(h.holder)} }

func isConflict(err error) bool {
	_, ok := errors.AsType[*types.TransactionConflictException](err)
	return ok
}

func isContention(reason types.CancellationReason) bool {
	switch aws.ToString(reason.Code) {
	case "ConditionalCheckFailed", "TransactionConflict", "ThrottlingError", "ProvisionedThroughputExceeded":
		return true
	}
	return false
}

// backOff waits a random time that doubles with each try, and tells whether there is
// time left for another. It draws on crypto/rand, the only global source that a test can seed.
func backOff(ctx context.Context, try int) bool {
	var jitter [1]byte
	rand.Read(jitter[:])
	ceiling := 10 * time.Millisecond << min(try, 5)
	select {
	case <-time.After(ceiling * (time.Duration(jitter[0]) + 1) / 256):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}

// sendCounter tells whether the SDK sent one call more than once, which its errors do not.
type sendCounter struct {
	next  dynamodb.HTTPClient
	sends int
}

func (c *sendCounter) install(o *dynamodb.Options) { c.next, o.HTTPClient = o.HTTPClient, c }
func (c *sendCounter) repeated() bool              { return c.sends > 1 }

func (c *sendCounter) Do(r *http.Request) (*http.Response, error) {
	c.sends++
	return c.next.Do(r)
}
