package webhooks

import (
	"context"
	"crypto/rand"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/each"
)

// AgenciesPartition is the partition key of the list of agencies that have an enabled endpoint. The sort key is the
// agency's id. The schedule goes through this list, and the stream triggers a job whenever an entry is written.
//
// An agency is added in the same transaction that creates or edits its endpoint. The schedule removes the agency once
// it has no enabled endpoint left, whether the last was deleted, disabled by the agency or disabled by its failures.
const AgenciesPartition = "webhook_agencies"

// putAndList returns the writes that store an endpoint and, if it is enabled, put its agency on the list.
func (s *Store) putAndList(e *Endpoint) []types.TransactWriteItem {
	writes := []types.TransactWriteItem{{Put: s.put(e)}}
	if e.IsDisabled {
		return writes
	}
	return append(writes, types.TransactWriteItem{Put: &types.Put{TableName: &s.table, Item: listEntry(e.AgencyID)}})
}

func listEntry(agencyID string) dynamo.Item {
	entry := keyOf(AgenciesPartition, agencyID)
	// A stream leaves out a write that changes nothing, so the entry must differ each time.
	entry["version"] = dynamo.Text(rand.Text())
	return entry
}

func (s *Store) listedAgencies(ctx context.Context) ([]string, error) {
	entries, err := s.query(ctx, AgenciesPartition, noLimit)
	return each.Map(entries, sortKeyOf), err
}

// unlist takes an agency off the list, unless it has gained an enabled endpoint since the caller looked.
func (s *Store) unlist(ctx context.Context, agencyID string) error {
	writes := []types.TransactWriteItem{
		{Delete: &types.Delete{TableName: &s.table, Key: keyOf(AgenciesPartition, agencyID)}},
	}
	for _, position := range positions() {
		writes = append(writes, types.TransactWriteItem{ConditionCheck: &types.ConditionCheck{
			TableName:                &s.table,
			Key:                      keyOf(endpointsPartition(agencyID), position),
			ConditionExpression:      aws.String("attribute_not_exists(pk) OR attribute_exists(#disabled)"),
			ExpressionAttributeNames: map[string]string{"#disabled": "disabled"},
		}})
	}
	_, err := dynamo.Commit(ctx, s.db, writes)
	return err
}

// DeleteAgency removes all of an agency's endpoints, which stops its deliveries. It is safe to repeat.
func (s *Store) DeleteAgency(ctx context.Context, agencyID string) error {
	keys := []dynamo.Item{keyOf(AgenciesPartition, agencyID), keyOf(queuePartition, agencyID)}
	for _, position := range positions() {
		keys = append(keys, keyOf(endpointsPartition(agencyID), position))
	}
	return s.deleteAll(ctx, keys)
}
