package dynamo

import (
	"context"
	"time"
)

const maxTries = 8

// UntilDone repeats what the SDK does not retry by itself, such as a transaction that was cancelled. It waits longer
// after each try, and gives up with ErrOverloaded.
func UntilDone(ctx context.Context, try func() (done bool, err error)) error {
	return UntilNoneLeft(ctx, 1, func() (int, error) {
		done, err := try()
		if done {
			return 0, err
		}
		return 1, err
	})
}

// UntilNoneLeft is UntilDone for work that can be done in part, such as a batch that is throttled. Only tries in a
// row that leave as much as before count towards giving up.
func UntilNoneLeft(ctx context.Context, left int, try func() (left int, err error)) error {
	for tries := 1; ; tries++ {
		before := left
		var err error
		if left, err = try(); left == 0 || err != nil {
			return err
		}
		if left < before {
			tries = 0
		}
		if tries == maxTries {
			return ErrOverloaded
		}
		delay, err := backOff(min(max(tries-1, 0), 3), nil)
		if err != nil {
			return err
		}
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
