// Package backuptest stands in for the DynamoDB calls that a restore needs and the embedded engine lacks: restoring
// from a backup, and changing a table's settings. Reads and writes of items still go to the engine.
package backuptest

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/testkit/testdb"
	"letsrealty.io/api/pkg/dynamotest"
)

// Settings are what has been turned on for a table.
type Settings struct {
	Backups, DeletionProtection  bool
	StreamViewType, TTLAttribute string
}

// A Backup holds the items that the keys and leads tables had at one moment. It is not safe for concurrent restores.
type Backup struct {
	// Settings has the settings of the tables that have been changed through Intercept, by table name.
	Settings map[string]Settings

	t     testing.TB
	db    *testdb.DB
	items map[string][]dynamo.Item
}

// Take copies the keys and leads tables as they are now.
func Take(t testing.TB, db *testdb.DB) *Backup {
	b := &Backup{Settings: map[string]Settings{}, t: t, db: db, items: map[string][]dynamo.Item{}}
	for _, table := range []string{db.Tables.Keys, db.Tables.Leads} {
		b.items[table] = db.Items(t, table)
	}
	return b
}

// StreamARN returns the ARN that a table's stream has once it is turned on.
func StreamARN(table string) string {
	return "arn:aws:dynamodb:us-east-1:123456789012:table/" + table + "/stream/2030-01-01T00:00:00.000"
}

type request struct {
	TableName, SourceTableName, TargetTableName string
	DeletionProtectionEnabled                   bool
	StreamSpecification                         struct{ StreamViewType string }
	TimeToLiveSpecification                     struct{ AttributeName string }
}

type object = map[string]any

// Intercept is a [dynamotest.Interceptor]. It restores from the backup whatever time is asked for. Like DynamoDB, it
// refuses to turn on a stream or a time to live that is already on.
func (b *Backup) Intercept(c dynamotest.Call, send dynamotest.Send) (dynamotest.Reply, error) {
	var in request
	if err := json.Unmarshal(c.Body, &in); err != nil {
		return dynamotest.Reply{}, err
	}
	switch c.Op {
	case "RestoreTableToPointInTime":
		return b.restore(in.SourceTableName, in.TargetTableName)
	case "DescribeTable":
		if found, err := send(); err != nil || found.Status != http.StatusOK {
			return found, err
		}
		return reply(object{"Table": b.describe(in.TableName)})
	case "DescribeTimeToLive":
		status := "ENABLED"
		if b.Settings[in.TableName].TTLAttribute == "" {
			status = "DISABLED"
		}
		return reply(object{"TimeToLiveDescription": object{"TimeToLiveStatus": status}})
	case "UpdateContinuousBackups", "UpdateTable", "UpdateTimeToLive":
		return b.update(c.Op, in)
	default:
		return send()
	}
}

func (b *Backup) restore(source, target string) (dynamotest.Reply, error) {
	client := b.db.Client()
	for _, definition := range b.db.Tables.Definitions() {
		if *definition.TableName != source {
			continue
		}
		definition.TableName = &target
		if _, err := client.CreateTable(b.t.Context(), definition); err != nil {
			return dynamotest.Failure("TableAlreadyExistsException"), nil //nolint:nilerr // DynamoDB's answer
		}
		for _, item := range b.items[source] {
			if _, err := client.PutItem(b.t.Context(), &dynamodb.PutItemInput{TableName: &target, Item: item}); err != nil {
				return dynamotest.Reply{}, err
			}
		}
		return reply(object{})
	}
	return dynamotest.Failure("TableNotFoundException"), nil
}

func (b *Backup) describe(table string) object {
	settings := b.Settings[table]
	description := object{
		"TableName":                 table,
		"TableStatus":               "ACTIVE",
		"DeletionProtectionEnabled": settings.DeletionProtection,
	}
	if settings.StreamViewType != "" {
		description["StreamSpecification"] = object{"StreamEnabled": true, "StreamViewType": settings.StreamViewType}
		description["LatestStreamArn"] = StreamARN(table)
	}
	return description
}

func (b *Backup) update(op string, in request) (dynamotest.Reply, error) {
	settings := b.Settings[in.TableName]
	switch {
	case op == "UpdateContinuousBackups":
		settings.Backups = true
	case in.DeletionProtectionEnabled:
		settings.DeletionProtection = true
	case op == "UpdateTable" && settings.StreamViewType == "":
		settings.StreamViewType = in.StreamSpecification.StreamViewType
	case op == "UpdateTimeToLive" && settings.TTLAttribute == "":
		settings.TTLAttribute = in.TimeToLiveSpecification.AttributeName
	default:
		return dynamotest.Failure("ValidationException"), nil
	}
	b.Settings[in.TableName] = settings
	return reply(object{})
}

func reply(body object) (dynamotest.Reply, error) {
	encoded, err := json.Marshal(body)
	return dynamotest.Reply{Status: http.StatusOK, Body: encoded}, err
}
