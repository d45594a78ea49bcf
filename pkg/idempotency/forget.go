package idempotency

import (
	"context"
	"errors"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

// RecordOf returns the [Report.KeyHash] of the running work, or "" if it has no key. Store it with what the work
// stages, to [Guard.Forget] the response later.
func RecordOf(ctx context.Context) string {
	if r, ok := ctx.Value(runKey{}).(*run); ok && r.attempt.claim != nil {
		return r.attempt.claim.id
	}
	return ""
}

// Forget drops the body of a kept response, such as one that shows a person who has been erased. Retries then get 410,
// or [ErrResultNotKept], and run nothing. The items of large steps stay.
//
// ranAt is when the work ran. A record that was kept more than [Config.MaxLease] after that is of a later request under
// the same key, and stays whole.
func (g *Guard) Forget(ctx context.Context, keyHash string, ranAt time.Time) error {
	err := g.store.whileHeld(ctx, "forget", func(ctx context.Context) error {
		_, err := g.cfg.Client.UpdateItem(ctx, &dynamodb.UpdateItemInput{
			TableName: &g.cfg.Table, Key: g.store.table.Key(keyHash),
			UpdateExpression:    aws.String("SET #d = :d REMOVE #b, #z"),
			ConditionExpression: aws.String("#s = :s AND (attribute_not_exists(#e) OR #e <= :e)"),
			ExpressionAttributeNames: map[string]string{
				"#d": attrBodyDropped, "#b": attrBody, "#z": attrGzipBody, "#s": attrStatus, "#e": attrExpiry,
			},
			ExpressionAttributeValues: item{
				":d": &types.AttributeValueMemberBOOL{Value: true}, ":s": text(statusCompleted),
				":e": secondsRoundedUp(ranAt.Add(g.cfg.MaxLease + g.cfg.Retention)),
			},
		})
		return err
	})
	if errors.Is(err, errNotHeld) { // there is no such response
		return nil
	}
	return err
}
