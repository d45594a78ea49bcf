package idempotency

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/cenkalti/backoff/v5"

	"letsrealty.io/api/pkg/internal/table"
)

// This file gives each call to DynamoDB its time-out and retries, and turns its errors into this package's.

// call makes a call on one of the guard's own items. It waits out conflicts with transactions, which the SDK does not
// retry. action names the call in errors.
func call[In, Out any](
	ctx context.Context, s store, action string, method table.Method[In, Out], input In,
) (out Out, err error) {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	err = retry(ctx, 4, isConflict, func() error {
		out, err = table.Call(ctx, method, input)
		return err
	})
	if errors.As(err, new(*types.ConditionalCheckFailedException)) {
		return out, errConditionFailed
	}
	return out, explain(action, s.table.Explain(err), errSetUp)
}

func isConflict(err error) bool { return errors.As(err, new(*types.TransactionConflictException)) }

// retry calls try up to maxTries times, while its error is retriable and ctx has time left. It returns the last error.
func retry(ctx context.Context, maxTries int, isRetriable func(error) bool, try func() error) (last error) {
	// The jitter comes from crypto/rand, because that is the only global source that a test can seed.
	var jitter [1]byte
	rand.Read(jitter[:])
	waits := &backoff.ExponentialBackOff{
		InitialInterval: 2*time.Millisecond + time.Duration(jitter[0])*64*time.Microsecond,
		Multiplier:      2, MaxInterval: 320 * time.Millisecond,
	}
	// The error of Retry is not used, because it is the context's when time runs out.
	_, _ = backoff.Retry(ctx, func() (struct{}, error) {
		last = try()
		if isRetriable(last) {
			return struct{}{}, last
		}
		return struct{}{}, nil
	}, backoff.WithBackOff(waits), backoff.WithMaxTries(uint(maxTries)))
	return last
}

// explain wraps the SDK's error in the error of this package that names its cause. If no retry can cure the failure,
// that error is ifMistake.
func explain(action string, err, ifMistake error) error {
	cause := ErrUnavailable
	switch {
	case err == nil:
		return nil
	case table.IsMistake(err):
		cause = ifMistake
	case table.IsThrottling(table.Code(err)):
		cause = ErrThrottled
	}
	return fmt.Errorf("%w: %s: %w", cause, action, err)
}

// explainCancellation says why DynamoDB cancelled a commit, or returns nil if it gave no known reason. If hasRecord is
// set, the first of the writes is the guard's own.
func explainCancellation(cancelled *types.TransactionCanceledException, writes []stagedWrite, hasRecord bool) error {
	var refused, contended, throttled error
	for i, reason := range cancelled.CancellationReasons {
		code := aws.ToString(reason.Code)
		culprit := fmt.Sprintf("write %d of %d in the transaction: %s", i+1, len(writes), code)
		switch {
		case code == "ConditionalCheckFailed" && hasRecord && i == 0:
			return errConditionFailed
		case code == "ValidationError" || code == "ItemCollectionSizeLimitExceeded":
			return fmt.Errorf("%w: %s: %s", errInvalidWrites, culprit, aws.ToString(reason.Message))
		case code == "ConditionalCheckFailed" && writes[i].ifFailed != nil:
			if refused == nil {
				refused = refusal{writes[i].ifFailed}
			}
		case code == "ConditionalCheckFailed" || code == "TransactionConflict":
			contended = fmt.Errorf("%w: %w: %s", ErrContended, errCancelled, culprit)
		case table.IsThrottling(code):
			throttled = fmt.Errorf("%w: %w: %s", ErrThrottled, errCancelled, culprit)
		}
	}
	// A refusal counts only if nothing else that the work read was out of date.
	return cmp.Or(contended, refused, throttled)
}
