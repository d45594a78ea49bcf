package webhooks

import (
	"context"
	"crypto/rand"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/each"
)

// A job needs one of a few slots. When every slot is taken, an agency goes in a queue, from which a running job takes
// it. Neither is needed for correctness: the schedule finds any change that was not delivered.
const (
	slotsPartition = "webhook_slots"
	queuePartition = "webhook_queue"

	// maxJobs is the number of slots. A new AWS account may have only ten Lambda instances in all, and cannot reserve
	// any, so slow receivers must not be able to take the instances that the API needs.
	maxJobs = 3
)

// A Slot is a job's permission to run. It expires after WorkTime, so a job that dies does not keep it.
type Slot struct {
	Number int `json:"number"`
	// Owner is a random token, which stops a job from releasing a slot that has since gone to another.
	Owner string `json:"owner"`
}

func (slot Slot) key() dynamo.Item { return keyOf(slotsPartition, strconv.Itoa(slot.Number)) }

// claimSlot returns a free slot, or nil if all are taken.
func (s *Store) claimSlot(ctx context.Context) (*Slot, error) {
	now := s.now()
	for number := range maxJobs {
		slot := Slot{Number: number, Owner: rand.Text()}
		item := slot.key()
		item["holder"] = dynamo.Text(slot.Owner)
		item["lease_until"] = dynamo.Number(int(now.Add(WorkTime).Unix()))
		_, err := s.db.PutItem(ctx, &dynamodb.PutItemInput{
			TableName: &s.table,
			Item:      item,
			// The last term is for a write that the SDK repeats after a lost response.
			ConditionExpression:       aws.String("attribute_not_exists(pk) OR lease_until <= :now OR holder = :owner"),
			ExpressionAttributeValues: dynamo.Item{":now": dynamo.Number(int(now.Unix())), ":owner": item["holder"]},
		})
		claimed, err := wasApplied(err)
		if err != nil {
			return nil, err
		}
		if claimed {
			return &slot, nil
		}
	}
	return nil, nil
}

func (s *Store) releaseSlot(ctx context.Context, slot Slot) error {
	_, err := s.db.DeleteItem(context.WithoutCancel(ctx), &dynamodb.DeleteItemInput{
		TableName:                 &s.table,
		Key:                       slot.key(),
		ConditionExpression:       aws.String("holder = :owner"),
		ExpressionAttributeValues: dynamo.Item{":owner": dynamo.Text(slot.Owner)},
	})
	_, err = wasApplied(err)
	return err
}

func (s *Store) enqueue(ctx context.Context, agencyIDs []string) error {
	return s.putAll(ctx, each.Map(agencyIDs, func(id string) dynamo.Item { return keyOf(queuePartition, id) }))
}

// dequeue takes up to limit agencies out of the queue. Two jobs can take the same agency, which is harmless, because
// each endpoint has a lease.
func (s *Store) dequeue(ctx context.Context, limit int) ([]string, error) {
	entries, err := s.query(ctx, queuePartition, limit)
	if err != nil {
		return nil, err
	}
	return each.Map(entries, sortKeyOf), s.deleteAll(ctx, entries)
}
