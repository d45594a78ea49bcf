package dynamotest

import (
	"bytes"
	"context"
	"encoding/json"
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

// A Reply is DynamoDB's HTTP response to a [Call].
type Reply struct {
	Status int
	Body   []byte
}

// Send passes a call on to the engine. An interceptor may use it late or more than once, like a faulty network.
type Send func() (Reply, error)

// An Interceptor sees each call on its way from the SDK to the engine. It can pass the call on with send, or return
// a reply or an error of its own.
type Interceptor func(Call, Send) (Reply, error)

// An Action is an operation on a table, which is the unit that IAM permissions are checked for.
type Action struct{ Op, Table string }

// Actions lists the call's actions. For a transaction these are the writes and checks inside it.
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
			actions = append(actions, Action{Op: kind + "Item", Table: write.TableName})
		}
	}
	return actions
}

// Touches tells whether the call has an action on the table.
func (c Call) Touches(table string) bool {
	return slices.ContainsFunc(c.Actions(), func(a Action) bool { return a.Table == table })
}

// A Recorder records the calls that pass through it. Its zero value is ready to use.
type Recorder struct {
	mu    sync.Mutex
	calls []Call
}

// Intercept records a call and passes it on. It is an [Interceptor].
func (r *Recorder) Intercept(c Call, send Send) (Reply, error) {
	r.mu.Lock()
	r.calls = append(r.calls, c)
	r.mu.Unlock()
	return send()
}

// Take returns the calls that have been recorded since the previous Take.
func (r *Recorder) Take() []Call {
	r.mu.Lock()
	defer r.mu.Unlock()
	calls := r.calls
	r.calls = nil
	return calls
}

// RoundTripFunc lets a function serve as an http.RoundTripper.
type RoundTripFunc func(*http.Request) (*http.Response, error)

// RoundTrip calls f.
func (f RoundTripFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// InProcess returns a transport that hands each request straight to the handler, without a socket.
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
		response.Request = r
		response.Header = http.Header{}
		for name, values := range recorder.Header() {
			response.Header[http.CanonicalHeaderKey(name)] = values
		}
		return response, nil
	}
}

// Intercept puts the interceptors, outermost first, in front of the transport of a DynamoDB client.
func Intercept(transport http.RoundTripper, interceptors ...Interceptor) RoundTripFunc {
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
			sent.Body = io.NopCloser(bytes.NewReader(body))
			sent.Cancel = nil //nolint:staticcheck // http.Client sets Cancel for its time-out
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
