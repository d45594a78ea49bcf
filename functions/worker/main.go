// Command worker is the Lambda function behind everything that no request starts.
package main

import (
	"context"

	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/platform/lambda"
	"letsrealty.io/api/internal/platform/telemetry"
	"letsrealty.io/api/internal/worker"
)

func main() {
	lambda.StartWorker(func(ctx context.Context, d lambda.Dependencies) telemetry.Schedule {
		return worker.RunSchedule(ctx, api.Config(d))
	})
}
