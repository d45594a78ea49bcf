package dynamotest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
)

// A Call is one HTTP request to DynamoDB.
type Call struct {
	Context context.Context
	// Op is the operation, such as UpdateItem.
	Op   string
	Body []byte
}

// A Reply is DynamoDB's answer.
type Reply struct {
	Status int
	Body   []byte
}

// Send passes a call on. It may be used late or more than once, as a network may.
type Send func() (Reply, error)

// An Interceptor stands between the SDK and the engine.
type Interceptor func(Call, Send) (Reply, error)

// An Action is what IAM would check: an operation on an item of a table.
type Action struct{ Op, Table string }

// Actions lists the call's actions. Those of a transaction are the ones inside it.
func (c Call) Actions() []Action {
	var input struct {
		TableName     string
		RequestItems  map[string]json.RawMessage
		TransactItems []map[string]struct{ TableName string }
	}
	_ = json.Unmarshal(c.Body, &input) // the SDK wrote it
	var actions []Action
	if input.TableName != "" {
		actions = append(actions, Action{c.Op, input.TableName})
	}
	for table := range input.RequestItems {
		actions = append(actions, Action{c.Op, table})
	}
	for _, item := range input.TransactItems {
		for kind, write := range item {
			actions = append(actions, Action{kind + "Item", write.TableName})
		}
	}
	return actions
}

// Touches tells whether the call has an action on the table.
func (c Call) Touches(table string) bool {
	return slices.ContainsFunc(c.Actions(), func(a Action) bool { return a.Table == table })
}

// Failure is the reply with which DynamoDB raises the named exception.
func Failure(exception string) Reply {
	status := http.StatusBadRequest
	if exception == "InternalServerError" {
		status = http.StatusInternalServerError
	}
	return Reply{status, fmt.Appendf(nil, `{"__type":"com.amazonaws.dynamodb.v20120810#%s","message":"injected"}`, exception)}
}

// Conflict is the reply to a write that meets another's running transaction.
func Conflict(c Call) Reply {
	if c.Op != "TransactWriteItems" {
		return Failure("TransactionConflictException")
	}
	reasons := strings.Repeat(`{"Code":"None"},`, len(c.Actions())-1) + `{"Code":"TransactionConflict"}`
	return Reply{http.StatusBadRequest, []byte(`{"__type":"TransactionCanceledException","message":"injected","CancellationReasons":[` + reasons + `]}`)}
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
	first := make(chan struct{}, 1)
	return func(c Call, send Send) (Reply, error) {
		if c.Op == op {
			select {
			case first <- struct{}{}:
				return interceptor(c, send)
			default:
			}
		}
		return send()
	}
}

// LoseReply applies a call, and fails as a connection that broke before the reply.
func LoseReply(_ Call, send Send) (Reply, error) {
	_, _ = send()
	return Reply{}, io.ErrUnexpectedEOF
}

// A Recorder notes calls.
type Recorder struct {
	mu    sync.Mutex
	calls []Call
}

// Intercept is the Recorder's Interceptor.
func (r *Recorder) Intercept(c Call, send Send) (Reply, error) {
	r.mu.Lock()
	r.calls = append(r.calls, c)
	r.mu.Unlock()
	return send()
}

// Take returns the calls since it was last used.
func (r *Recorder) Take() []Call {
	r.mu.Lock()
	defer r.mu.Unlock()
	calls := r.calls
	r.calls = nil
	return calls
}

// RoundTripFunc is an http.RoundTripper.
type RoundTripFunc func(*http.Request) (*http.Response, error)

// RoundTrip calls f.
func (f RoundTripFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// InProcess serves requests without a socket.
func InProcess(handler http.Handler) RoundTripFunc {
	return func(r *http.Request) (*http.Response, error) {
		if err := r.Context().Err(); err != nil {
			return nil, err
		}
		received := r.Clone(r.Context())
		if received.Body == nil {
			received.Body = http.NoBody
		}
		recorder := httptest.NewRecorder()
		handler.ServeHTTP(recorder, received)
		response := recorder.Result()
		response.Request, response.Header = r, http.Header{}
		for name, values := range recorder.Header() {
			response.Header[http.CanonicalHeaderKey(name)] = values
		}
		return response, nil
	}
}

func intercept(transport http.RoundTripper, interceptors []Interceptor) RoundTripFunc {
	return func(r *http.Request) (*http.Response, error) {
		if err := r.Context().Err(); err != nil {
			return nil, err
		}
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return nil, err
		}
		_, op, _ := strings.Cut(r.Header.Get("X-Amz-Target"), ".")
		call := Call{Context: r.Context(), Op: op, Body: body}
		send := Send(func() (Reply, error) {
			// Once sent, a request arrives whether or not its sender still waits.
			sent := r.Clone(context.WithoutCancel(r.Context()))
			sent.Body, sent.Cancel = io.NopCloser(bytes.NewReader(body)), nil //nolint:staticcheck // http.Client sets Cancel for its time-out
			response, err := transport.RoundTrip(sent)
			if err != nil {
				return Reply{}, err
			}
			defer func() { _ = response.Body.Close() }()
			replyBody, err := io.ReadAll(response.Body)
			return Reply{response.StatusCode, replyBody}, err
		})
		for _, interceptor := range slices.Backward(interceptors) {
			next := send
			send = func() (Reply, error) { return interceptor(call, next) }
		}
		reply, err := send()
		if err != nil {
			return nil, err
		}
		return &http.Response{
			StatusCode: reply.Status, Request: r, Header: http.Header{"Content-Type": {"application/x-amz-json-1.0"}},
			Body: io.NopCloser(bytes.NewReader(reply.Body)), ContentLength: int64(len(reply.Body)),
		}, nil
	}
}
