package agencies

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"letsrealty.io/api/internal/api"
)

// A storedResponse is the part of an idempotency record that holds the response's body.
type storedResponse struct {
	KeyHash  string `dynamodbav:"pk"`
	Body     []byte `dynamodbav:"body"`
	GzipBody []byte `dynamodbav:"gzip_body"`
}

// emptyWebhookResponses empties the agencies' stored responses that show a webhook endpoint, with its URL and secret.
//
// The leads table lists only the responses that show a person, and an idempotency record does not name its agency. So
// this scans the table, and recognises an endpoint by its cursor, which is valid only for its own agency's feed. That
// also finds the responses about endpoints that have been deleted since.
func (d Deleter) emptyWebhookResponses(ctx context.Context, agencyIDs []string) error {
	fmt.Fprintln(d.Progress, "emptying the stored responses of webhook requests")
	pages := dynamodb.NewScanPaginator(d.DB, &dynamodb.ScanInput{
		TableName:      &d.IdempotencyTable,
		ConsistentRead: aws.Bool(true),
	})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return err
		}
		var responses []storedResponse
		if err := attributevalue.UnmarshalListOfMaps(page.Items, &responses); err != nil {
			return err
		}
		for _, response := range responses {
			if !d.isCursorOfAny(response.endpointCursor(), agencyIDs) {
				continue
			}
			if err := d.App.Guard.Forget(ctx, response.KeyHash, d.Now()); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d Deleter) isCursorOfAny(cursor string, agencyIDs []string) bool {
	return cursor != "" && slices.ContainsFunc(agencyIDs, func(id string) bool {
		return d.App.Leads.Agency(id, "").Feed().Issued(cursor)
	})
}

// endpointCursor returns the cursor of the endpoint that the response shows, or "" if it shows anything else.
func (r storedResponse) endpointCursor() string {
	var body io.Reader = bytes.NewReader(r.Body)
	if r.GzipBody != nil {
		var err error
		if body, err = gzip.NewReader(bytes.NewReader(r.GzipBody)); err != nil {
			return ""
		}
	}
	var endpoint api.Webhook
	_ = json.NewDecoder(body).Decode(&endpoint) // any other body leaves the cursor empty
	return endpoint.Cursor
}
