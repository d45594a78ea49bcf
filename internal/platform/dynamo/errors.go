package dynamo

import (
	"context"
	"errors"
	"fmt"
	"net"

	"github.com/aws/smithy-go"
)

// ErrOverloaded means that DynamoDB answered, but kept leaving part of the work undone.
var ErrOverloaded = errors.New("DynamoDB kept leaving items unprocessed or cancelling a transaction")

// IsUnavailable tells whether err is a failure of the store: no answer, no answer in time, throttling, or a
// missing table or permission. A request that the SDK or DynamoDB calls invalid is our own bug, and is not one.
func IsUnavailable(err error) bool {
	if answer, ok := errors.AsType[smithy.APIError](err); ok {
		return answer.ErrorCode() != "ValidationException" && answer.ErrorCode() != "SerializationException"
	}
	if _, invalid := errors.AsType[smithy.InvalidParamsError](err); invalid {
		return false
	}
	_, fromCall := errors.AsType[*smithy.OperationError](err)
	return fromCall || errors.Is(err, ErrOverloaded) || errors.Is(err, context.DeadlineExceeded)
}

// ExplainLocal replaces the error of a call that could not connect to a local engine with one that says what to do.
// It returns any other error as it is.
func ExplainLocal(err error, endpoint string) error {
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "dial" && IsLocal(endpoint) {
		return fmt.Errorf("no DynamoDB engine answers at %s (%w): start one with `make run`, or `make sam-db` for sam local",
			endpoint, failure.Err)
	}
	return err
}
