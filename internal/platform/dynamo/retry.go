package dynamo

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const maxTries = 8

// newBackOff draws its jitter from crypto/rand, because that is the only global source that a test can seed.
func newBackOff() *backoff.ExponentialBackOff {
	var jitter [1]byte
	rand.Read(jitter[:])
	return &backoff.ExponentialBackOff{
		InitialInterval: 5*time.Millisecond + time.Duration(jitter[0])*160*time.Microsecond,
		Multiplier:      2, MaxInterval: 250 * time.Millisecond,
	}
}

// UntilDone calls try until it is done. It is for failures that the SDK does not retry, such as a cancelled transaction.
// It waits longer after each try, and gives up with ErrOverloaded.
func UntilDone(ctx context.Context, try func() (done bool, err error)) error {
	return UntilNoneLeft(ctx, 1, func() (int, error) {
		done, err := try()
		if done {
			return 0, err
		}
		return 1, err
	})
}

// UntilNoneLeft repeats work that can succeed in part, such as a throttled batch, until try reports that none is left.
// It gives up with ErrOverloaded only after several tries in a row have made no progress.
func UntilNoneLeft(ctx context.Context, left int, try func() (left int, err error)) error {
	waits, stalled := newBackOff(), 0
	_, err := backoff.Retry(ctx, func() (none struct{}, err error) {
		before := left
		left, err = try()
		if left == 0 || err != nil {
			return none, backoff.Permanent(err)
		}
		stalled++
		if left < before {
			stalled = 0
			waits.Reset()
		}
		if stalled == maxTries {
			return none, backoff.Permanent(ErrOverloaded)
		}
		return none, ErrOverloaded
	}, backoff.WithBackOff(waits), backoff.WithMaxElapsedTime(0))
	return err
}
