// Package stack finds a deployment's tables for the operator's commands: from the outputs of a deployed stack, or
// from the environment that `letsrealty dev` writes.
package stack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/app"
	"letsrealty.io/api/internal/leads"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/dynamo"
)

// TableOutputs maps each environment variable that names a table to the stack's output with the same value.
var TableOutputs = map[string]string{
	dynamo.KeysVariable: "KeysTableName", dynamo.LeadsVariable: "LeadsTableName",
	dynamo.LimitsVariable: "LimitsTableName", dynamo.IdempotencyVariable: "IdempotencyTableName",
}

// A Deployment is the set of tables that a command works on, with the client and the stores to reach them.
type Deployment struct {
	DB       *dynamodb.Client
	Accounts *accounts.Store

	// App returns all of the stores, which are built once. It fails if the name of any table is not known.
	App func() (*app.App, error)

	stack    string
	outputs  map[string]string
	getenv   func(string) string
	endpoint string
}

// Open finds the named stack, or if the name is empty, the deployment in the environment.
func Open(ctx context.Context, name string, getenv func(string) string) (*Deployment, error) {
	d := &Deployment{stack: name, getenv: getenv, endpoint: getenv(dynamo.EndpointVariable)}
	if _, err := d.Table(dynamo.KeysVariable); err != nil && name == "" {
		return nil, err
	}
	cfg, err := dynamo.LoadConfig(ctx, getenv)
	if err != nil {
		return nil, err
	}
	if _, err := cfg.Credentials.Retrieve(ctx); err != nil {
		return nil, fmt.Errorf(
			"there are no usable AWS credentials: set AWS_PROFILE, run `aws sso login` or `aws configure`, "+
				"or for a local run source the env file of `letsrealty dev` (%w)",
			err,
		)
	}
	if name != "" {
		if d.outputs, err = d.readOutputs(ctx, cfg); err != nil {
			return nil, err
		}
	}
	_, err = d.Table(dynamo.KeysVariable)
	// Only the keys table is required here. A command that needs another table gets the error when it asks for it.
	tables, missing := d.Tables()
	d.DB = dynamo.NewClient(cfg)
	config := app.Config{DB: d.DB, Tables: tables, Now: time.Now}
	d.Accounts = app.NewAccounts(config)
	d.App = sync.OnceValues(func() (*app.App, error) {
		if missing != nil {
			return nil, missing
		}
		return app.New(config)
	})
	return d, err
}

func (d *Deployment) readOutputs(ctx context.Context, cfg aws.Config) (map[string]string, error) {
	if dynamo.IsLocal(d.endpoint) {
		endpoint := d.getenv("AWS_ENDPOINT_URL_CLOUDFORMATION")
		if !dynamo.IsLocal(endpoint) {
			return nil, errors.New("--stack is for AWS, but " + dynamo.EndpointVariable +
				" names a local engine: use a shell without the env file of `letsrealty dev`")
		}
		cfg = dynamo.LocalConfig(endpoint)
	}
	out, err := cloudformation.NewFromConfig(cfg).DescribeStacks(ctx,
		&cloudformation.DescribeStacksInput{StackName: &d.stack})
	if err != nil {
		return nil, fmt.Errorf("read stack %s in %s: %w", d.stack, cfg.Region, err)
	}
	outputs := map[string]string{}
	for _, stack := range out.Stacks {
		for _, o := range stack.Outputs {
			outputs[aws.ToString(o.OutputKey)] = aws.ToString(o.OutputValue)
		}
	}
	return outputs, nil
}

// Table returns the name of the table that a variable such as dynamo.LeadsVariable stands for.
func (d *Deployment) Table(variable string) (string, error) {
	switch output := TableOutputs[variable]; {
	case d.stack == "" && d.getenv(variable) == "":
		return "", errors.New(variable + " is not set: pass --stack NAME, or source the env file of `letsrealty dev`")
	case d.stack == "":
		return d.getenv(variable), nil
	case d.outputs[output] == "":
		return "", fmt.Errorf("stack %s has no output %s: it is not a LetsRealty stack, or has not finished deploying",
			d.stack, output)
	default:
		return d.outputs[output], nil
	}
}

// Explain says how to start the local DynamoDB engine, if err shows that it is not running. It returns any other
// error unchanged.
func (d *Deployment) Explain(err error) error { return dynamo.ExplainLocal(err, d.endpoint) }

// Tables returns the names of the four tables that the deployment uses. It fails if any name is not known.
func (d *Deployment) Tables() (dynamo.Tables, error) {
	var missing error
	table := func(variable string) string {
		name, err := d.Table(variable)
		missing = cmp.Or(missing, err)
		return name
	}
	return dynamo.Tables{
		Keys: table(dynamo.KeysVariable), Leads: table(dynamo.LeadsVariable),
		Limits: table(dynamo.LimitsVariable), Idempotency: table(dynamo.IdempotencyVariable),
	}, missing
}

// OwnTables returns the names of the tables that the stack itself created, which differ from [Deployment.Tables] after
// a restore. The names are empty without a stack, and for a stack whose template does not output them.
func (d *Deployment) OwnTables() dynamo.Tables {
	return dynamo.Tables{
		Keys:        d.outputs["OwnKeysTableName"],
		Leads:       d.outputs["OwnLeadsTableName"],
		Idempotency: d.outputs["OwnIdempotencyTableName"],
	}
}

// Leads returns an agency's leads. It fails if they have not been migrated to this release's format.
func (d *Deployment) Leads(agency accounts.Agency) (leads.Agency, error) {
	service, err := d.App()
	if err != nil {
		return leads.Agency{}, err
	}
	if !agency.IsMigrated() {
		return leads.Agency{}, fmt.Errorf("%s: %w", agency.ID, lead.ErrNotMigrated)
	}
	return service.Leads.Agency(agency.ID, agency.Country), nil
}
