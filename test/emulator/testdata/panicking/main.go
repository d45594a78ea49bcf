// Command panicking is the ingest function with a fault: its first person look-up panics.
package main

import (
	"net/http"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"letsrealty.io/api/internal/app"
	"letsrealty.io/api/internal/platform/lambda"
)

type panicOnce struct {
	next dynamodb.HTTPClient
	done bool
}

func (p *panicOnce) Do(r *http.Request) (*http.Response, error) {
	if !p.done && strings.HasSuffix(r.Header.Get("X-Amz-Target"), "BatchGetItem") {
		p.done = true
		panic("a bug")
	}
	return p.next.Do(r)
}

func main() {
	lambda.Start(func(cfg lambda.Dependencies) (http.Handler, error) {
		cfg.DB = dynamodb.New(cfg.DB.Options(), func(o *dynamodb.Options) { o.HTTPClient = &panicOnce{next: o.HTTPClient} })
		service, err := app.New(app.Config(cfg))
		if err != nil {
			return nil, err
		}
		return service.IngestHandler()
	})
}
