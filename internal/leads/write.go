package leads

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/internal/leads/contact"
	"letsrealty.io/api/internal/platform/dynamo"
)

// A condition is what must hold of an item for a transaction to commit. The zero value always holds.
type condition struct {
	expression *string
	names      map[string]string
	values     dynamo.Item
}

var (
	always  = condition{}
	absent  = condition{expression: aws.String("attribute_not_exists(pk)")}
	present = condition{expression: aws.String("attribute_exists(pk)")}
)

func equals(attribute string, n int) condition {
	return condition{
		expression: aws.String("#a = :n"),
		names:      map[string]string{"#a": attribute},
		values:     dynamo.Item{":n": dynamo.Number(n)},
	}
}

// unchanged holds while the lead's own item is as it was read.
func unchanged(lead Lead) condition {
	if lead.Revision == 0 {
		return absent
	}
	return equals("revision", lead.Revision)
}

// A transaction collects the writes of one change.
type transaction struct {
	Book
	at     time.Time
	writes Writes
	err    error
}

func (b Book) begin() *transaction { return &transaction{Book: b, at: b.timestamp()} }

func (t *transaction) put(sortKey string, record any, c condition) {
	item, err := attributevalue.MarshalMap(record)
	if err != nil {
		t.err = err
		return
	}
	item["pk"], item["sk"] = dynamo.Text(t.agencyID), dynamo.Text(sortKey)
	t.writes = append(t.writes, types.TransactWriteItem{Put: &types.Put{
		TableName: &t.table, Item: item,
		ConditionExpression: c.expression, ExpressionAttributeNames: c.names, ExpressionAttributeValues: c.values,
	}})
}

func (t *transaction) delete(sortKey string, c condition) {
	t.writes = append(t.writes, types.TransactWriteItem{Delete: &types.Delete{
		TableName: &t.table, Key: t.key(sortKey),
		ConditionExpression: c.expression, ExpressionAttributeNames: c.names, ExpressionAttributeValues: c.values,
	}})
}

func (t *transaction) check(sortKey string, c condition) {
	t.writes = append(t.writes, types.TransactWriteItem{ConditionCheck: &types.ConditionCheck{
		TableName: &t.table, Key: t.key(sortKey),
		ConditionExpression: c.expression, ExpressionAttributeNames: c.names, ExpressionAttributeValues: c.values,
	}})
}

// save stores the next revision of a lead, and its copies. held are the keys of the contacts that the leads in
// this transaction had when they were read. The conditions on those leads cover them; any other must be free.
func (t *transaction) save(before Lead, lead *Lead, held []string) {
	lead.Revision, lead.UpdatedAt, lead.rewritten = before.Revision+1, t.at, false
	// Instances' clocks differ, and updated_at must not go back.
	if lead.UpdatedAt.Before(before.UpdatedAt) {
		lead.UpdatedAt = before.UpdatedAt
	}
	if spare := itemOf(*lead).extras; spare.present() {
		lead.Revision = max(lead.Revision, revisionWithExtras)
		t.put(extraKey(lead.ID), spare, always)
	} else if itemOf(before).present() {
		t.delete(extraKey(lead.ID), always)
	}
	item, keys := itemOf(*lead), lead.contactKeys()
	t.put(lead.ID, item, unchanged(before))
	for _, key := range keys {
		if slices.Contains(held, key) {
			t.put(key, item, always)
		} else {
			t.put(key, item, absent)
		}
	}
	for _, key := range held {
		if !slices.Contains(keys, key) {
			t.delete(key, always)
		}
	}
	// Another request could be storing a new phone under its other spelling at the same moment.
	touched := slices.Concat(held, keys)
	for _, phone := range lead.Phones {
		if slices.Contains(held, contactKey(contact.Phone, phone)) {
			continue
		}
		twin := contact.Stored(contact.Phone, phone).Twin
		if key := contactKey(contact.Phone, twin); twin != "" && !slices.Contains(touched, key) {
			t.check(key, absent)
		}
	}
}

// remove deletes a lead's own items. Its copies are the caller's to move or delete.
func (t *transaction) remove(lead Lead) {
	t.delete(lead.ID, unchanged(lead))
	if itemOf(lead).present() {
		t.delete(extraKey(lead.ID), always)
	}
}

func (t *transaction) addActivity(activity Activity) {
	t.put(activityPrefix(activity.LeadID)+activity.ID, activityItemOf(activity), absent)
}

// commit applies a transaction that cannot wait for the end of the request. If DynamoDB cancels it, nothing was
// written, and the caller can read again and retry.
func (t *transaction) commit(ctx context.Context) (committed bool, err error) {
	if t.err != nil {
		return false, t.err
	}
	_, err = t.db.TransactWriteItems(ctx, &dynamodb.TransactWriteItemsInput{TransactItems: t.writes})
	if cancelled, ok := errors.AsType[*types.TransactionCanceledException](err); ok {
		isInvalid := func(r types.CancellationReason) bool { return aws.ToString(r.Code) == "ValidationError" }
		if !slices.ContainsFunc(cancelled.CancellationReasons, isInvalid) {
			return false, nil
		}
	}
	return err == nil, err
}
