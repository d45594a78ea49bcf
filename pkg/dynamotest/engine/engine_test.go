package engine_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"

	"letsrealty.io/api/internal/testkit/testdb"
	"letsrealty.io/api/pkg/dynamotest"
	"letsrealty.io/api/pkg/dynamotest/engine"
)

// An exchange is a request and its answer, in DynamoDB's JSON with ' for a quote. <a> is the key of item a.
type exchange struct{ op, request, want string }

const (
	failed  = "ConditionalCheckFailedException"
	invalid = "ValidationException"
	inRange = `'KeyConditionExpression':'pk = :p AND %s','ProjectionExpression':'sk','ExpressionAttributeValues':` +
		`{':p':{'S':'p'},':a':{'S':'b'}%s}`
)

func queryOf(condition, values, more, want string) exchange {
	return exchange{"Query", `{@,` + fmt.Sprintf(inRange, condition, values) + more + `}`, want}
}

var conversation = []exchange{
	{"PutItem", `{@,'Item':{<a>,'x':{'N':'1'},'y':{'N':'2'},'m':{'M':{'j':{'N':'1'},'k':{'N':'2'}}}}}`, `{}`},
	{
		"UpdateItem",
		`{@,'Key':{<a>},'UpdateExpression':'SET z = x REMOVE #y, m.j, unset','ExpressionAttributeNames':{'#y':'y'},` +
			`'ReturnValues':'ALL_NEW'}`,
		`{'Attributes':{<a>,'x':{'N':'1'},'z':{'N':'1'},'m':{'M':{'k':{'N':'2'}}}}}`,
	},
	{
		"UpdateItem",
		`{@,'Key':{<a>},'UpdateExpression':'remove z','ReturnValues':'UPDATED_OLD'}`,
		`{'Attributes':{'z':{'N':'1'}}}`,
	},
	{"UpdateItem", `{@,'Key':{<a>},'UpdateExpression':'REMOVE x','ConditionExpression':'attribute_exists(z)'}`, failed},
	{
		"TransactWriteItems",
		`{'TransactItems':[{'Update':{@,'Key':{<a>},'UpdateExpression':'REMOVE m'}},{'Put':{@,'Item':{<b>}}}]}`, `{}`,
	},
	{
		"TransactWriteItems",
		`{'TransactItems':[{'Delete':{@,'Key':{<a>}}},{'Put':{@,'Item':{<e>}}},` +
			`{'ConditionCheck':{@,'Key':{<b>},'ConditionExpression':'attribute_exists(x)'}}]}`,
		"TransactionCanceledException None None ConditionalCheckFailed",
	},
	{"TransactWriteItems", `{'TransactItems':[{'Delete':{@,'Key':{<a>}}},{'Put':{@,'Item':{<a>}}}]}`, invalid},
	{"GetItem", `{@,'Key':{<a>}}`, `{'Item':{<a>,'x':{'N':'1'}}}`},
	{"PutItem", `{@,'Item':{<e>,'x':{'S':'` + strings.Repeat("x", 410<<10) + `'}}}`, invalid},
	{"GetItem", `{@,'Key':{<e>}}`, `{}`},
	{"GetItem", `{@,'Key':{'pk':{'S':'p'}}}`, invalid},
	{"GetItem", `{'TableName':'missing','Key':{<a>}}`, "ResourceNotFoundException"},
	{"PutItem", `{@,'Item':{<a>},'ReturnValues':'ALL_OLD'}`, `{'Attributes':{<a>,'x':{'N':'1'}}}`},
	{
		"PutItem",
		`{@,'Item':{<a>},'ConditionExpression':'attribute_not_exists(pk)','ReturnValuesOnConditionCheckFailure':'ALL_OLD'}`,
		failed + " with its item",
	},
	{"BatchWriteItem", `{'RequestItems':{'T':[{'PutRequest':{'Item':{<c>}}},{'PutRequest':{'Item':{<bb>}}}]}}`, `{}`},
	{"BatchGetItem", `{'RequestItems':{'T':{'Keys':[{<c>},{<e>}]}}}`, `{'Responses':{'T':[{<c>}]}}`},
	{"BatchGetItem", `{'RequestItems':{'T':{'Keys':[{<c>},{<c>}]}}}`, invalid},
	{"PutItem", `{@,'Item':{'pk':{'S':'q'},'sk':{'S':'b'}}}`, `{}`},
	queryOf("sk = :a", "", "", `{'Items':[(b)]}`),
	queryOf("sk < :a", "", "", `{'Items':[(a)]}`),
	queryOf("sk <= :a", "", `,'ScanIndexForward':false`, `{'Items':[(b),(a)]}`),
	queryOf("sk < :a", "", `,'ScanIndexForward':false`, `{'Items':[(a)]}`),
	queryOf("sk > :a", "", "", `{'Items':[(bb),(c)]}`),
	queryOf("begins_with(sk, :a)", "", `,'ScanIndexForward':false`, `{'Items':[(bb),(b)]}`),
	queryOf("sk BETWEEN :a AND :z", `,':z':{'S':'bb'}`, "", `{'Items':[(b),(bb)]}`),
	queryOf("sk >= :a", "", `,'Limit':1`, `{'Items':[(b)],'LastEvaluatedKey':{<b>}}`),
	{"DeleteItem", `{@,'Key':{<b>},'ReturnValues':'ALL_OLD'}`, `{'Attributes':{<b>}}`},
	queryOf("sk >= :a", "", `,'ExclusiveStartKey':{<b>}`, `{'Items':[(bb),(c)]}`),
	{"Scan", `{@,'Limit':2}`, `{'Items':[{<a>},{<bb>}],'LastEvaluatedKey':{<bb>}}`},
	{"Scan", `{@,'ExclusiveStartKey':{<c>}}`, `{'Items':[{'pk':{'S':'q'},'sk':{'S':'b'}}]}`},
}

