package dynamotest_test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"

	"letsrealty.io/api/pkg/dynamotest"
)

func TestSizeKnowsEveryTypeOfValue(t *testing.T) {
	for value, want := range map[string]int{
		`{"S":"año"}`:              4,
		`{"B":"AAEC"}`:             3,
		`{"N":"1234"}`:             3,
		`{"BOOL":true}`:            1,
		`{"NULL":true}`:            1,
		`{"SS":["a","bc"]}`:        3,
		`{"BS":["AA==","AAE="]}`:   3,
		`{"NS":["1","1234"]}`:      5,
		`{"L":[{"S":"ab"}]}`:       6,
		`{"M":{"key":{"S":"ab"}}}`: 9,
	} {
		item, err := attributevalue.UnmarshalMapJSON([]byte(`{"name":` + value + `}`))
		if err != nil {
			t.Fatal(err)
		}
		if got := dynamotest.Size(item) - len("name"); got != want {
			t.Errorf("%s has %d bytes, want %d", value, got, want)
		}
	}
}
