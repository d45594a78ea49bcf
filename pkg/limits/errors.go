package limits

import (
	"context"
	"errors"
	"fmt"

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

// classify wraps the error of a call in ErrUnavailable if a later call could succeed.
func classify(err error) error {
	if table.IsMistake(err) || errors.Is(err, context.Canceled) {
		return fmt.Errorf("limits: %w", err)
	}
	return fmt.Errorf("%w: %w", ErrUnavailable, err)
}
