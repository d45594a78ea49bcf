package engine

import (
	"context"
	"maps"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/truora/minidyn/server"
)

// An action is what a request does to one item.
type action struct {
	table *string
	// key is the whole item if isPut is set.
	key               item
	isPut, writes     bool
	condition, update *string
	names             map[string]string
}

// onItems loads the items that a request names into minidyn, and runs the request there. If the request succeeds, the
// items that it wrote are stored.
func onItems[In, Out any](
	ctx context.Context,
	e *Engine,
	in *In,
	run func(context.Context, *In) (*Out, error),
	actions ...action,
) (*Out, error) {
	if err := e.checkLimits(actions); err != nil {
		return nil, err
	}
	for _, a := range actions {
		if before := e.stored(a.table, a.key); before != nil {
			if err := e.load(ctx, e.tables[*a.table], before); err != nil {
				return nil, err
			}
		}
	}
	out, err := run(ctx, in)
	if err != nil {
		return nil, err
	}
	// Nothing is stored until every item is known to be within the limit.
	var changes []Change
	for _, a := range actions {
		if a.writes {
			change, err := e.takeBack(ctx, a)
			if err != nil {
				return nil, err
			}
			changes = append(changes, change)
		}
	}
	for _, c := range changes {
		e.tables[c.Table].set(c.Key, c.Item)
		if e.watch != nil {
			e.watch(c)
		}
	}
	return out, nil
}

// stored returns an item, or nil if the item or its table is missing. minidyn reports a missing table later.
func (e *Engine) stored(name *string, key item) item {
	if t := e.tables[aws.ToString(name)]; t != nil {
		return t.get(key)
	}
	return nil
}

// takeBack reads an item back from minidyn after a write.
func (e *Engine) takeBack(ctx context.Context, a action) (Change, error) {
	t := e.tables[*a.table]
	after, err := e.scratch.GetItem(ctx, &server.GetItemInput{TableName: a.table, Key: t.keyOf(a.key)})
	if err != nil {
		return Change{}, err
	}
	for _, name := range a.removed() {
		delete(after.Item, name)
	}
	if sizeOf(after.Item) > maxItemBytes {
		return Change{}, invalid("Item size has exceeded the maximum allowed size")
	}
	return Change{Table: t.name, Key: t.keyOf(a.key), Item: after.Item}, nil
}

func (e *Engine) getItem(ctx context.Context, in *server.GetItemInput) (*server.GetItemOutput, error) {
	return onItems(ctx, e, in, e.scratch.GetItem, action{table: in.TableName, key: in.Key})
}

func (e *Engine) batchGetItem(ctx context.Context, in *server.BatchGetItemInput) (*server.BatchGetItemOutput, error) {
	var actions []action
	for name, request := range in.RequestItems {
		for _, key := range request.Keys {
			actions = append(actions, action{table: &name, key: key})
		}
	}
	return onItems(ctx, e, in, e.scratch.BatchGetItem, actions...)
}

func (e *Engine) transactGetItems(
	ctx context.Context,
	in *server.TransactGetItemsInput,
) (*server.TransactGetItemsOutput, error) {
	var actions []action
	for _, request := range in.TransactItems {
		if request.Get != nil {
			actions = append(actions, action{table: request.Get.TableName, key: request.Get.Key})
		}
	}
	return onItems(ctx, e, in, e.scratch.TransactGetItems, actions...)
}

func (e *Engine) putItem(ctx context.Context, in *server.PutItemInput) (*server.PutItemOutput, error) {
	before := e.stored(in.TableName, in.Item)
	_, err := onItems(ctx, e, in, e.scratch.PutItem,
		action{table: in.TableName, key: in.Item, isPut: true, writes: true, condition: in.ConditionExpression})
	out := &server.PutItemOutput{}
	if in.ReturnValues == types.ReturnValueAllOld {
		out.Attributes = before
	}
	return out, withOldItem(err, in.ReturnValuesOnConditionCheckFailure, before)
}

