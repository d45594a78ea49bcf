package restore

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/cenkalti/backoff/v5"

	"letsrealty.io/api/internal/leads"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/pkg/idempotency"
)

// ErrNoBackup means that DynamoDB has no backup of a table for the requested time.
var ErrNoBackup = errors.New("there is no backup for that time")

const (
	pollInterval = 20 * time.Second
	// notReadyLimit is how long a call is retried while DynamoDB says that a new table is not ready for it.
	notReadyLimit = 20 * time.Minute
)

// A setting turns on something that a restored table lacks. It does nothing if that is already on.
type setting func(context.Context, *types.TableDescription) error

// makeTables restores the tables, and gives them the settings that the template gives to the stack's own tables.
func (r *restoration) makeTables(ctx context.Context) error {
	old := r.old.tables
	restored := r.restored.tables
	// Both restores begin before either is awaited, so that DynamoDB works on them at the same time.
	if r.Leads {
		if err := r.beginRestore(ctx, old.Leads, restored.Leads); err != nil {
			return err
		}
	}
	if r.Keys {
		if err := r.beginRestore(ctx, old.Keys, restored.Keys); err != nil {
			return err
		}
		if err := r.setUp(ctx, restored.Keys, r.backups, r.deletionProtection); err != nil {
			return err
		}
	}
	if !r.Leads {
		return nil
	}
	err := r.setUp(ctx, restored.Leads, r.backups, r.deletionProtection, r.stream, r.timeToLive(leads.TTLAttribute))
	if err != nil {
		return err
	}
	definition := idempotency.TableDefinition(restored.Idempotency)
	if err := dynamo.CreateTables(ctx, r.DB, []*dynamodb.CreateTableInput{definition}); err != nil {
		return err
	}
	if err := r.setUp(ctx, restored.Idempotency, r.timeToLive(idempotency.TTLAttribute)); err != nil {
		return err
	}
	return r.copyStoredResponses(ctx)
}

// beginRestore asks DynamoDB to restore a table, unless an earlier run has.
func (r *restoration) beginRestore(ctx context.Context, source, target string) error {
	_, err := r.DB.DescribeTable(ctx, &dynamodb.DescribeTableInput{TableName: &target})
	if is[*types.ResourceNotFoundException](err) {
		_, err = r.DB.RestoreTableToPointInTime(ctx, &dynamodb.RestoreTableToPointInTimeInput{
			SourceTableName: &source,
			TargetTableName: &target,
			RestoreDateTime: &r.To,
		})
	}
	switch {
	case err == nil:
		return nil
	case is[*types.TableAlreadyExistsException](err), is[*types.TableInUseException](err):
		return nil // the SDK sent the call twice, or an earlier run's table was not visible yet
	case is[*types.InvalidRestoreTimeException](err):
		return fmt.Errorf("restore table %s: %w: --to is either too early (more than 35 days ago, or before the "+
			"table's backups were turned on) or too late (within about the last 5 minutes). For the exact range, run: "+
			"aws dynamodb describe-continuous-backups --table-name %[1]s", source, ErrNoBackup)
	default:
		return fmt.Errorf("restore table %s: %w", source, err)
	}
}

// setUp applies the settings one at a time, because DynamoDB refuses a change while the table is busy with another.
func (r *restoration) setUp(ctx context.Context, name string, settings ...setting) error {
	for _, apply := range settings {
		table, err := r.awaitTable(ctx, name)
		if err == nil {
			err = r.retryUntilReady(ctx, name, func() error { return apply(ctx, table) })
		}
		if err != nil {
			return fmt.Errorf("set up table %s: %w", name, err)
		}
	}
	return nil
}

// awaitTable waits until a table can be used. It has no time limit, because a restore can take hours.
func (r *restoration) awaitTable(ctx context.Context, name string) (*types.TableDescription, error) {
	started := r.Now()
	for {
		var out *dynamodb.DescribeTableOutput
		err := r.retryUntilReady(ctx, name, func() (err error) {
			out, err = r.DB.DescribeTable(ctx, &dynamodb.DescribeTableInput{TableName: &name})
			return err
		})
		if err != nil {
			return nil, err
		}
		status := out.Table.TableStatus
		if status == types.TableStatusDeleting {
			return nil, errors.New("the table is being deleted")
		}
		if status != types.TableStatusCreating && status != types.TableStatusUpdating {
			return out.Table, nil
		}
		fmt.Fprintf(r.Progress, "waiting for table %s, for %s so far\n", name, r.Now().Sub(started).Round(time.Second))
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// retryUntilReady repeats a call while it fails in one of the ways that are normal just after a table is created.
func (r *restoration) retryUntilReady(ctx context.Context, table string, call func() error) error {
	attempt := func() (struct{}, error) {
		err := call()
		isTooEarly := is[*types.ResourceNotFoundException](err) ||
			is[*types.TableNotFoundException](err) ||
			is[*types.ResourceInUseException](err) ||
			is[*types.ContinuousBackupsUnavailableException](err)
		if !isTooEarly {
			return struct{}{}, backoff.Permanent(err)
		}
		fmt.Fprintf(r.Progress, "table %s is not ready yet\n", table)
		return struct{}{}, err
	}
	_, err := backoff.Retry(ctx, attempt, backoff.WithMaxElapsedTime(notReadyLimit))
	return err
}

func (r *restoration) backups(ctx context.Context, table *types.TableDescription) error {
	_, err := r.DB.UpdateContinuousBackups(ctx, &dynamodb.UpdateContinuousBackupsInput{
		TableName:                        table.TableName,
		PointInTimeRecoverySpecification: &types.PointInTimeRecoverySpecification{PointInTimeRecoveryEnabled: new(true)},
	})
	return err
}

func (r *restoration) deletionProtection(ctx context.Context, table *types.TableDescription) error {
	if aws.ToBool(table.DeletionProtectionEnabled) {
		return nil
	}
	_, err := r.DB.UpdateTable(ctx, &dynamodb.UpdateTableInput{
		TableName:                 table.TableName,
		DeletionProtectionEnabled: new(true),
	})
	return err
}

// stream turns on the stream that triggers webhook deliveries.
func (r *restoration) stream(ctx context.Context, table *types.TableDescription) error {
	if hasStream(table) {
		return nil
	}
	_, err := r.DB.UpdateTable(ctx, &dynamodb.UpdateTableInput{
		TableName: table.TableName,
		StreamSpecification: &types.StreamSpecification{
			StreamEnabled:  new(true),
			StreamViewType: types.StreamViewTypeKeysOnly,
		},
	})
	return err
}

func (r *restoration) timeToLive(attribute string) setting {
	return func(ctx context.Context, table *types.TableDescription) error {
		// DynamoDB refuses to turn on a time to live that is already on, so ask first.
		out, err := r.DB.DescribeTimeToLive(ctx, &dynamodb.DescribeTimeToLiveInput{TableName: table.TableName})
		if err != nil {
			return err
		}
		if ttl := out.TimeToLiveDescription; ttl != nil && ttl.TimeToLiveStatus != types.TimeToLiveStatusDisabled {
			return nil
		}
		_, err = r.DB.UpdateTimeToLive(ctx, &dynamodb.UpdateTimeToLiveInput{
			TableName:               table.TableName,
			TimeToLiveSpecification: &types.TimeToLiveSpecification{AttributeName: &attribute, Enabled: new(true)},
		})
		return err
	}
}

// is reports whether err wraps an error of the type E.
func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
