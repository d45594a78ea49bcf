package idempotency

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/pkg/internal/table"
)

type item = map[string]types.AttributeValue

// A record is the item that the table has for one key.
type record struct {
	// Status is in flight or completed. It is empty if the key is free.
	Status string `dynamodbav:"status"`
	// Owner is the token of the attempt that claimed the key, or vacant.
	Owner       string `dynamodbav:"holder"`
	Fingerprint string `dynamodbav:"fingerprint"`
	// ExpiresAt is when the record stops counting, in Unix seconds. If the table has another TTL attribute, that only
	// gets a copy, so a wrong or changed TTLAttribute affects no decision.
	ExpiresAt int64 `dynamodbav:"expires_at"`
	// LargeSteps has the keys of the steps that are stored in items of their own.
	LargeSteps []string `dynamodbav:"large_steps,omitempty"`

	// While the record is in flight.

	// LeaseUntil is in Unix milliseconds.
	LeaseUntil int64 `dynamodbav:"lease_until,omitempty"`
	// Origin and FirstFingerprint come from the attempt that created the record.
	Origin           string `dynamodbav:"origin,omitempty"`
	FirstFingerprint string `dynamodbav:"first,omitempty"`
	// Bound is the fingerprint of a request that has begun a step. No other request may claim the key.
	Bound string `dynamodbav:"bound,omitempty"`
	// steps has the small steps' results by key. Each is an attribute, named by stepPrefix and the key.
	steps map[string][]byte

	// Once the record is completed. A compressed response has the Gzip fields in place of ResponseStatus and Body.

	ResponseStatus int         `dynamodbav:"response_status,omitempty"`
	Header         http.Header `dynamodbav:"headers,omitempty"`
	DeletedHeaders []string    `dynamodbav:"deleted_headers,omitempty"`
	Body           []byte      `dynamodbav:"body,omitempty"`
	GzipStatus     int         `dynamodbav:"gzip_status,omitempty"`
	GzipBody       []byte      `dynamodbav:"gzip_body,omitempty"`
	// BodyDropped tells that the response was too large to store, or has been forgotten.
	BodyDropped bool `dynamodbav:"body_dropped,omitempty"`

	// Parts is only read. See upgradeFingerprint.
	Parts string `dynamodbav:"parts,omitempty"`
}

const (
	statusInFlight  = "in_flight"
	statusCompleted = "completed"
	// vacant is the owner of a record that has been released, and stays only for its steps.
	vacant     = "vacant"
	stepPrefix = "step_"
)

// isRecordAttribute tells whether records use the name, so that the table's keys cannot.
func isRecordAttribute(name string) bool {
	for field := range reflect.TypeFor[record]().Fields() {
		if attribute, _, _ := strings.Cut(field.Tag.Get("dynamodbav"), ","); attribute == name {
			return name != "" && name != TTLAttribute
		}
	}
	return strings.HasPrefix(name, stepPrefix)
}

// A claim identifies an attempt and its request to the table.
type claim struct {
	// id is the KeyHash, under which the record is stored.
	id string
	// owner is a random token that no other attempt has.
	owner       string
	fingerprint string
	// formerFingerprint returns what an earlier release may have stored for the same request. It hashes the body again,
	// so it is called only when needed.
	formerFingerprint func() string
}

func newClaim(scope, key, fingerprint string) *claim {
	return &claim{
		id:                KeyHash(scope, key),
		owner:             rand.Text(),
		fingerprint:       fingerprint,
		formerFingerprint: func() string { return fingerprint },
	}
}

// matches tells whether a record belongs to the same request.
func (c claim) matches(r record) bool {
	return r.Fingerprint == c.fingerprint || r.Fingerprint == c.formerFingerprint()
}

func (r record) hasExpired(now time.Time) bool { return r.ExpiresAt != 0 && r.ExpiresAt <= now.Unix() }

// setResponse stores a response in the record. A response that is too large keeps only its status and Location.
func (r *record) setResponse(res response) {
	if res.size() > MaxResponseBytes {
		r.BodyDropped = true
		res = res.withOnlyLocation()
	}
	// Empty values are left out, because some local engines do not return them intact.
	if len(res.header) > 0 {
		r.Header = res.header
	}
	r.DeletedHeaders = res.deleted
	r.GzipBody = compressed(res.body)
	if r.GzipBody != nil {
		r.GzipStatus = res.status
		return
	}
	r.ResponseStatus = res.status
	r.Body = res.body
}

func (r record) response() (response, error) {
	res := response{
		status:  cmp.Or(r.ResponseStatus, r.GzipStatus),
		header:  r.Header,
		deleted: r.DeletedHeaders,
		body:    r.Body,
	}
	if res.status < http.StatusOK || res.status > 999 {
		return response{}, fmt.Errorf("idempotency: a stored response has the status %d", res.status)
	}
	if r.GzipStatus == 0 || r.BodyDropped {
		return res, nil
	}
	var err error
	if res.body, err = expanded(r.GzipBody); err != nil {
		return response{}, fmt.Errorf("idempotency: a stored response is damaged: %w", err)
	}
	return res, nil
}

func parseRecord(stored item) (record, error) {
	r := record{steps: map[string][]byte{}}
	if err := attributevalue.UnmarshalMap(stored, &r); err != nil {
		return record{}, fmt.Errorf("idempotency: a record is damaged: %w", err)
	}
	if r.Owner == vacant {
		r.Status = ""
	}
	for name, value := range stored {
		key, isStep := strings.CutPrefix(name, stepPrefix)
		if result, ok := value.(*types.AttributeValueMemberB); ok && isStep {
			r.steps[key] = result.Value
		}
	}
	r.upgradeFingerprint()
	return r, nil
}

// progressAttributes binds a record to its request, and adds small results and the list of large steps.
func progressAttributes(c claim, results map[string][]byte, largeSteps []string) item {
	attributes := item{"bound": table.Text(c.fingerprint)}
	for key, result := range results {
		attributes[stepPrefix+key] = &types.AttributeValueMemberB{Value: result}
	}
	if len(largeSteps) > 0 {
		attributes["large_steps"], _ = attributevalue.Marshal(largeSteps) // it can encode any list of strings
	}
	return attributes
}

func secondsRoundedUp(t time.Time) int64 { return t.Add(time.Second - 1).Unix() }
