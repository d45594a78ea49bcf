package dynamotest

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
)

// Failure is the reply with which DynamoDB raises the named exception, such as "ThrottlingException".
func Failure(exception string) Reply {
	status := http.StatusBadRequest
	if exception == "InternalServerError" {
		status = http.StatusInternalServerError
	}
	body := fmt.Appendf(nil, `{"__type":"com.amazonaws.dynamodb.v20120810#%s","message":"injected"}`, exception)
	return Reply{Status: status, Body: body}
}

// Cancelled is the reply to a transaction whose last action fails for the reason, such as "ThrottlingError".
func Cancelled(c Call, reason string) Reply {
	reasons := strings.Repeat(`{"Code":"None"},`, len(c.Actions())-1) + `{"Code":"` + reason + `"}`
	body := `{"__type":"TransactionCanceledException","message":"injected","CancellationReasons":[` + reasons + `]}`
	return Reply{Status: http.StatusBadRequest, Body: []byte(body)}
}

// Conflict is the reply to a write that meets another caller's running transaction.
func Conflict(c Call) Reply {
	if c.Op != "TransactWriteItems" {
		return Failure("TransactionConflictException")
	}
	return Cancelled(c, "TransactionConflict")
}

// FailWhen answers the calls that match with a 500, without passing them on.
func FailWhen(match func(Call) bool) Interceptor {
	return func(c Call, send Send) (Reply, error) {
		if match(c) {
			return Failure("InternalServerError"), nil
		}
		return send()
	}
}

// Once applies the interceptor to the first call of the operation only.
func Once(op string, interceptor Interceptor) Interceptor {
	var used atomic.Bool
	return func(c Call, send Send) (Reply, error) {
		if c.Op == op && !used.Swap(true) {
			return interceptor(c, send)
		}
		return send()
	}
}

// Before calls f just before the first call of the operation reaches the engine. Use it to stage a race.
func Before(op string, f func()) Interceptor {
	return Once(op, func(_ Call, send Send) (Reply, error) {
		f()
		return send()
	})
}

// LoseReply applies a call, and then fails like a connection that broke before the reply arrived.
func LoseReply(_ Call, send Send) (Reply, error) {
	_, _ = send()
	return Reply{}, io.ErrUnexpectedEOF
}

// A Death makes a process look dead to DynamoDB: from a chosen call on, nothing more that it sends arrives.
// The process itself keeps running, so ignore what it answers, and retry through another client.
type Death struct {
	// Op is the operation at which the process dies. Empty means any.
	Op string
	// Skip is the number of such calls that succeed first.
	Skip int
	// Applied tells whether the fatal call still takes effect.
	Applied bool
}

// Die returns the interceptor of a death.
func Die(death Death) Interceptor {
	var seen atomic.Int64
	var dead atomic.Bool
	return func(c Call, send Send) (Reply, error) {
		if !dead.Load() {
			if (death.Op != "" && c.Op != death.Op) || seen.Add(1) <= int64(death.Skip) {
				return send()
			}
			dead.Store(true)
			if death.Applied {
				_, _ = send()
			}
		}
		return Failure("InternalServerError"), nil
	}
}
