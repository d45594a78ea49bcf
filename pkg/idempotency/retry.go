package idempotency

import (
	"context"
	"crypto/rand"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
)

// backOff waits a random time that doubles with each try, and tells whether there is time left for another.
// The jitter comes from crypto/rand because that is the only global source that a test can seed.
func backOff(ctx context.Context, try int) bool {
	var jitter [1]byte
	rand.Read(jitter[:])
	ceiling := 10 * time.Millisecond << min(try, 5)
	select {
	case <-time.After(ceiling * (time.Duration(jitter[0]) + 1) / 256):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}

// sendCounter tells whether the SDK sent one call more than once, which its errors do not say.
type sendCounter struct {
	next  dynamodb.HTTPClient
	sends int
}

func (c *sendCounter) install(o *dynamodb.Options) { c.next, o.HTTPClient = o.HTTPClient, c }
func (c *sendCounter) repeated() bool              { return c.sends > 1 }

func (c *sendCounter) Do(r *http.Request) (*http.Response, error) {
	c.sends++
	return c.next.Do(r)
}
