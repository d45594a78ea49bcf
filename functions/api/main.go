// Command api is the Lambda function behind every other route. It can ingest too,
// because the gateway may send it /v1/leads%3Aingest.
package main

import (
	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/function"
)

func main() { function.Start(api.New) }
