package dynamo

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

// The environment variables that name the tables.
const (
	KeysVariable        = "LETSREALTY_KEYS_TABLE"
	LeadsVariable       = "LETSREALTY_LEADS_TABLE"
	LimitsVariable      = "LETSREALTY_LIMITS_TABLE"
	IdempotencyVariable = "LETSREALTY_IDEMPOTENCY_TABLE"
)

// Format is the version of the leads' stored format that this code reads. An agency's item records the format that its
// data has been migrated to.
const Format = 4

// Tables names a deployment's tables.
type Tables struct {
	Keys, Leads, Limits, Idempotency string
}

// LocalTables names the tables by their logical ids in the template, because sam local resolves a !Ref to that id.
func LocalTables() Tables {
	return Tables{Keys: "KeysTable", Leads: "LeadsTable", Limits: "LimitsTable", Idempotency: "IdempotencyTable"}
}

// TablesFromEnv reads the tables' names, and fails on the first that is missing.
func TablesFromEnv(getenv func(string) string) (Tables, error) {
	for _, variable := range []string{KeysVariable, LeadsVariable, LimitsVariable, IdempotencyVariable} {
		if getenv(variable) == "" {
			return Tables{}, fmt.Errorf("%s is not set", variable)
		}
	}
	return Tables{
		Keys: getenv(KeysVariable), Leads: getenv(LeadsVariable),
		Limits: getenv(LimitsVariable), Idempotency: getenv(IdempotencyVariable),
	}, nil
}

// LocalEnv returns the environment, as NAME=value, of a process that uses these tables on a local engine.
func (t Tables) LocalEnv(endpoint string) []string {
	return []string{
		EndpointVariable + "=" + endpoint,
		"AWS_REGION=" + LocalRegion,
		"AWS_ACCESS_KEY_ID=" + LocalCredential,
		"AWS_SECRET_ACCESS_KEY=" + LocalCredential,
		"AWS_EC2_METADATA_DISABLED=true",
		KeysVariable + "=" + t.Keys,
		LeadsVariable + "=" + t.Leads,
		LimitsVariable + "=" + t.Limits,
		IdempotencyVariable + "=" + t.Idempotency,
	}
}

// Definitions describes the tables as the template creates them.
func (t Tables) Definitions() []*dynamodb.CreateTableInput {
	return []*dynamodb.CreateTableInput{
		definition(t.Keys, "pk"),
		definition(t.Leads, "pk", "sk"),
		definition(t.Limits, "pk"),
		definition(t.Idempotency, "pk"),
	}
}

func definition(name string, keys ...string) *dynamodb.CreateTableInput {
	table := &dynamodb.CreateTableInput{TableName: &name, BillingMode: types.BillingModePayPerRequest}
	roles := []types.KeyType{types.KeyTypeHash, types.KeyTypeRange}
	for i, key := range keys {
		table.KeySchema = append(table.KeySchema, types.KeySchemaElement{AttributeName: aws.String(key), KeyType: roles[i]})
		table.AttributeDefinitions = append(table.AttributeDefinitions,
			types.AttributeDefinition{AttributeName: aws.String(key), AttributeType: types.ScalarAttributeTypeS})
	}
	return table
}

// Create creates the tables that are missing, and waits until they can be used.
func (t Tables) Create(ctx context.Context, db *dynamodb.Client) error {
	return CreateTables(ctx, db, t.Definitions())
}

// CreateTables creates those of the defined tables that are missing, and waits until they can be used.
func CreateTables(ctx context.Context, db *dynamodb.Client, tables []*dynamodb.CreateTableInput) error {
	var creating []*string
	for _, table := range tables {
		out, err := db.CreateTable(ctx, table)
		if _, exists := errors.AsType[*types.ResourceInUseException](err); exists {
			continue
		}
		if err != nil {
			return fmt.Errorf("create table %s: %w", *table.TableName, err)
		}
		// The embedded engine reports no status, so a waiter would never end there.
		if out.TableDescription != nil && out.TableDescription.TableStatus == types.TableStatusCreating {
			creating = append(creating, table.TableName)
		}
	}
	waiter := dynamodb.NewTableExistsWaiter(db, func(o *dynamodb.TableExistsWaiterOptions) {
		o.MinDelay, o.MaxDelay = time.Second, 3*time.Second
	})
	for _, name := range creating {
		if err := waiter.Wait(ctx, &dynamodb.DescribeTableInput{TableName: name}, 2*time.Minute); err != nil {
			return fmt.Errorf("wait for table %s: %w", *name, err)
		}
	}
	return nil
}
