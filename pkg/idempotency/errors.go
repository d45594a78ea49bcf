package idempotency

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/smithy-go"

	"letsrealty.io/api/pkg/internal/table"
)

// What the key's record says. [Do] returns these, and the middleware answers 409, 422 and 410.
var (
	// ErrInFlight means that another attempt holds the key. Retry later.
	ErrInFlight = errors.New("idempotency: an attempt with this key is still running")
	// ErrKeyReused means that the key was used for a different request.
	ErrKeyReused = errors.New("idempotency: this key was used for a different request")
	// ErrResultNotKept means that the work has run, but its result was over [MaxResponseBytes], or would not have
	// come back from JSON as it was, or has been forgotten.
	ErrResultNotKept = errors.New("idempotency: the work has run, but its result is not kept")
)

// Failures that a retry can get past. The middleware answers 503, and gives the error in [Report.Err].
var (
	// ErrUnavailable means that a call to DynamoDB failed.
	ErrUnavailable = errors.New("idempotency: DynamoDB did not confirm the call")
	// ErrThrottled means that DynamoDB lacked the capacity.
	ErrThrottled = errors.New("idempotency: DynamoDB throttled the call")
	// ErrContended means that a staged condition failed, or transactions conflicted, on every run.
	ErrContended = errors.New("idempotency: other requests were writing the same items")
)

// Mistakes in the service. The middleware answers 500, and gives the error in [Report.Err].
var (
	// ErrInvalidWrites means that DynamoDB refuses a request as invalid, or would.
	ErrInvalidWrites = errors.New("idempotency: the writes are not valid")
	// ErrEmptyScope means that a request with a key, or an operation, has no scope. Nothing has run.
	ErrEmptyScope = errors.New("idempotency: the scope is empty")
	// ErrBodyAlreadyRead means that earlier middleware read the body, so the request cannot be told from others.
	ErrBodyAlreadyRead = errors.New("idempotency: the body was read before the guard saw it: " +
		"mount the guard before that middleware, restore the body, or set Config.Fingerprint")
	// ErrNotGuarded is returned by [Stage] and [Once] outside running, guarded work.
	ErrNotGuarded = errors.New("idempotency: Stage and Once need the context of work that a Guard is running")

	// ErrDuplicateStep means that one run called [Once] twice with one name.
	ErrDuplicateStep = errors.New("idempotency: two steps of one run have the same name")
	// ErrStepWritesLost means that a step has run, but what it staged cannot be staged again: the writes took over
	// [MaxStepBytes] or were invalid, or were not staged inside the step and with its context.
	ErrStepWritesLost = errors.New("idempotency: the step has run, and its staged writes cannot be repeated: " +
		"stage them inside the step with the step's context, or after it with the handler's")
	// ErrStepResultLost means that a step has run, but its result was over [MaxStepBytes], or would not have come back
	// from JSON as it was.
	ErrStepResultLost = errors.New("idempotency: the step has run, and its result is not kept")
	// ErrResultType means that JSON cannot bring back a value of the result's type. The work has not run.
	ErrResultType = errors.New("idempotency: the type of the result cannot be kept")
	// ErrPanicked is reported for work that panicked. The panic itself goes on to the caller.
	ErrPanicked = errors.New("idempotency: the work panicked")

	// ErrNoResponse means that a handler returned without a status or a body, as one does whose framework writes its
	// error later. Nothing is committed.
	ErrNoResponse = errors.New("idempotency: the handler wrote no response: " +
		"write a status, or use ginguard or echoguard")
)

var errNotHeld = errors.New("the key is no longer held by this attempt")

// asUnavailable makes the loss of a key, where nobody is known to have it, a failure to retry.
func asUnavailable(err error) error {
	if errors.Is(err, errNotHeld) {
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return err
}

// A refusal carries the error that [StageOr] was given for a condition that has failed.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

// A cancellation is a transaction that DynamoDB cancelled, so that none of it was or will be applied.
type cancellation struct{ error }

func (c cancellation) Unwrap() error { return c.error }

func isWorthARerun(err error) bool {
	_, cancelled := errors.AsType[cancellation](err)
	return cancelled
}

// explain puts the error of a call under the sentinel that names its cause.
func explain(call string, err error) error {
	if err == nil {
		return nil
	}
	cause, code := ErrUnavailable, ""
	if answer, ok := errors.AsType[smithy.APIError](err); ok {
		code = answer.ErrorCode()
	}
	_, invalidParameters := errors.AsType[smithy.InvalidParamsError](err)
	switch {
	case invalidParameters || code == "ValidationException" || code == "SerializationException":
		cause = ErrInvalidWrites
	case slices.Contains(table.ThrottlingCodes, code):
		cause = ErrThrottled
	}
	return fmt.Errorf("%w: %s: %w", cause, call, err)
}

// explainCancellation takes the reasons of the staged writes, in their order. err is the SDK's error.
func explainCancellation(reasons []types.CancellationReason, staged stagedWrites, err error) error {
	var refused, contended, throttled error
	for i, reason := range reasons {
		code := aws.ToString(reason.Code)
		switch {
		case code == "ValidationError" || code == "ItemCollectionSizeLimitExceeded":
			return fmt.Errorf("%w: %s: %s: %s", ErrInvalidWrites, staged.describe(i), code, aws.ToString(reason.Message))
		case code == "ConditionalCheckFailed" && i < len(staged) && staged[i].ifFailed != nil:
			if refused == nil {
				refused = refusal{staged[i].ifFailed}
			}
		case code == "ConditionalCheckFailed" || code == "TransactionConflict":
			contended = cancellation{fmt.Errorf("%w: %s: %s", ErrContended, staged.describe(i), code)}
		case slices.Contains(table.ThrottlingCodes, code):
			throttled = cancellation{fmt.Errorf("%w: commit: %w", ErrThrottled, err)}
		}
	}
	// A refusal counts only if nothing else that the work read was out of date.
	return cmp.Or(contended, refused, throttled)
}

// A workError is an error that the work itself returned.
type workError struct{ error }

func (w workError) Unwrap() error { return w.error }
