// Command ingest is the Lambda function behind POST /v1/leads:ingest.
package main

import (
	"net/http"

	"letsrealty.io/api/internal/app"
	"letsrealty.io/api/internal/platform/lambda"
)

func main() {
	lambda.Start(func(d lambda.Dependencies) (http.Handler, error) {
		service, err := app.New(app.Config(d))
		if err != nil {
			return nil, err
		}
		return service.IngestHandler()
	})
}
