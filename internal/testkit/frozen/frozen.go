// Package frozen loads what the releases stored, from test/compat/testdata.
package frozen

import (
	"encoding/json"
	"os"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"letsrealty.io/api/internal/testkit/repo"
)

// A Snapshot is a set of tables, and what their release answered.
type Snapshot struct {
	At       time.Time `json:"frozen_at"`
	Agencies []Agency
	Tables   map[string][]json.RawMessage
}

// An Agency is one scenario. The folder's README describes its parts.
type Agency struct {
	Name, ID, Secret    string
	Leads, Finds, Files map[string]string
	Reads               map[string]any
	Kept                []Request
}

// A Request is one that was sent with an Idempotency-Key.
type Request struct {
	Method, Path, Key, Body, Response string
	Status                            int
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
		for _, raw := range items {
			item, err := attributevalue.UnmarshalMapJSON(raw)
			if err == nil {
				_, err = db.PutItem(t.Context(), &dynamodb.PutItemInput{TableName: &table, Item: item})
			}
			if err != nil {
				t.Fatal(err)
			}
		}
	}
	return s
}
