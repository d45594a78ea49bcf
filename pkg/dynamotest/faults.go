package dynamotest

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
)

// Failure returns the reply with which DynamoDB raises the named exception, such as "ThrottlingException".
func Failure(exception string) Reply {
	status := http.StatusBadRequest
	if exception == "InternalServerError" {
		status = http.StatusInternalServerError
	}
	body := fmt.Appendf(nil, `{"__type":"com.amazonaws.dynamodb.v20120810#%s","message":"injected"}`, exception)
	return Reply{Status: status, Body: body}
}

// Cancelled returns the reply to a transaction whose last action fails for the given reason, such as "ThrottlingError".
func Cancelled(c Call, reason string) Reply {
	reasons := strings.Repeat(`{"Code":"None"},`, len(c.Actions())-1) + `{"Code":"` + reason + `"}`
	body := `{"__type":"TransactionCanceledException","message":"injected","CancellationReasons":[` + reasons + `]}`
	return Reply{Status: http.StatusBadRequest, Body: []byte(body)}
}

// Conflict returns the reply to a write whose item is part of another caller's running transaction.
func Conflict(c Call) Reply {
	if c.Op != "TransactWriteItems" {
		return Failure("TransactionConflictException")
	}
	return Cancelled(c, "TransactionConflict")
}

// FailWhen returns an interceptor that answers each matching call with a 500. Those calls never reach the engine.
func FailWhen(match func(Call) bool) Interceptor {
	return func(c Call, send Send) (Reply, error) {
		if match(c) {
			return Failure("InternalServerError"), nil
		}
		return send()
	}
}

// Once applies the interceptor only to the first call of an operation, such as "PutItem".
func Once(op string, interceptor Interceptor) Interceptor {
	var used atomic.Bool
	return func(c Call, send Send) (Reply, error) {
		if c.Op == op && !used.Swap(true) {
			return interceptor(c, send)
		}
		return send()
	}
}

// Before returns an interceptor that runs f just before the first call of an operation reaches the engine. Use it to
// make another request win a race.
func Before(op string, f func()) Interceptor {
	return Once(op, func(_ Call, send Send) (Reply, error) {
		f()
		return send()
	})
}

// LoseReply is an interceptor that lets a call take effect, and then fails as if the connection had broken before the
// reply arrived.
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

// Die returns an interceptor that simulates a crash. It fails the call that death describes, and every later call.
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
