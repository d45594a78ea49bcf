// Command ingest is the Lambda function behind POST /v1/leads:ingest.
package main

import (
	"net/http"

	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/platform/lambda"
)

func main() {
	lambda.Start(func(d lambda.Dependencies) (http.Handler, error) { return api.NewIngest(api.Config(d)) })
}
