package idempotency

import (
	"errors"
	"fmt"
)

// Errors about the key. [Do] returns them, and the middleware answers 409, 422 and 410.
var (
	// ErrInFlight means that another attempt with the key is running. Retry later.
	ErrInFlight = errors.New("idempotency: an attempt with this key is still running")
	// ErrKeyReused means that the key was used for a different request.
	ErrKeyReused = errors.New("idempotency: this key was used for a different request")
	// ErrResultNotKept means that the work has run and committed, but its result is not available. The result was over
	// [MaxResponseBytes], could not be encoded, no longer fits its Go type, or was removed by [Guard.Forget].
	ErrResultNotKept = errors.New("idempotency: the work has run, but its result is not available")
)

// Temporary failures, which a retry can get past. The middleware answers 503, and gives the error in [Report.Err].
var (
	// ErrUnavailable means that DynamoDB could not be reached, failed or took too long. A mistake in the set-up, such as
	// a missing table, credential or permission, is not this error, and the middleware answers it with 500.
	ErrUnavailable = errors.New("idempotency: DynamoDB did not confirm the call")
	// ErrThrottled means that DynamoDB lacked the capacity for a call.
	ErrThrottled = errors.New("idempotency: DynamoDB throttled the call")
	// ErrContended means that a staged condition failed, or transactions conflicted, on every run.
	ErrContended = errors.New("idempotency: other requests were writing the same items")
)

// Mistakes in the program that uses the guard. The middleware answers 500, and gives the error in [Report.Err].
var (
	// ErrEmptyScope means that a request with a key, or an operation, has no scope. Nothing has run.
	ErrEmptyScope error = mistake("the scope of the key is empty")
	// ErrBodyAlreadyRead means that earlier middleware read the body, so the guard cannot compare the request with others.
	ErrBodyAlreadyRead error = mistake("the body had already been read when the guard got it: " +
		"mount the guard before the middleware that reads it, restore the body, or set Config.Fingerprint")
	// ErrNotGuarded means that [Stage] or [Once] was called outside guarded work, or after that work had returned.
	ErrNotGuarded error = mistake("Stage and Once need the context of work that a Guard is running")
	// ErrDuplicateStep means that one run called [Once] twice with the same name.
	ErrDuplicateStep error = mistake("two steps of one run have the same name")
	// ErrResultType means that the result type of a step or a job cannot be stored as JSON. The work has not run.
	ErrResultType error = mistake("the type of a result cannot be stored as JSON")
	// ErrStepResultLost means that a step has run, but its result is not available. The result was too large, could not
	// be encoded, or no longer fits its Go type. The step does not run again under this key.
	ErrStepResultLost error = mistake("a step has run, but its result is not available")

	errStageInStep   error = mistake("Stage was called while a step was running: stage after Once has returned")
	errInvalidWrites error = mistake("the staged writes are invalid or not permitted")
	errSetUp         error = mistake("the table, the credentials or the permissions of the guard are not set up correctly")
	errPanicked      error = mistake("the work panicked")
)

// errNoResponse has advice for the developer, which a response leaves out.
var errNoResponse = fmt.Errorf(
	"%w: write a status, or use ginguard or echoguard",
	mistake("the handler wrote no response"),
)

// errConditionFailed means that a conditional write did not find its item as it expected. For a write under the
// stillOwned condition, the record has been completed, released or taken over. Work that this stops can be retried.
var errConditionFailed = fmt.Errorf("%w: the key's record has changed since this attempt claimed it", ErrUnavailable)

// A mistake is an error in the program that uses the guard. Its text is fixed, so a 500 response can quote it.
type mistake string

func (m mistake) Error() string { return "idempotency: " + string(m) }

// A refusal carries the error that [StageOr] was given for a condition that has now failed.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

func isRefusal(err error) bool { return errors.As(err, new(refusal)) }

// errCancelled marks a transaction of which nothing was or will be applied, so that the work can run again.
var errCancelled = errors.New("the commit was cancelled")

func isCancellation(err error) bool { return errors.Is(err, errCancelled) }
