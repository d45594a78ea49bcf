package dynamotest

import (
	"sync/atomic"
	"time"
)

// A Clock is a fake clock that moves only when Advance is called. Its zero value is ready to use, and stands at the
// start of a minute. It is safe for concurrent use.
type Clock struct{ elapsed atomic.Int64 }

// Now returns the clock's time.
func (c *Clock) Now() time.Time {
	return time.Date(2030, time.March, 4, 12, 0, 0, 0, time.UTC).Add(time.Duration(c.elapsed.Load()))
}

// Advance moves the clock forward by d.
func (c *Clock) Advance(d time.Duration) { c.elapsed.Add(int64(d)) }
