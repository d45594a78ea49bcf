// Package function starts a Lambda function: it reads the environment once and builds the handler.
package function

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/aws/aws-lambda-go/lambda"

	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/dynamo"
	"letsrealty.io/api/internal/lambdahttp"
	"letsrealty.io/api/internal/telemetry"
)

// StackVariable names the stack, which is the dimension of the metrics.
const StackVariable = "LETSREALTY_STACK"

// Routes builds the handler of the routes that a function serves.
type Routes func(api.Config) (http.Handler, error)

// Start serves the routes until Lambda ends the process.
func Start(routes Routes) {
	handler, err := New(context.Background(), routes, os.Getenv, os.Stdout)
	if err != nil {
		fmt.Fprintln(os.Stderr, "cannot start:", err)
		os.Exit(1)
	}
	lambda.Start(handler)
}

// New builds a function's handler from its environment.
func New(ctx context.Context, routes Routes, getenv func(string) string, log io.Writer) (lambdahttp.Handler, error) {
	tables, err := dynamo.TablesFromEnv(getenv)
	if err != nil {
		return nil, err
	}
	aws, err := dynamo.LoadConfig(ctx, getenv)
	if err != nil {
		return nil, err
	}
	logger := telemetry.NewLogger(log, getenv(StackVariable))
	handler, err := routes(api.Config{
		DB: dynamo.NewClient(aws), Tables: tables, Now: time.Now,
		Log: func(ctx context.Context, r telemetry.Request) {
			r.GatewayID = lambdahttp.GatewayRequestID(ctx)
			logger.Log(ctx, r)
		},
	})
	if err != nil {
		return nil, err
	}
	return lambdahttp.Adapt(handler), nil
}