func (e *Engine) deleteItem(ctx context.Context, in *server.DeleteItemInput) (*server.DeleteItemOutput, error) {
	before := e.stored(in.TableName, in.Key)
	out, err := onItems(ctx, e, in, e.scratch.DeleteItem,
		action{table: in.TableName, key: in.Key, writes: true, condition: in.ConditionExpression})
	return out, withOldItem(err, in.ReturnValuesOnConditionCheckFailure, before)
}

func (e *Engine) updateItem(ctx context.Context, in *server.UpdateItemInput) (*server.UpdateItemOutput, error) {
	before := e.stored(in.TableName, in.Key)
	a := action{
		table: in.TableName, key: in.Key, writes: true,
		condition: in.ConditionExpression, update: in.UpdateExpression, names: in.ExpressionAttributeNames,
	}
	out, err := onItems(ctx, e, in, e.scratch.UpdateItem, a)
	if err != nil {
		return nil, withOldItem(err, in.ReturnValuesOnConditionCheckFailure, before)
	}
	switch in.ReturnValues {
	case types.ReturnValueAllNew:
		out.Attributes = e.stored(in.TableName, in.Key)
	case types.ReturnValueAllOld:
		out.Attributes = before
	case types.ReturnValueUpdatedOld:
		old := item{}
		maps.Copy(old, out.Attributes)
		for _, name := range a.removed() {
			if before[name] != nil {
				old[name] = before[name]
			}
		}
		out.Attributes = old
	}
	return out, nil
}

func (e *Engine) batchWriteItem(
	ctx context.Context,
	in *server.BatchWriteItemInput,
) (*server.BatchWriteItemOutput, error) {
	var actions []action
	for name, requests := range in.RequestItems {
		for _, request := range requests {
			if request.PutRequest != nil {
				actions = append(actions, action{table: &name, key: request.PutRequest.Item, isPut: true, writes: true})
			} else if request.DeleteRequest != nil {
				actions = append(actions, action{table: &name, key: request.DeleteRequest.Key, writes: true})
			}
		}
	}
	return onItems(ctx, e, in, e.scratch.BatchWriteItem, actions...)
}

func (e *Engine) transactWriteItems(
	ctx context.Context,
	in *server.TransactWriteItemsInput,
) (*server.TransactWriteItemsOutput, error) {
	actions := make([]action, len(in.TransactItems))
	onFailure := make([]types.ReturnValuesOnConditionCheckFailure, len(actions))
	for i, w := range in.TransactItems {
		switch {
		case w.Put != nil:
			actions[i] = action{
				table:     w.Put.TableName,
				key:       w.Put.Item,
				isPut:     true,
				writes:    true,
				condition: w.Put.ConditionExpression,
			}
			onFailure[i] = w.Put.ReturnValuesOnConditionCheckFailure
		case w.Update != nil:
			actions[i] = action{
				table: w.Update.TableName, key: w.Update.Key, writes: true, condition: w.Update.ConditionExpression,
				update: w.Update.UpdateExpression, names: w.Update.ExpressionAttributeNames,
			}
			onFailure[i] = w.Update.ReturnValuesOnConditionCheckFailure
		case w.Delete != nil:
			actions[i] = action{
				table: w.Delete.TableName, key: w.Delete.Key, writes: true, condition: w.Delete.ConditionExpression,
			}
			onFailure[i] = w.Delete.ReturnValuesOnConditionCheckFailure
		case w.ConditionCheck != nil:
			check := w.ConditionCheck
			actions[i] = action{table: check.TableName, key: check.Key, condition: check.ConditionExpression}
			onFailure[i] = check.ReturnValuesOnConditionCheckFailure
		}
	}
	out, err := onItems(ctx, e, in, e.scratch.TransactWriteItems, actions...)
	if err == nil {
		return out, nil
	}
	failure := exceptionOf(err)
	for i, r := range failure.Reasons {
		if r.Code == "ConditionalCheckFailed" && onFailure[i] == types.ReturnValuesOnConditionCheckFailureAllOld {
			failure.Reasons[i].Item = e.stored(actions[i].table, actions[i].key)
		}
	}
	return nil, failure
}
