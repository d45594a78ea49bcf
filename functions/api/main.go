// Command api is the Lambda function behind every route but ingestion. It can ingest too, because the gateway
// may send it /v1/leads%3Aingest. On a schedule it finishes abandoned erasures.
package main

import (
	"context"
	"net/http"

	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/platform/lambda"
	"letsrealty.io/api/internal/platform/telemetry"
)

func main() {
	lambda.Start(
		func(d lambda.Dependencies) (http.Handler, error) { return api.New(api.Config(d)) },
		func(ctx context.Context, d lambda.Dependencies) telemetry.Erasures {
			return api.FinishErasures(ctx, api.Config(d))
		},
	)
}