func expand(text, table string) []byte {
	text = regexp.MustCompile(`<(\w+)>`).ReplaceAllString(text, `'pk':{'S':'p'},'sk':{'S':'$1'}`)
	text = regexp.MustCompile(`([\[,])\((\w+)\)`).ReplaceAllString(text, `$1{'sk':{'S':'$2'}}`)
	return []byte(strings.NewReplacer("@", `"TableName":"`+table+`"`, "'T'", `"`+table+`"`, "'", `"`).Replace(text))
}

// summary leaves out what an engine may word or omit as it likes.
func summary(answer []byte) string {
	var failure struct {
		Type                string `json:"__type"`
		Item                any
		CancellationReasons []struct{ Code string }
	}
	var members map[string]any
	if json.Unmarshal(answer, &members) != nil || json.Unmarshal(answer, &failure) != nil {
		return string(answer)
	}
	if text := failure.Type[strings.Index(failure.Type, "#")+1:]; text != "" {
		for _, reason := range failure.CancellationReasons {
			text += " " + reason.Code
		}
		if failure.Item != nil {
			text += " with its item"
		}
		return text
	}
	for name, value := range members {
		if fmt.Sprint(value) == "map[]" || strings.HasSuffix(name, "Count") || strings.HasPrefix(name, "Consumed") {
			delete(members, name)
		}
	}
	return fmt.Sprint(members)
}

func converse(t *testing.T, transport http.RoundTripper, url, table string, exchanges []exchange) {
	t.Helper()
	create := exchange{op: "CreateTable", request: `{@,'BillingMode':'PAY_PER_REQUEST',` +
		`'KeySchema':[{'AttributeName':'pk','KeyType':'HASH'},{'AttributeName':'sk','KeyType':'RANGE'}],` +
		`'AttributeDefinitions':[{'AttributeName':'pk','AttributeType':'S'},{'AttributeName':'sk','AttributeType':'S'}]}`}
	for _, x := range append([]exchange{create}, exchanges...) {
		r := httptest.NewRequestWithContext(t.Context(), http.MethodPost, url, bytes.NewReader(expand(x.request, table)))
		r.RequestURI = ""
		r.Header.Set("X-Amz-Target", "DynamoDB_20120810."+x.op)
		r.Header.Set("Content-Type", "application/x-amz-json-1.0")
		res, err := transport.RoundTrip(r)
		if err != nil {
			t.Fatal(err)
		}
		var answer bytes.Buffer
		_, _ = answer.ReadFrom(res.Body)
		_ = res.Body.Close()
		if got, want := summary(answer.Bytes()), summary(expand(x.want, table)); x.want != "" && got != want {
			t.Errorf("%s %.300s\n got %s\nwant %s", x.op, x.request, got, want)
		}
	}
}

// Under `make test-moto`, moto gets the same requests and must give the same answers.
func TestConformance(t *testing.T) {
	t.Run("embedded", func(t *testing.T) {
		converse(t, dynamotest.InProcess(engine.Handler()), "http://127.0.0.1", "conformance", conversation)
	})
	if endpoint := os.Getenv(testdb.EndpointVariable); strings.HasPrefix(endpoint, "http://") {
		t.Run("other", func(t *testing.T) {
			converse(t, http.DefaultTransport, endpoint, fmt.Sprint("conformance-", os.Getpid()), conversation)
		})
	}
}

// moto lacks some of these limits, so the answers are those of DynamoDB's documentation.
func TestLimitsOfARequest(t *testing.T) {
	withCondition := func(condition, want string) exchange {
		return exchange{"PutItem", `{@,'Item':{<a>},'ConditionExpression':'` + condition + `'}`, want}
	}
	var puts []string
	for n := range 101 {
		puts = append(puts, fmt.Sprintf(`{'Put':{@,'Item':{<k%d>}}}`, n))
	}
	converse(t, dynamotest.InProcess(engine.Handler()), "http://127.0.0.1", "limits", []exchange{
		withCondition(strings.Repeat("x = y OR ", 149)+"NOT attribute_exists(x)", `{}`),
		withCondition(strings.Repeat("x = y OR ", 150)+"attribute_not_exists(x)", invalid),
		withCondition("attribute_not_exists("+strings.Repeat("x", 4096)+")", invalid),
		{"TransactWriteItems", `{'TransactItems':[` + strings.Join(puts[1:], ",") + `]}`, `{}`},
		{"TransactWriteItems", `{'TransactItems':[` + strings.Join(puts, ",") + `]}`, invalid},
	})
}
