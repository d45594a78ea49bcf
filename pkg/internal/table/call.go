package table

import (
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// A Method is a method of *dynamodb.Client, such as UpdateItem.
type Method[In, Out any] = func(context.Context, In, ...func(*dynamodb.Options)) (Out, error)

// Call makes one call to DynamoDB. Its error also tells [IsMistake] and [WasResent] how often the SDK sent the call.
func Call[In, Out any](
	ctx context.Context, method Method[In, Out], input In, options ...func(*dynamodb.Options),
) (out Out, err error) {
	if err := ctx.Err(); err != nil {
		return out, err
	}
	var counter sendCounter
	out, err = method(ctx, input, append(options, counter.install)...)
	if err != nil {
		return out, failure{error: err, sends: counter.sends}
	}
	return out, nil
}

type failure struct {
	error
	sends int
}

func (f failure) Unwrap() error { return f.error }

type sendCounter struct {
	sends int
	next  dynamodb.HTTPClient
}

func (c *sendCounter) install(o *dynamodb.Options) {
	c.next = o.HTTPClient
	o.HTTPClient = c
}

func (c *sendCounter) Do(r *http.Request) (*http.Response, error) {
	c.sends++
	return c.next.Do(r)
}

// WasResent tells whether the SDK sent a failed call more than once, so that an earlier copy may have been applied.
func WasResent(err error) bool {
	failed, _ := errors.AsType[failure](err)
	return failed.sends > 1
}

// IsMistake tells whether a call failed for a reason that no retry can cure, such as a missing table, credential or
// permission. Both libraries answer such a failure with 500, and every other failure with 503.
func IsMistake(err error) bool {
	// The SDK gave up before it sent anything: the input was invalid, or it found no credentials.
	failed, _ := errors.AsType[failure](err)
	if failed.sends == 0 && errors.As(failed.error, new(*smithy.OperationError)) {
		return true
	}
	response, ok := errors.AsType[*smithyhttp.ResponseError](err)
	if ok && response.HTTPStatusCode() >= http.StatusInternalServerError {
		return false
	}
	if answer, ok := errors.AsType[smithy.APIError](err); ok {
		return answer.ErrorFault() != smithy.FaultServer && !IsBusy(err)
	}
	return errors.As(err, new(*tls.CertificateVerificationError))
}

// IsBusy tells whether DynamoDB works, but turned a call down because of other traffic to the same items.
func IsBusy(err error) bool {
	return IsThrottling(Code(err)) || slices.Contains([]string{
		"TransactionConflictException", "TransactionCanceledException", "TransactionInProgressException",
		"ReplicatedWriteConflictException",
	}, Code(err))
}

// IsThrottling tells whether an error code, or the reason for a cancelled transaction, means a lack of capacity.
func IsThrottling(code string) bool {
	return slices.Contains([]string{
		"ThrottlingException", "ProvisionedThroughputExceededException", "RequestLimitExceeded",
		"ThrottlingError", "ProvisionedThroughputExceeded",
	}, code)
}

// Code returns the error code with which DynamoDB answered a call, or "" if it did not answer.
func Code(err error) string {
	if answer, ok := errors.AsType[smithy.APIError](err); ok {
		return answer.ErrorCode()
	}
	return ""
}
