package dynamotest

import (
	"sync/atomic"
	"time"
)

// A Clock moves only when told. Its zero value stands at the start of a minute.
type Clock struct{ elapsed atomic.Int64 }

// Now returns the clock's time.
func (c *Clock) Now() time.Time {
	return time.Date(2030, time.March, 4, 12, 0, 0, 0, time.UTC).Add(time.Duration(c.elapsed.Load()))
}

// Advance moves the clock.
func (c *Clock) Advance(d time.Duration) { c.elapsed.Add(int64(d)) }
