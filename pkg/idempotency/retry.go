package idempotency

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// retry calls try up to maxTries times, while it asks for that and ctx has time left.
func retry(ctx context.Context, maxTries int, try func() (again bool)) {
	// The jitter is drawn from crypto/rand, because that is the only global source that a test can seed.
	var jitter [1]byte
	rand.Read(jitter[:])
	waits := &backoff.ExponentialBackOff{
		InitialInterval: 2*time.Millisecond + time.Duration(jitter[0])*64*time.Microsecond,
		Multiplier:      2, MaxInterval: 320 * time.Millisecond,
	}
	// try keeps its own result.
	_, _ = backoff.Retry(ctx, func() (struct{}, error) {
		if try() {
			return struct{}{}, ErrContended
		}
		return struct{}{}, nil
	}, backoff.WithBackOff(waits), backoff.WithMaxTries(uint(maxTries)))
}
