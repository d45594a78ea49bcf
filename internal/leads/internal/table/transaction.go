package table

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/dynamo"
)

// A Condition is what must hold of an item for a transaction to commit. The zero value always holds.
type Condition struct {
	expression *string
	names      map[string]string
	values     dynamo.Item
}

// The conditions that need no value.
var (
	Always  = Condition{}
	Absent  = Condition{expression: aws.String("attribute_not_exists(pk)")}
	Present = Condition{expression: aws.String("attribute_exists(pk)")}
	never   = Condition{expression: aws.String("attribute_exists(pk) AND attribute_not_exists(pk)")}
)

// Equals holds while an attribute has the value.
func Equals(attribute string, value types.AttributeValue) Condition {
	return Condition{
		expression: aws.String("#a = :n"),
		names:      map[string]string{"#a": attribute},
		values:     dynamo.Item{":n": value},
	}
}

// Unchanged holds while the lead's own item has the revision that was read.
func Unchanged(l lead.Lead) Condition {
	if l.Revision == 0 {
		return Absent
	}
	return Equals("revision", dynamo.Number(l.Revision))
}

// AsRead holds while an item exists and has the given attributes as it had them, or lacks them. For no item it is Absent.
func AsRead(item dynamo.Item, attributes ...string) Condition {
	if item == nil {
		return Absent
	}
	c := Condition{names: map[string]string{}}
	terms := []string{*Present.expression}
	for _, name := range attributes {
		if c.names["#"+name] = name; item[name] == nil {
			terms = append(terms, "attribute_not_exists(#"+name+")")
			continue
		}
		if c.values == nil {
			c.values = dynamo.Item{}
		}
		c.values[":"+name], terms = item[name], append(terms, "#"+name+" = :"+name)
	}
	c.expression = new(strings.Join(terms, " AND "))
	return c
}

// Writes are the actions of one DynamoDB transaction.
type Writes = []types.TransactWriteItem

// A Transaction collects the writes of one change, and the first error in making them.
type Transaction struct {
	Partition
	At     time.Time
	Writes Writes
	Err    error
	// RestsOnActivities makes the conditions on leads fail even if they have only gained an activity.
	RestsOnActivities bool
	// IsUnwatched tells that the agency has just been found to have no webhooks, so its changes need no reminder.
	IsUnwatched bool
}

// Begin starts a transaction, dated now.
func (p Partition) Begin() *Transaction {
	return &Transaction{Partition: p, At: p.Now().UTC().Truncate(time.Millisecond)}
}

// Put stores a value of an item type.
func (t *Transaction) Put(sortKey string, record any, c Condition) {
	item, err := attributevalue.MarshalMap(record)
	if err != nil {
		t.Err = err
		return
	}
	t.PutItem(sortKey, item, c)
}

// PutItem stores an item, and sets its key.
func (t *Transaction) PutItem(sortKey string, item dynamo.Item, c Condition) {
	item["pk"], item["sk"] = dynamo.Text(t.AgencyID), dynamo.Text(sortKey)
	t.Writes = append(t.Writes, types.TransactWriteItem{Put: &types.Put{
		TableName: &t.name, Item: item,
		ConditionExpression: c.expression, ExpressionAttributeNames: c.names, ExpressionAttributeValues: c.values,
	}})
}

// set changes one attribute of an item.
func (t *Transaction) set(sortKey, attribute, value string, c Condition) {
	names, values := map[string]string{"#set": attribute}, dynamo.Item{":set": dynamo.Text(value)}
	maps.Copy(names, c.names)
	maps.Copy(values, c.values)
	t.Writes = append(t.Writes, types.TransactWriteItem{Update: &types.Update{
		TableName: &t.name, Key: t.key(sortKey), UpdateExpression: aws.String("SET #set = :set"),
		ConditionExpression: c.expression, ExpressionAttributeNames: names, ExpressionAttributeValues: values,
	}})
}

// Delete removes an item.
func (t *Transaction) Delete(sortKey string, c Condition) {
	t.Writes = append(t.Writes, types.TransactWriteItem{Delete: &types.Delete{
		TableName: &t.name, Key: t.key(sortKey),
		ConditionExpression: c.expression, ExpressionAttributeNames: c.names, ExpressionAttributeValues: c.values,
	}})
}

// Check makes the transaction depend on an item that it does not write.
func (t *Transaction) Check(sortKey string, c Condition) {
	t.Writes = append(t.Writes, types.TransactWriteItem{ConditionCheck: &types.ConditionCheck{
		TableName: &t.name, Key: t.key(sortKey),
		ConditionExpression: c.expression, ExpressionAttributeNames: c.names, ExpressionAttributeValues: c.values,
	}})
}

// Commit applies a transaction that cannot wait for the end of the request. If DynamoDB cancels it, nothing was
// written, and the caller can read again and retry.
func (t *Transaction) Commit(ctx context.Context) (committed bool, err error) {
	if t.Err != nil {
		return false, t.Err
	}
	_, err = t.db.TransactWriteItems(ctx, &dynamodb.TransactWriteItemsInput{TransactItems: t.Writes})
	if cancelled, ok := errors.AsType[*types.TransactionCanceledException](err); ok {
		isInvalid := func(r types.CancellationReason) bool { return aws.ToString(r.Code) == "ValidationError" }
		if !slices.ContainsFunc(cancelled.CancellationReasons, isInvalid) {
			return false, nil
		}
	}
	return err == nil, err
}

// WritesTo tells whether the transaction has an action on an item.
func (t *Transaction) WritesTo(sortKey string) bool {
	return slices.ContainsFunc(t.Writes, func(w types.TransactWriteItem) bool { return targetOf(w) == sortKey })
}

// targetOf returns the sort key of the item that an action is about.
func targetOf(w types.TransactWriteItem) string {
	switch {
	case w.Put != nil:
		return SortKeyOf(w.Put.Item)
	case w.Update != nil:
		return SortKeyOf(w.Update.Key)
	case w.Delete != nil:
		return SortKeyOf(w.Delete.Key)
	case w.ConditionCheck != nil:
		return SortKeyOf(w.ConditionCheck.Key)
	}
	return ""
}

// in adds writes on another partition.
func (t *Transaction) in(other Partition, write func(*Transaction)) {
	inner := other.Begin()
	write(inner)
	t.Writes, t.Err = append(t.Writes, inner.Writes...), errors.Join(t.Err, inner.Err)
}
