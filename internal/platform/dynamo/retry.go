package dynamo

import (
	"context"
	"time"
)

const maxTries = 8

// UntilDone repeats what the SDK does not retry by itself: a batch that left items unprocessed, or a transaction
// that was cancelled. It waits longer after each try, and gives up with ErrOverloaded.
func UntilDone(ctx context.Context, try func() (done bool, err error)) error {
	for tries := 1; ; tries++ {
		if done, err := try(); done || err != nil {
			return err
		}
		if tries == maxTries {
			return ErrOverloaded
		}
		delay, err := backOff(min(tries-1, 3), nil)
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
