package limits

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"letsrealty.io/api/pkg/internal/table"
)

var (
	// ErrInvalidCost means that a cost is negative, above a quota or for an unknown policy, so that no wait would let it in.
	ErrInvalidCost = errors.New("limits: the cost can never be admitted")
	// ErrEmptyKey means that a request has no key, so that it would share a quota with every other such request.
	ErrEmptyKey = errors.New("limits: the key is empty")
	// ErrUnavailable means that DynamoDB could not be reached, failed, throttled the call or took too long. It is the
	// only error on which [Middleware.FailOpen] counts locally. Missing credentials, a missing table or a
	// missing permission is not this error.
	ErrUnavailable = errors.New("limits: DynamoDB did not answer")
	// ErrQuotas wraps an error of [Config.Quotas].
	ErrQuotas = errors.New("limits: Quotas failed")

	errNoItem = errors.New("limits: the write was refused without its item: " +
		"the engine must support ReturnValuesOnConditionCheckFailure")
	errLate = fmt.Errorf("%w: two writes in a row took longer than MaxClockSkew", ErrUnavailable)
)

// isOfOneKey tells a failure that a key's own traffic can cause from an outage.
func isOfOneKey(err error) bool {
	answer, ok := errors.AsType[smithy.APIError](err)
	return errors.Is(err, errLate) || (ok && (slices.Contains(table.ThrottlingCodes, answer.ErrorCode()) ||
		answer.ErrorCode() == "TransactionConflictException" || answer.ErrorCode() == "ReplicatedWriteConflictException"))
}

// explain tells an outage, which a retry can get past, from a call that DynamoDB or the caller has refused.
func explain(err error) error {
	_, isRefused := errors.AsType[smithy.InvalidParamsError](err)
	if answer, ok := errors.AsType[smithy.APIError](err); ok {
		isRefused = answer.ErrorFault() != smithy.FaultServer && !isOfOneKey(err)
	}
	res, hasResponse := errors.AsType[*smithyhttp.ResponseError](err)
	if hasResponse && res.HTTPStatusCode() >= http.StatusInternalServerError {
		isRefused = false
	}
	_, isUntrusted := errors.AsType[*tls.CertificateVerificationError](err)
	if isRefused || isUntrusted || errors.Is(err, context.Canceled) {
		return fmt.Errorf("limits: %w", err)
	}
	return fmt.Errorf("%w: %w", ErrUnavailable, err)
}
