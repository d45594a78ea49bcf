package restore

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/leads"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/pkg/idempotency"
)

func (r *restoration) makeTables(ctx context.Context) error {
	var restored []string
	for _, names := range [][2]string{{r.old.Keys, r.restored.Keys}, {r.old.Leads, r.restored.Leads}} {
		if names[0] == names[1] {
			continue
		}
		if err := r.beginRestore(ctx, names[0], names[1]); err != nil {
			return fmt.Errorf("restore table %s: %w", names[0], err)
		}
		restored = append(restored, names[1])
	}
	for _, name := range restored {
		if err := r.protect(ctx, name); err != nil {
			return fmt.Errorf("set up table %s: %w", name, err)
		}
	}
	if !r.Leads {
		return nil
	}
	if err := dynamo.CreateTables(
		ctx,
		r.DB,
		[]*dynamodb.CreateTableInput{idempotency.TableDefinition(r.restored.Idempotency)},
	); err != nil {
		return err
	}
	for name, attribute := range map[string]string{r.restored.Leads: leads.TTLAttribute, r.restored.Idempotency: idempotency.TTLAttribute} {
		if err := r.expire(ctx, name, attribute); err != nil {
			return fmt.Errorf("set up table %s: %w", name, err)
		}
	}
	return r.copyKeptResponses(ctx)
}

func (r *restoration) beginRestore(ctx context.Context, source, target string) error {
	_, err := r.DB.DescribeTable(ctx, &dynamodb.DescribeTableInput{TableName: &target})
	if _, isMissing := errors.AsType[*types.ResourceNotFoundException](err); !isMissing {
		return err
	}
	_, err = r.DB.RestoreTableToPointInTime(ctx,
		&dynamodb.RestoreTableToPointInTimeInput{SourceTableName: &source, TargetTableName: &target, RestoreDateTime: &r.To})
	// The SDK can have sent the call twice.
	if _, isBegun := errors.AsType[*types.TableAlreadyExistsException](err); isBegun {
		return nil
	}
	return err
}

// await has no time limit, because a restore can take hours.
func (r *restoration) await(ctx context.Context, name string) (*types.TableDescription, error) {
	for started := r.Now(); ; {
		out, err := r.DB.DescribeTable(ctx, &dynamodb.DescribeTableInput{TableName: &name})
		if err != nil {
			return nil, err
		}
		if status := out.Table.TableStatus; status != types.TableStatusCreating && status != types.TableStatusUpdating {
			return out.Table, nil
		}
		fmt.Fprintf(r.Progress, "waiting for table %s, for %s so far\n", name, r.Now().Sub(started).Round(time.Second))
		select {
		case <-time.After(20 * time.Second):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// protect turns on the backups and the deletion protection, which a restored table lacks.
func (r *restoration) protect(ctx context.Context, name string) error {
	table, err := r.await(ctx, name)
	if err != nil {
		return err
	}
	_, err = r.DB.UpdateContinuousBackups(ctx, &dynamodb.UpdateContinuousBackupsInput{
		TableName:                        &name,
		PointInTimeRecoverySpecification: &types.PointInTimeRecoverySpecification{PointInTimeRecoveryEnabled: aws.Bool(true)},
	})
	if err == nil && !aws.ToBool(table.DeletionProtectionEnabled) {
		_, err = r.DB.UpdateTable(
			ctx,
			&dynamodb.UpdateTableInput{TableName: &name, DeletionProtectionEnabled: aws.Bool(true)},
		)
	}
	return err
}

// expire asks first, because DynamoDB refuses to turn on a time to live that is on.
func (r *restoration) expire(ctx context.Context, name, attribute string) error {
	if _, err := r.await(ctx, name); err != nil {
		return err
	}
	out, err := r.DB.DescribeTimeToLive(ctx, &dynamodb.DescribeTimeToLiveInput{TableName: &name})
	if err != nil ||
		(out.TimeToLiveDescription != nil && out.TimeToLiveDescription.TimeToLiveStatus != types.TimeToLiveStatusDisabled) {
		return err
	}
	_, err = r.DB.UpdateTimeToLive(ctx, &dynamodb.UpdateTimeToLiveInput{
		TableName:               &name,
		TimeToLiveSpecification: &types.TimeToLiveSpecification{AttributeName: &attribute, Enabled: aws.Bool(true)},
	})
	return err
}

// copyKeptResponses takes those of the writes that the backup has, so that their retries still replay while the retry
// of a lost write runs. It also takes those that an erasure has emptied, whose retries would bring the person back.
func (r *restoration) copyKeptResponses(ctx context.Context) error {
	fmt.Fprintln(r.Progress, "copying the kept responses")
	pages := dynamodb.NewScanPaginator(
		r.DB,
		&dynamodb.ScanInput{TableName: &r.old.Idempotency, ConsistentRead: aws.Bool(true)},
	)
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return fmt.Errorf("read table %s: %w", r.old.Idempotency, err)
		}
		for _, item := range page.Items {
			if !r.outlivesRestore(item) {
				continue
			}
			// One that is there already can be newer, or have been emptied.
			_, err := r.DB.PutItem(ctx, &dynamodb.PutItemInput{
				TableName: &r.restored.Idempotency, Item: item, ConditionExpression: aws.String("attribute_not_exists(pk)"),
			})
			if _, isThere := errors.AsType[*types.ConditionalCheckFailedException](err); err != nil && !isThere {
				return fmt.Errorf("write to table %s: %w", r.restored.Idempotency, err)
			}
		}
	}
	return nil
}

func (r *restoration) outlivesRestore(item dynamo.Item) bool {
	var record struct {
		Status      string `dynamodbav:"status"`
		BodyDropped bool   `dynamodbav:"body_dropped"`
		ExpiresAt   int64  `dynamodbav:"expires_at"`
	}
	return attributevalue.UnmarshalMap(item, &record) == nil && record.Status == string(idempotency.StateCompleted) &&
		record.ExpiresAt > r.Now().Unix() && (record.BodyDropped || record.ExpiresAt <= r.To.Add(api.Retention).Unix())
}
