package testdb

import (
	"encoding/json"
	"testing"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/pkg/dynamotest"
)

type itemWrite struct {
	TableName string
	Key, Item json.RawMessage
}

// CountWriteUnits bills each write as DynamoDB does: by the KB of the larger of the item before and after it, and
// double in a transaction. The tables' keys must be "pk" and "sk". direct must not pass through the interceptor.
func CountWriteUnits(t testing.TB, direct *dynamodb.Client, units *int) dynamotest.Interceptor {
	sizeOf := func(w itemWrite) int {
		item, err := attributevalue.UnmarshalMapJSON(append(w.Key, w.Item...))
		key := dynamo.Item{"pk": item["pk"]}
		if item["sk"] != nil {
			key["sk"] = item["sk"]
		}
		out, readErr := direct.GetItem(t.Context(), &dynamodb.GetItemInput{TableName: &w.TableName, Key: key})
		if err != nil || readErr != nil {
			t.Fatal(err, readErr)
		}
		return dynamotest.Size(out.Item)
	}
	return func(c dynamotest.Call, send dynamotest.Send) (dynamotest.Reply, error) {
		writes, price := writesOf(c)
		sizes := make([]int, len(writes))
		for i, w := range writes {
			sizes[i] = sizeOf(w)
		}
		reply, err := send()
		for i, w := range writes {
			*units += price * ((max(sizes[i], sizeOf(w), 1) + 1023) / 1024)
		}
		return reply, err
	}
}

func writesOf(c dynamotest.Call) (writes []itemWrite, price int) {
	var input struct {
		itemWrite
		TransactItems []map[string]itemWrite
		RequestItems  map[string][]map[string]itemWrite
	}
	_ = json.Unmarshal(c.Body, &input) // only a batch of reads has another shape
	switch c.Op {
	case "PutItem", "UpdateItem", "DeleteItem":
		return []itemWrite{input.itemWrite}, 1
	case "TransactWriteItems":
		for _, action := range input.TransactItems {
			for _, w := range action {
				writes = append(writes, w)
			}
		}
		return writes, 2
	case "BatchWriteItem":
		for table, requests := range input.RequestItems {
			for _, request := range requests {
				for _, w := range request {
					w.TableName = table
					writes = append(writes, w)
				}
			}
		}
	}
	return writes, 1
}
