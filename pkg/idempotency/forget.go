package idempotency

import (
	"context"
	"errors"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/pkg/internal/table"
)

// RecordOf returns the [KeyHash] of the running work, or "" if it has no key. Store the hash with the items that the
// work stages, so that you can give it to [Guard.Forget] later.
func RecordOf(ctx context.Context) string {
	if r := runOf(ctx); r != nil && r.claim != nil {
		return r.claim.id
	}
	return ""
}

// Forget removes a stored response's body and headers, and the results of its steps. Use it when a response shows a
// person who has been erased. Retries then get 410, or [ErrResultNotKept], and run nothing.
//
// ranAt is when the work ran. A response that was stored more than [Config.MaxLease] after that time belongs to a later
// request under the same key, and is left alone.
//
// Forget makes one call to DynamoDB, and one more for each large step. It does nothing if the key has no stored
// response. It is safe to call concurrently, and to call again after an error.
//
// A step's result over 512 bytes has an item of its own. Forget cannot find that item in three cases, and it then stays
// until the retention ends: an earlier release stored the response; the attempt that ran the step died, and no later
// attempt reached the step; or the request had more than 3,000 such steps.
func (g *Guard) Forget(ctx context.Context, keyHash string, ranAt time.Time) error {
	latestExpiry := ranAt.Add(g.cfg.MaxLease + g.cfg.Retention)
	out, err := call(ctx, g.store, "forget", g.cfg.Client.UpdateItem, &dynamodb.UpdateItemInput{
		TableName: &g.cfg.Table, Key: g.store.table.Key(keyHash),
		UpdateExpression:    aws.String("SET #d = :d REMOVE #body, #gzip, #headers"),
		ConditionExpression: aws.String("#status = :status AND (attribute_not_exists(#expiry) OR #expiry <= :latest)"),
		ExpressionAttributeNames: map[string]string{
			"#d": "body_dropped", "#body": "body", "#gzip": "gzip_body", "#headers": "headers",
			"#status": "status", "#expiry": "expires_at",
		},
		ExpressionAttributeValues: item{
			":d":      &types.AttributeValueMemberBOOL{Value: true},
			":status": table.Text(statusCompleted), ":latest": table.Number(secondsRoundedUp(latestExpiry)),
		},
		ReturnValues: types.ReturnValueAllNew,
	})
	if errors.Is(err, errConditionFailed) { // there is no such response
		return nil
	}
	if err != nil {
		return err
	}
	forgotten, err := parseRecord(out.Attributes)
	if err != nil {
		return err
	}
	// The list stays in the record, so that a second call can finish what a failed call began.
	for _, key := range forgotten.LargeSteps {
		input := &dynamodb.DeleteItemInput{TableName: &g.cfg.Table, Key: g.store.stepItemKey(keyHash, key)}
		if _, err := call(ctx, g.store, "forget a step", g.cfg.Client.DeleteItem, input); err != nil {
			return err
		}
	}
	return nil
}
