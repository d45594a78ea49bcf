package idempotency

import (
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

// TTLAttribute is the attribute on which to enable the table's time to live.
const TTLAttribute = "expires_at"

const (
	attrID             = "pk"
	attrStatus         = "status"
	attrHolder         = "holder"
	attrFingerprint    = "fingerprint"
	attrLeaseUntil     = "lease_until"
	attrResponseStatus = "response_status"
	attrHeaders        = "headers"
	attrBody           = "body"
	attrBodyDropped    = "body_dropped"

	statusInFlight  = "in_flight"
	statusCompleted = "completed"
)

// TableDefinition describes an on-demand table for records. Once it exists, enable
// time to live on [TTLAttribute]. Expiry does not depend on it; deletion does.
func TableDefinition(name string) *dynamodb.CreateTableInput {
	id := aws.String(attrID)
	return &dynamodb.CreateTableInput{
		TableName:            &name,
		AttributeDefinitions: []types.AttributeDefinition{{AttributeName: id, AttributeType: types.ScalarAttributeTypeS}},
		KeySchema:            []types.KeySchemaElement{{AttributeName: id, KeyType: types.KeyTypeHash}},
		BillingMode:          types.BillingModePayPerRequest,
	}
}

type item = map[string]types.AttributeValue

// A hold is one request's title to a key.
type hold struct {
	id          string
	holder      string
	fingerprint string
}

func (h hold) key() item { return item{attrID: text(h.id)} }

// A record is what the table says of a key. The zero record is an absent one.
type record struct {
	hold
	status      string
	response    response
	bodyDropped bool
}

// completedItem omits empty values, which local engines do not all return intact.
func (r record) completedItem(expiry time.Time) item {
	stored := item{
		attrID:             text(r.id),
		attrStatus:         text(statusCompleted),
		attrHolder:         text(r.holder),
		attrFingerprint:    text(r.fingerprint),
		attrResponseStatus: number(int64(r.response.status)),
		TTLAttribute:       secondsRoundedUp(expiry),
	}
	if len(r.response.header) > 0 {
		headers := item{}
		for name, values := range r.response.header {
			list := &types.AttributeValueMemberL{}
			for _, value := range values {
				list.Value = append(list.Value, text(value))
			}
			headers[name] = list
		}
		stored[attrHeaders] = &types.AttributeValueMemberM{Value: headers}
	}
	if len(r.response.body) > 0 {
		stored[attrBody] = &types.AttributeValueMemberB{Value: r.response.body}
	}
	if r.bodyDropped {
		stored[attrBodyDropped] = &types.AttributeValueMemberBOOL{Value: true}
	}
	return stored
}

func parseRecord(stored item) (record, error) {
	r := record{
		hold:   hold{id: textOf(stored[attrID]), holder: textOf(stored[attrHolder]), fingerprint: textOf(stored[attrFingerprint])},
		status: textOf(stored[attrStatus]),
	}
	if r.status != statusCompleted {
		return r, nil
	}
	if status, ok := stored[attrResponseStatus].(*types.AttributeValueMemberN); ok {
		r.response.status, _ = strconv.Atoi(status.Value) // checked below
	}
	if r.response.status < http.StatusOK || r.response.status > 999 {
		return record{}, fmt.Errorf("record %s is completed but has no valid %s", r.id, attrResponseStatus)
	}
	r.response.header = http.Header{}
	if headers, ok := stored[attrHeaders].(*types.AttributeValueMemberM); ok {
		for name, values := range headers.Value {
			if list, ok := values.(*types.AttributeValueMemberL); ok {
				for _, value := range list.Value {
					r.response.header.Add(name, textOf(value))
				}
			}
		}
	}
	if body, ok := stored[attrBody].(*types.AttributeValueMemberB); ok {
		r.response.body = body.Value
	}
	_, r.bodyDropped = stored[attrBodyDropped]
	return r, nil
}

func text(s string) types.AttributeValue { return &types.AttributeValueMemberS{Value: s} }

func textOf(value types.AttributeValue) string {
	if s, ok := value.(*types.AttributeValueMemberS); ok {
		return s.Value
	}
	return ""
}

func number(n int64) types.AttributeValue {
	return &types.AttributeValueMemberN{Value: strconv.FormatInt(n, 10)}
}

func secondsRoundedUp(t time.Time) types.AttributeValue {
	return number(t.Add(time.Second - 1).Unix())
}
