// Package lambda runs an http.Handler as a Lambda function behind API Gateway. It reads the environment once,
// at start-up, and adapts each event to a request.
package lambda

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"runtime/debug"
	"time"

	awslambda "github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/telemetry"
)

// StackVariable is the environment variable that holds the stack's name, which is the dimension of the metrics.
const StackVariable = "LETSREALTY_STACK"

// Dependencies are what a function finds in its environment. They convert to an app.Config.
type Dependencies struct {
	DB     *dynamodb.Client
	Tables dynamo.Tables
	Now    func() time.Time
	Log    func(context.Context, telemetry.Request)
	// LocalWebhooks is never set for a function.
	LocalWebhooks bool
}

// A Builder returns the handler of the routes that a function serves.
type Builder func(Dependencies) (http.Handler, error)

// Start serves the gateway's events until Lambda ends the process.
func Start(build Builder) {
	// Nearly all that start-up allocates stays in use, so collecting garbage meanwhile would only delay it.
	gcPercent := debug.SetGCPercent(-1)
	handler, err := New(context.Background(), build, os.Getenv, os.Stdout)
	debug.SetGCPercent(gcPercent)
	ExitIf(err)
	awslambda.Start(handler)
}

// Connect returns the dependencies of a function that serves no HTTP, its logger and its AWS configuration.
func Connect() (Dependencies, *telemetry.Logger, aws.Config) {
	config, err := dynamo.LoadConfig(context.Background(), os.Getenv)
	ExitIf(err)
	dependencies, logger, err := connect(config, os.Getenv, os.Stdout)
	ExitIf(err)
	return dependencies, logger, config
}

// ExitIf ends a function that cannot start, and says why.
func ExitIf(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "cannot start:", err)
		os.Exit(1)
	}
}

// New builds a function's handler from its environment.
func New(ctx context.Context, build Builder, getenv func(string) string, log io.Writer) (Handler, error) {
	config, err := dynamo.LoadConfig(ctx, getenv)
	if err != nil {
		return nil, err
	}
	dependencies, _, err := connect(config, getenv, log)
	if err != nil {
		return nil, err
	}
	handler, err := build(dependencies)
	return Adapt(handler), err
}

func connect(config aws.Config, getenv func(string) string, log io.Writer) (Dependencies, *telemetry.Logger, error) {
	tables, err := dynamo.TablesFromEnv(getenv)
	if err != nil {
		return Dependencies{}, nil, err
	}
	logger, endpoint := telemetry.NewLogger(log, getenv(StackVariable)), getenv(dynamo.EndpointVariable)
	return Dependencies{
		DB: dynamo.NewClient(config), Tables: tables, Now: time.Now,
		Log: func(ctx context.Context, r telemetry.Request) {
			r.GatewayID = gatewayRequestID(ctx)
			r.StoreError = dynamo.ExplainLocal(r.StoreError, endpoint)
			logger.Log(ctx, r)
		},
	}, logger, nil
}
