// Command worker is the Lambda function that runs background work: webhook deliveries, and the schedule.
package main

import (
	"context"
	"encoding/json"
	"net/http"
	"os"

	"github.com/aws/aws-lambda-go/events"
	awslambda "github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-lambda-go/lambdacontext"
	lambdaservice "github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/lambda/types"

	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/app"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/lambda"
	"letsrealty.io/api/internal/webhooks"
	"letsrealty.io/api/internal/worker"
)

func main() {
	dependencies, logger, config := lambda.Connect()
	// Beside a local engine there is no Lambda service to call, so jobs run in the invocation that finds them.
	isLocal := dynamo.IsLocal(os.Getenv(dynamo.EndpointVariable))
	transport := webhooks.Reach{Loopback: isLocal && os.Getenv(worker.LoopbackVariable) == "true"}.Transport()
	service, err := app.New(app.Config(dependencies))
	lambda.ExitIf(err)
	w := service.Worker(transport, logger.LogDelivery)
	if !isLocal {
		w.Invoke = invokeItself(lambdaservice.NewFromConfig(config))
	}
	awslambda.Start(func(ctx context.Context, event worker.Event) (events.APIGatewayV2HTTPResponse, error) {
		// A receiver can close a connection while the instance is frozen.
		defer transport.CloseIdleConnections()
		// Only a person who invokes the function by hand sees the response.
		summary, err := w.Handle(ctx, event, logger.LogSchedule)
		return events.APIGatewayV2HTTPResponse{StatusCode: http.StatusOK, Body: summary}, err
	})
}

func invokeItself(client *lambdaservice.Client) func(context.Context, webhooks.Job) error {
	return func(ctx context.Context, job webhooks.Job) error {
		ctx, cancel := context.WithTimeout(ctx, api.Timeout)
		defer cancel()
		payload, err := json.Marshal(worker.Event{Job: &job})
		if err != nil {
			return err
		}
		_, err = client.Invoke(ctx, &lambdaservice.InvokeInput{
			FunctionName:   &lambdacontext.FunctionName,
			InvocationType: types.InvocationTypeEvent,
			Payload:        payload,
		})
		return err
	}
}
