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
	// ErrInvalidCost means that no wait would help: a cost is negative, above a quota or for an unknown policy.
	ErrInvalidCost = errors.New("limits: the cost can never be admitted")
	// ErrUnavailable means that DynamoDB could not be reached, failed, throttled the call or took too long.
	// A mistake in the set-up, such as a missing table, credential or permission, is not this error.
	ErrUnavailable = errors.New("limits: DynamoDB did not answer")
	// ErrQuotas wraps an error that [Config.Quotas] returned.
	ErrQuotas = errors.New("limits: Quotas failed")
	// ErrNotSettled wraps the failure of a settlement. The estimate may stand, and use beyond it may be uncounted.
	ErrNotSettled = errors.New("limits: the reservation may not have been settled")

	errUnknownPolicy = errors.New("there is no policy")
	errLate          = fmt.Errorf("%w: two writes in a row took longer than MaxClockSkew", ErrUnavailable)
)

// hotKeyCodes are the errors that one key's own traffic can cause, while DynamoDB works for the others.
var hotKeyCodes = slices.Concat(table.ThrottlingCodes,
	[]string{"TransactionConflictException", "ReplicatedWriteConflictException"})

func isHotKey(err error) bool {
	answer, ok := errors.AsType[smithy.APIError](err)
	return errors.Is(err, errLate) || (ok && slices.Contains(hotKeyCodes, answer.ErrorCode()))
}

// classify wraps the error of a call in ErrUnavailable if a later call could succeed.
func classify(err error) error {
	_, isMistake := errors.AsType[smithy.InvalidParamsError](err)
	if answer, ok := errors.AsType[smithy.APIError](err); ok {
		isMistake = answer.ErrorFault() != smithy.FaultServer && !isHotKey(err)
	}
	res, hasResponse := errors.AsType[*smithyhttp.ResponseError](err)
	if hasResponse && res.HTTPStatusCode() >= http.StatusInternalServerError {
		isMistake = false
	}
	_, isUntrusted := errors.AsType[*tls.CertificateVerificationError](err)
	if isMistake || isUntrusted || errors.Is(err, context.Canceled) {
		return fmt.Errorf("limits: %w", err)
	}
	return fmt.Errorf("%w: %w", ErrUnavailable, err)
}
