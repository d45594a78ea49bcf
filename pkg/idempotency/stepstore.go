package idempotency

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

// saveStep also binds the record, in case the attempt dies.
func (s store) saveStep(ctx context.Context, c claim, key string, result []byte) error {
	attributes := stepAttributes(map[string][]byte{key: result})
	attributes[attrBound] = text(c.identity())
	return s.set(ctx, "record a step", c, attributes)
}

// saveStepItem stores a large step in an item of its own, because DynamoDB bills each write for its whole item. The
// first result stays, so an attempt that has lost its key cannot replace one that another has gone on with.
func (s store) saveStepItem(ctx context.Context, c claim, key string, result []byte) error {
	stored := s.stepItemKey(c, key)
	stored[attrHolder], stored[s.table.TTL] = text(c.holder), s.expiryAfter(s.now())
	stored[attrBody] = &types.AttributeValueMemberB{Value: result}
	return s.whileHeld(ctx, "record a step", func(ctx context.Context) error {
		_, err := s.client.PutItem(ctx, &dynamodb.PutItemInput{
			TableName: &s.table.Name, Item: stored,
			ConditionExpression:       aws.String("attribute_not_exists(#h) OR #h = :h"),
			ExpressionAttributeNames:  map[string]string{"#h": attrHolder},
			ExpressionAttributeValues: item{":h": text(c.holder)},
		})
		return err
	})
}

// readStepItem returns nil if the step has no item.
func (s store) readStepItem(ctx context.Context, c claim, key string) (*stepResult, error) {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	out, err := s.client.GetItem(ctx,
		&dynamodb.GetItemInput{TableName: &s.table.Name, Key: s.stepItemKey(c, key), ConsistentRead: aws.Bool(true)})
	if err != nil {
		return nil, explain("read a step", err)
	}
	if body, ok := out.Item[attrBody].(*types.AttributeValueMemberB); ok {
		return decodeStep(body.Value), nil
	}
	return nil, nil
}

func (s store) stepItemKey(c claim, key string) item { return s.table.Key(c.id + "#" + key) }
