package restore

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/pkg/idempotency"
)

// copyStoredResponses fills the new idempotency table from the old one, which has no backups.
func (r *restoration) copyStoredResponses(ctx context.Context) error {
	fmt.Fprintln(r.Progress, "copying the stored responses")
	source := r.old.tables.Idempotency
	target := r.restored.tables.Idempotency
	pages := dynamodb.NewScanPaginator(r.DB, &dynamodb.ScanInput{TableName: &source, ConsistentRead: aws.Bool(true)})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return fmt.Errorf("read table %s: %w", source, err)
		}
		for _, item := range page.Items {
			if !r.shouldCopy(item) {
				continue
			}
			// A record that is already in the new table can be newer, or an erasure can have emptied it.
			_, err := r.DB.PutItem(ctx, &dynamodb.PutItemInput{
				TableName:           &target,
				Item:                item,
				ConditionExpression: aws.String("attribute_not_exists(pk)"),
			})
			if err != nil && !is[*types.ConditionalCheckFailedException](err) {
				return fmt.Errorf("write to table %s: %w", target, err)
			}
		}
	}
	return nil
}

// shouldCopy selects two kinds of stored response. The first is a response to a write that the backup has, whose retry
// must still be replayed. The second is a response that an erasure has emptied, whose retry would otherwise bring the
// person back. The response to a write that the restore loses is left out, so that a retry makes the write again.
func (r *restoration) shouldCopy(item dynamo.Item) bool {
	var record struct {
		Status      idempotency.State `dynamodbav:"status"`
		BodyDropped bool              `dynamodbav:"body_dropped"`
		ExpiresAt   int64             `dynamodbav:"expires_at"`
	}
	if err := attributevalue.UnmarshalMap(item, &record); err != nil {
		return false
	}
	isLive := record.Status == idempotency.StateCompleted && record.ExpiresAt > r.Now().Unix()
	isInBackup := record.ExpiresAt <= r.To.Add(api.Retention).Unix()
	return isLive && (isInBackup || record.BodyDropped)
}
