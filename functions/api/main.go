// Command api is the Lambda function behind every route but ingestion. It can ingest too, because the gateway
// may send it /v1/leads%3Aingest.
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
		return service.Handler()
	})
}
