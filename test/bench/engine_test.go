package bench

import (
	"crypto/rand"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/testkit/testdb"
)

func BenchmarkATransactionBesideManyItems(b *testing.B) {
	beside := func(items int) func() time.Duration {
		db := testdb.Embedded(b)
		client := db.Client()
		commit := func(puts int) {
			writes := make([]types.TransactWriteItem, puts)
			for i := range writes {
				writes[i].Put = &types.Put{
					TableName: &db.Tables.Leads, ConditionExpression: aws.String("attribute_not_exists(pk)"),
					Item: dynamo.Item{"pk": dynamo.Text("agency"), "sk": dynamo.Text(rand.Text())},
				}
			}
			must(client.TransactWriteItems(b.Context(), &dynamodb.TransactWriteItemsInput{TransactItems: writes}))
		}
		for range items / 100 {
			commit(100)
		}
		return timed(func() { commit(5) })
	}
	times := medians(100, beside(0), beside(20_000))
	wantAtMost(b, times[1]/times[0], "x-empty-table", 3)
}
