// Command ingest is the Lambda function behind POST /v1/leads:ingest.
package main

import (
	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/function"
)

func main() { function.Start(api.NewIngest) }
