package webhooks

import (
	"crypto/rand"
	"net/http"
	"time"
)

const (
	firstRetry = 5 * time.Second
	// longestRetry is a little under an hour, because the schedule can take another minute to start the job.
	longestRetry = 58 * time.Minute
	// longestRetryAfter is the longest delay that a receiver can ask for.
	longestRetryAfter = time.Hour
	giveUpAfter       = 72 * time.Hour
)

// retryDelay returns how long to wait after a number of failures in a row: 5 s, and then about twice as long each time.
func retryDelay(failures int) time.Duration {
	if failures == 1 {
		return firstRetry
	}
	delay := min(firstRetry<<min(failures-1, 20), longestRetry)
	// Up to a quarter is taken off at random, so that endpoints that failed together do not all retry together.
	// The source is crypto/rand because that is the only global source that a test can seed.
	var jitter [1]byte
	rand.Read(jitter[:])
	return (delay - delay/4*time.Duration(jitter[0])/256).Truncate(time.Millisecond)
}

// recordFailure sets the time of the next attempt, or disables the endpoint.
func (e *Endpoint) recordFailure(result Result, now time.Time) {
	if e.Failures == 0 {
		e.FailingSince = now
	}
	e.Failures++
	switch {
	case result.Status == http.StatusGone:
		e.disable("Disabled at the receiver's wish: " + result.Error)
	case now.Sub(e.FailingSince) >= giveUpAfter:
		e.disable("Disabled after three days of failure: " + result.Error)
	default:
		asked := min(result.RetryAfter, longestRetryAfter)
		e.NextAttemptAt = now.Add(max(retryDelay(e.Failures), asked))
		e.LastError = result.Error
	}
}

func (e *Endpoint) forgetFailures() {
	e.Failures = 0
	e.FailingSince = time.Time{}
	e.NextAttemptAt = time.Time{}
	e.LastError = ""
}

func (e *Endpoint) disable(reason string) {
	e.IsDisabled = true
	e.NextAttemptAt = time.Time{}
	e.LastError = reason
}
