package idempotency

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/pkg/internal/table"
)

const (
	attrStatus      = "status"
	attrHolder      = "holder"
	attrFingerprint = "fingerprint"
	attrLeaseUntil  = "lease_until"
	// attrExpiry is when the record stops counting. The table's TTL attribute, if it is another, only has a copy, so a
	// wrong or changed TTLAttribute affects no decision.
	attrExpiry         = table.DefaultTTL
	attrResponseStatus = "response_status"
	attrHeaders        = "headers"
	attrBody           = "body"
	attrBodyDropped    = "body_dropped"
	// A compressed response has these in place of its status and body.
	attrGzipStatus = "gzip_status"
	attrGzipBody   = "gzip_body"
	// attrOrigin is the holder of the request's first attempt. It tells the request from a later one with its key.
	attrOrigin = "origin"
	// attrParts is a second fingerprint, of a multipart body without its boundary.
	attrParts = "parts"
	// attrBound identifies the only request that may claim the record, because it has begun a step.
	attrBound = "bound"
	// stepPrefix and a step's key name the attribute with the step's result.
	stepPrefix = "step_"

	// vacant is the holder of a record that is kept only for its steps.
	vacant = "vacant"

	statusInFlight  = "in_flight"
	statusCompleted = "completed"
)

func isOwnAttribute(name string) bool {
	return strings.HasPrefix(name, stepPrefix) || slices.Contains([]string{
		attrStatus, attrHolder, attrFingerprint, attrLeaseUntil, attrResponseStatus, attrHeaders, attrBody,
		attrBodyDropped, attrGzipStatus, attrGzipBody, attrOrigin, attrParts, attrBound,
	}, name)
}

type item = map[string]types.AttributeValue

// A claim identifies the attempt that owns, or wants to own, an idempotency key.
type claim struct {
	// id is the record's key, and holder a random token of the attempt.
	id, holder  string
	fingerprint string
	// bytewise is set for a body with a byte-order mark, which stored records may have compared byte for byte.
	bytewise string
	// parts is set for a multipart body.
	parts string
}

// identity is the same for every try of one request.
func (c claim) identity() string { return cmp.Or(c.parts, c.fingerprint) }

// matches tells whether a record is of the same request.
func (c claim) matches(r record) bool {
	return r.fingerprint == c.fingerprint || (c.bytewise != "" && r.fingerprint == c.bytewise) ||
		(c.parts != "" && r.parts == c.parts)
}

// A record is what the table says of a key. Its status is empty if the key is free.
type record struct {
	claim
	status                string
	leaseUntil, expiresAt time.Time
	response              response
	bodyDropped           bool

	bound string

	// These are set only on the record that a claim has met.
	origin  string
	steps   map[string][]byte
	expired bool
	// undated tells that the record lacks attrExpiry.
	undated bool
}

func stepAttributes(results map[string][]byte) item {
	attributes := item{}
	for key, result := range results {
		attributes[stepPrefix+key] = &types.AttributeValueMemberB{Value: result}
	}
	return attributes
}

// completedItem omits empty values, which local engines do not all return intact.
func completedItem(t table.Table, r record, expiry time.Time) item {
	stored := t.Key(r.id)
	stored[attrStatus] = text(statusCompleted)
	stored[attrHolder] = text(r.holder)
	stored[attrFingerprint] = text(r.fingerprint)
	stored[attrExpiry], stored[t.TTL] = secondsRoundedUp(expiry), secondsRoundedUp(expiry)
	statusName, bodyName, body := attrResponseStatus, attrBody, r.response.body
	if smaller := compressed(body); smaller != nil {
		statusName, bodyName, body = attrGzipStatus, attrGzipBody, smaller
	}
	if stored[statusName] = number(int64(r.response.status)); len(body) > 0 {
		stored[bodyName] = &types.AttributeValueMemberB{Value: body}
	}
	if r.parts != "" {
		stored[attrParts] = text(r.parts + r.fingerprint)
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
	if r.bodyDropped {
		stored[attrBodyDropped] = &types.AttributeValueMemberBOOL{Value: true}
	}
	return stored
}

// parseHead reads what every record has.
func parseHead(t table.Table, stored item) record {
	r := record{
		claim: claim{
			id:          textOf(stored[t.PartitionKey]),
			holder:      textOf(stored[attrHolder]),
			fingerprint: textOf(stored[attrFingerprint]),
		},
		status:     textOf(stored[attrStatus]),
		leaseUntil: time.UnixMilli(numberOf(stored[attrLeaseUntil])),
		expiresAt:  time.Unix(numberOf(cmp.Or(stored[attrExpiry], stored[t.TTL])), 0),
	}
	r.bound = textOf(stored[attrBound])
	// A claim without parts replaces only the fingerprint, so the parts name the one that they belong to.
	if parts, ok := strings.CutSuffix(textOf(stored[attrParts]), r.fingerprint); ok {
		r.parts = parts
	}
	if r.holder == vacant {
		r.status = ""
	}
	return r
}

func parseReplaced(t table.Table, stored item, now time.Time) record {
	r := parseHead(t, stored)
	r.origin, r.steps = textOf(stored[attrOrigin]), map[string][]byte{}
	r.undated = stored[attrExpiry] == nil
	r.expired = !r.undated && !now.Before(r.expiresAt)
	for name, value := range stored {
		key, isStep := strings.CutPrefix(name, stepPrefix)
		if result, ok := value.(*types.AttributeValueMemberB); ok && isStep {
			r.steps[key] = result.Value
		}
	}
	return r
}

func parseRecord(t table.Table, stored item) (record, error) {
	r := parseHead(t, stored)
	if r.status != statusCompleted {
		return r, nil
	}
	r.response.status = int(cmp.Or(numberOf(stored[attrResponseStatus]), numberOf(stored[attrGzipStatus])))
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
	if stored[attrGzipStatus] != nil && !r.bodyDropped {
		var err error
		body, _ := stored[attrGzipBody].(*types.AttributeValueMemberB)
		if r.response.body, err = expanded(cmp.Or(body, &types.AttributeValueMemberB{}).Value); err != nil {
			return record{}, fmt.Errorf("record %s has a damaged %s: %w", r.id, attrGzipBody, err)
		}
	}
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

// numberOf returns 0 for anything but a whole number.
func numberOf(value types.AttributeValue) (n int64) {
	if stored, ok := value.(*types.AttributeValueMemberN); ok {
		n, _ = strconv.ParseInt(stored.Value, 10, 64)
	}
	return n
}

func secondsRoundedUp(t time.Time) types.AttributeValue {
	return number(t.Add(time.Second - 1).Unix())
}
