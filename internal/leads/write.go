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
	never   = condition{expression: aws.String("attribute_exists(pk) AND attribute_not_exists(pk)")}
)

func equals(attribute string, value types.AttributeValue) condition {
	return condition{
		expression: aws.String("#a = :n"),
		names:      map[string]string{"#a": attribute},
		values:     dynamo.Item{":n": value},
	}
}

// unchanged holds while the lead's own item is as it was read.
func unchanged(lead Lead) condition {
	if lead.Revision == 0 {
		return absent
	}
	return equals("revision", dynamo.Number(lead.Revision))
}

// A transaction collects the writes of one change.
type transaction struct {
	Agency
	at     time.Time
	writes Writes
	err    error
}

func (b Agency) begin() *transaction { return &transaction{Agency: b, at: b.timestamp()} }

func (t *transaction) put(sortKey string, record any, c condition) {
	item, err := attributevalue.MarshalMap(record)
	if err != nil {
		t.err = err
		return
	}
	t.putItem(sortKey, item, c)
}

func (t *transaction) putItem(sortKey string, item dynamo.Item, c condition) {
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
