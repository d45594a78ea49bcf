package partition

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/internal/platform/dynamo"
)

// Writes are the actions of one DynamoDB transaction. They can come from several partitions.
type Writes = []types.TransactWriteItem

// Put returns the action that stores a value, which is a struct of package item or a [dynamo.Item].
// It panics on a type that cannot be stored, which is a mistake in the program.
func (p Partition) Put(sortKey string, value any, c Condition) types.TransactWriteItem {
	item := p.keyOf(sortKey)
	attributes, isItem := value.(dynamo.Item)
	if !isItem {
		var err error
		attributes, err = attributevalue.MarshalMap(value)
		if err != nil {
			panic(err)
		}
	}
	for name, attribute := range attributes {
		if item[name] == nil {
			item[name] = attribute
		}
	}
	return types.TransactWriteItem{Put: &types.Put{
		TableName:                 &p.Table,
		Item:                      item,
		ConditionExpression:       c.expression,
		ExpressionAttributeNames:  c.names,
		ExpressionAttributeValues: c.values,
	}}
}

// Set returns the action that sets some string attributes of an item, and leaves the others as they are.
func (p Partition) Set(sortKey string, attributes map[string]string, c Condition) types.TransactWriteItem {
	names := map[string]string{}
	values := dynamo.Item{}
	maps.Copy(names, c.names)
	maps.Copy(values, c.values)
	var assignments []string
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		names["#"+name] = name
		values[":new_"+name] = dynamo.Text(attributes[name])
		assignments = append(assignments, "#"+name+" = :new_"+name)
	}
	return types.TransactWriteItem{Update: &types.Update{
		TableName:                 &p.Table,
		Key:                       p.keyOf(sortKey),
		UpdateExpression:          aws.String("SET " + strings.Join(assignments, ", ")),
		ConditionExpression:       c.expression,
		ExpressionAttributeNames:  names,
		ExpressionAttributeValues: values,
	}}
}

// Delete returns the action that removes an item.
func (p Partition) Delete(sortKey string, c Condition) types.TransactWriteItem {
	return types.TransactWriteItem{Delete: &types.Delete{
		TableName:                 &p.Table,
		Key:                       p.keyOf(sortKey),
		ConditionExpression:       c.expression,
		ExpressionAttributeNames:  c.names,
		ExpressionAttributeValues: c.values,
	}}
}

// Check returns the action that makes a transaction depend on an item which it does not write.
func (p Partition) Check(sortKey string, c Condition) types.TransactWriteItem {
	return types.TransactWriteItem{ConditionCheck: &types.ConditionCheck{
		TableName:                 &p.Table,
		Key:                       p.keyOf(sortKey),
		ConditionExpression:       c.expression,
		ExpressionAttributeNames:  c.names,
		ExpressionAttributeValues: c.values,
	}}
}

// Includes reports whether the writes have an action on the item with the sort key. DynamoDB allows a transaction only
// one action on each item.
func Includes(writes Writes, sortKey string) bool {
	return slices.ContainsFunc(writes, func(w types.TransactWriteItem) bool { return SortKeyOf(targetOf(w)) == sortKey })
}

func targetOf(w types.TransactWriteItem) dynamo.Item {
	switch {
	case w.Put != nil:
		return w.Put.Item
	case w.Update != nil:
		return w.Update.Key
	case w.Delete != nil:
		return w.Delete.Key
	}
	return w.ConditionCheck.Key
}

// Commit applies the writes as one transaction. If DynamoDB cancels it, Commit returns false and no error: nothing was
// written, and the caller can read again and retry.
func (p Partition) Commit(ctx context.Context, writes Writes) (committed bool, err error) {
	return dynamo.Commit(ctx, p.DB, writes)
}

// Apply commits writes that have no conditions, and retries after a conflict. It uses one transaction for every
// [MaxActions] writes.
func (p Partition) Apply(ctx context.Context, writes ...types.TransactWriteItem) error {
	for chunk := range slices.Chunk(writes, MaxActions) {
		err := dynamo.UntilDone(ctx, func() (bool, error) { return p.Commit(ctx, chunk) })
		if err != nil {
			return err
		}
	}
	return nil
}
