package simulation

import (
	"io"
	"slices"
	"strings"
	"time"

	"letsrealty.io/api/pkg/dynamotest"
)

// A fault decides what becomes of one HTTP request to DynamoDB.
type fault struct {
	name string
	// only limits it to the operations on which DynamoDB can raise it.
	only   string
	inject func(a *attempt, c dynamotest.Call, send dynamotest.Send) (dynamotest.Reply, error)
}

func (f *fault) appliesTo(c dynamotest.Call) bool {
	return f.only == "" || strings.Contains(f.only, c.Op)
}

type (
	call  = dynamotest.Call
	reply = dynamotest.Reply
	send  = dynamotest.Send
)

const pause = "deadline about to pass"

var faults = []*fault{
	{name: "request lost", inject: func(*attempt, call, send) (reply, error) { return reply{}, io.ErrUnexpectedEOF }},
	{name: "hang", inject: func(_ *attempt, c call, _ send) (reply, error) { return hang(c) }},
	{name: "reply lost", inject: func(_ *attempt, c call, s send) (reply, error) { return dynamotest.LoseReply(c, s) }},
	{name: "reply hangs", inject: func(_ *attempt, c call, s send) (reply, error) {
		_, _ = s()
		return hang(c)
	}},
	{name: "applied seconds late", inject: func(a *attempt, c call, s send) (reply, error) {
		a.world.applyAfter(a.world.upTo(8*time.Second), a, s)
		return hang(c)
	}},
	{name: "applied under the next owner", inject: func(a *attempt, c call, s send) (reply, error) {
		a.world.applyUnderNextOwner(a, s)
		return hang(c)
	}},
	{
		name:   "throttled",
		inject: func(*attempt, call, send) (reply, error) { return dynamotest.Failure("ThrottlingException"), nil },
	},
	{
		name:   "500",
		inject: func(*attempt, call, send) (reply, error) { return dynamotest.Failure("InternalServerError"), nil },
	},
	{name: "500 though applied", inject: func(_ *attempt, _ call, s send) (reply, error) {
		_, _ = s()
		return dynamotest.Failure("InternalServerError"), nil
	}},
	{
		name: "transaction conflict",
		only: "UpdateItem DeleteItem TransactWriteItems",
		inject: func(a *attempt, c call, _ send) (reply, error) {
			a.metConflict.Store(true)
			return dynamotest.Conflict(c), nil
		},
	},
	{name: "transaction in progress", only: "TransactWriteItems", inject: func(a *attempt, _ call, s send) (reply, error) {
		a.world.applyAfter(a.world.upTo(400*time.Millisecond), a, s)
		return dynamotest.Failure("TransactionInProgressException"), nil
	}},
	{name: "instance dies before", inject: func(a *attempt, _ call, _ send) (reply, error) {
		a.dead.Store(true)
		return reply{}, io.ErrUnexpectedEOF
	}},
	{name: "instance dies after", inject: func(a *attempt, c call, s send) (reply, error) {
		a.dead.Store(true)
		return dynamotest.LoseReply(c, s)
	}},
	{name: "instance dies with a write on its way", inject: func(a *attempt, _ call, s send) (reply, error) {
		a.dead.Store(true)
		a.world.applyUnderNextOwner(a, s)
		return reply{}, io.ErrUnexpectedEOF
	}},
	{name: "caller disconnects", inject: func(a *attempt, c call, s send) (reply, error) {
		a.disconnected.Store(true)
		a.hangUp()
		r, err := s()
		if c.Context.Err() != nil {
			return hang(c)
		}
		return r, err
	}},
	// The process is held up, as by a long pause, and has the reply only just before its deadline.
	{name: pause, inject: func(a *attempt, _ call, s send) (reply, error) {
		r, err := s()
		time.Sleep(time.Until(a.deadline) - 20*time.Millisecond - a.world.upTo(2500*time.Millisecond))
		return r, err
	}},
}

func faultNamed(name string) *fault {
	return faults[slices.IndexFunc(faults, func(f *fault) bool { return f.name == name })]
}

func hang(c call) (reply, error) {
	<-c.Context.Done()
	return reply{}, io.ErrUnexpectedEOF
}

// dieAt is the plan of an instance that dies just before the call at the position.
func dieAt(position int) plan {
	return func(n int, _ call) *fault {
		if n == position {
			return faultNamed("instance dies before")
		}
		return nil
	}
}
