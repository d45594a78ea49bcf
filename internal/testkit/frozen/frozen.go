// Package frozen loads the tables that earlier releases wrote, from test/compat/testdata.
package frozen

import (
	"context"
	"encoding/json"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/internal/testkit/repo"
)

// A Snapshot holds the tables that a release wrote, and the answers that the release gave from them.
type Snapshot struct {
	// At is when the tables were scanned.
	At       time.Time `json:"frozen_at"`
	Agencies []Agency
	// Tables has each table's items, in DynamoDB's JSON.
	Tables map[string][]json.RawMessage
}

// An Agency is one scenario of a snapshot, such as "merges".
type Agency struct {
	Name, ID string
	// Secret belongs to an API key with the full scope.
	Secret string
	// Secrets has the secrets of other API keys, by a label such as "revoked".
	Secrets map[string]string
	// Leads has the ids of leads, by a label.
	Leads map[string]string
	// Finds maps a spelling of a phone or email to the id of the lead that it found.
	Finds map[string]string
	// Files has the files that an interrupted import left behind, by name.
	Files map[string]string
	// Reads has the release's response to a GET of each path.
	Reads map[string]any
	// Kept lists the requests whose responses are stored for replay.
	Kept []Request
	// Retracted lists ingests whose activity was retracted, and whose responses the release still stored.
	Retracted []Request
	Webhooks  []Webhook
}

// A Request is a request that was sent with an Idempotency-Key, and the response that it got.
type Request struct {
	Method, Path, Key, Body, Response string
	Status                            int
	// Secret is set if the request did not use the agency's own.
	Secret string
}

// A Webhook is an endpoint as the release left it.
type Webhook struct {
	ID, URL, Status string
	// Secrets lists every secret that must sign a delivery. A rolled endpoint has two.
	Secrets []string
	// Undelivered lists the changes that the endpoint has yet to receive, in order, each as "TYPE LEAD_ID".
	Undelivered []string
}

// Load writes a snapshot's items, such as those of "tables-v1", to tables that exist under the same names.
func Load(t testing.TB, db *dynamodb.Client, name string) (s Snapshot) {
	t.Helper()
	text, err := os.ReadFile(repo.Path("test/compat/testdata/" + name + ".json"))
	if err == nil {
		err = json.Unmarshal(text, &s)
	}
	if err != nil {
		t.Fatal(err)
	}
	for table, items := range s.Tables {
		for batch := range slices.Chunk(items, 25) {
			if err := put(t.Context(), db, table, batch); err != nil {
				t.Fatal(err)
			}
		}
	}
	return s
}

// put writes one batch. The local engines never leave a part of a batch unprocessed.
func put(ctx context.Context, db *dynamodb.Client, table string, items []json.RawMessage) error {
	var requests []types.WriteRequest
	for _, raw := range items {
		item, err := attributevalue.UnmarshalMapJSON(raw)
		if err != nil {
			return err
		}
		requests = append(requests, types.WriteRequest{PutRequest: &types.PutRequest{Item: item}})
	}
	input := &dynamodb.BatchWriteItemInput{RequestItems: map[string][]types.WriteRequest{table: requests}}
	_, err := db.BatchWriteItem(ctx, input)
	return err
}
