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

	"github.com/aws/aws-lambda-go/events"
	awslambda "github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/telemetry"
)

// StackVariable names the stack, which is the dimension of the metrics.
const StackVariable = "LETSREALTY_STACK"

// Dependencies are what a function builds its handler from.
type Dependencies struct {
	DB     *dynamodb.Client
	Tables dynamo.Tables
	Now    func() time.Time
	Log    func(context.Context, telemetry.Request)
}

// A Builder returns the handler of the routes that a function serves.
type Builder func(Dependencies) (http.Handler, error)

// A Job is what a function does on its schedule.
type Job func(context.Context, Dependencies) telemetry.Erasures

// An Event is a request from the gateway, or the schedule's turn.
type Event struct {
	events.APIGatewayV2HTTPRequest
	// Source is set only by EventBridge. A caller's request cannot reach the top level of an event.
	Source string `json:"source"`
}

// A Function answers both kinds of event.
type Function func(context.Context, Event) (events.APIGatewayV2HTTPResponse, error)

// Start serves events until Lambda ends the process. job is nil for a function with no schedule.
func Start(build Builder, job Job) {
	// Nearly all that start-up allocates stays in use, so collecting garbage meanwhile would only delay it.
	gcPercent := debug.SetGCPercent(-1)
	handler, err := New(context.Background(), build, job, os.Getenv, os.Stdout)
	debug.SetGCPercent(gcPercent)
	if err != nil {
		fmt.Fprintln(os.Stderr, "cannot start:", err)
		os.Exit(1)
	}
	awslambda.Start(handler)
}

// New builds a function's handler from its environment.
func New(ctx context.Context, build Builder, job Job, getenv func(string) string, log io.Writer) (Function, error) {
	tables, err := dynamo.TablesFromEnv(getenv)
	if err != nil {
		return nil, err
	}
	aws, err := dynamo.LoadConfig(ctx, getenv)
	if err != nil {
		return nil, err
	}
	logger, endpoint := telemetry.NewLogger(log, getenv(StackVariable)), getenv(dynamo.EndpointVariable)
	dependencies := Dependencies{
		DB: dynamo.NewClient(aws), Tables: tables, Now: time.Now,
		Log: func(ctx context.Context, r telemetry.Request) {
			r.GatewayID = gatewayRequestID(ctx)
			r.StoreError = dynamo.ExplainLocal(r.StoreError, endpoint)
			logger.Log(ctx, r)
		},
	}
	handler, err := build(dependencies)
	if err != nil {
		return nil, err
	}
	serve := Adapt(handler)
	return func(ctx context.Context, event Event) (events.APIGatewayV2HTTPResponse, error) {
		if event.Source != "aws.events" || job == nil {
			return serve(ctx, event.APIGatewayV2HTTPRequest)
		}
		result := job(ctx, dependencies)
		logger.LogErasures(ctx, result)
		// Only a person who invokes the function by hand sees the response.
		return events.APIGatewayV2HTTPResponse{
			StatusCode: http.StatusOK,
			Body:       fmt.Sprintf(`{"finished":%d}`, result.Finished),
		}, result.Error
	}, nil
}
