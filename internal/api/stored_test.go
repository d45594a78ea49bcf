package api_test

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/cli/dev"
	"letsrealty.io/api/internal/platform/dynamo"
)

// The file is what one ingest stored in the first format. It must never be regenerated.
func TestItemsOfTheFirstFormatStillOpen(t *testing.T) {
	f := setUp(t)
	text, err := os.ReadFile("testdata/items-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	var stored map[string][]json.RawMessage
	if err := json.Unmarshal(text, &stored); err != nil {
		t.Fatal(err)
	}
	for i, logical := range dynamo.LocalTables().Definitions() {
		for _, raw := range stored[*logical.TableName] {
			item, err := attributevalue.UnmarshalMapJSON(raw)
			if err == nil {
				_, err = f.Client().PutItem(t.Context(),
					&dynamodb.PutItemInput{TableName: f.Tables.Definitions()[i].TableName, Item: item})
			}
			if err != nil {
				t.Fatal(err)
			}
		}
	}

	if _, err := f.App().Migrator().Remaining(t.Context()); err != nil {
		t.Fatal(err)
	}
	f.key.Secret = dev.SampleSecret
	const body = `{"source":"web","type":"inquiry","message":"Hola","occurred_at":"2024-03-15T09:30:00Z","metadata":{"zona":"este"},
		"person":{"name":"Ana","phone":"8888 0001","email":"ana@example.com"}}`
	replay := f.ingest("año,1", body).want(201, "Idempotent-Replayed", "true", "RateLimit", `"ingest";r=58;t=60`)
	want := parse[api.Ingested](replay)
	want.Lead.Phones, want.Lead.Emails = []string{"+50688880001"}, []string{"ana@example.com"}
	want.Lead.UpdatedAt, want.Lead.SharedContacts, want.Lead.MergedIDs = want.Lead.CreatedAt, []string{}, []string{}
	want.Lead.FirstSeenAt = want.Activity.OccurredAt
	for _, query := range []string{"", "phone=88880001", "email=ana@example.com"} {
		wantSame(t, []api.Lead{want.Lead}, f.find(query))
	}
	wantSame(t, []api.Activity{want.Activity},
		parse[api.List[api.Activity]](f.get(replay.header.Get("Location")+"/activities")).Data)
}
