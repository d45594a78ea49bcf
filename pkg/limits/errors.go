package limits

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

var (
	// ErrInvalidCost means that a cost is too low, above a quota or for an unknown policy, so that no wait would let it in.
	ErrInvalidCost = errors.New("limits: the cost can never be admitted")
	// ErrUnavailable means that DynamoDB could not be reached, failed, throttled the call or took too long. It is the
	// only error on which [Middleware.FailOpen] opens. A missing table or permission is not this error.
	ErrUnavailable = errors.New("limits: DynamoDB did not answer")
	// ErrQuotas wraps an error of [Config.Quotas].
	ErrQuotas = errors.New("limits: Quotas failed")

	errNoItem = errors.New("limits: the write was refused without its item: " +
		"the engine must support ReturnValuesOnConditionCheckFailure")
	errLate = fmt.Errorf("%w: two writes in a row took longer than MaxClockSkew", ErrUnavailable)
)

var passingFailures = []string{
	"ThrottlingException", "ProvisionedThroughputExceededException", "RequestLimitExceeded",
	"TransactionConflictException", "ReplicatedWriteConflictException",
}

// explain tells an outage, which a retry can get past, from a call that DynamoDB or the caller has refused.
func explain(err error) error {
	_, isRefused := errors.AsType[smithy.InvalidParamsError](err)
	if answer, ok := errors.AsType[smithy.APIError](err); ok {
		isRefused = answer.ErrorFault() != smithy.FaultServer && !slices.Contains(passingFailures, answer.ErrorCode())
	}
	res, hasResponse := errors.AsType[*smithyhttp.ResponseError](err)
	if hasResponse && res.HTTPStatusCode() >= http.StatusInternalServerError {
		isRefused = false
	}
	if isRefused || errors.Is(err, context.Canceled) {
		return fmt.Errorf("limits: %w", err)
	}
	return fmt.Errorf("%w: %w", ErrUnavailable, err)
}
