package engine

import (
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/smithy-go"
)

// An exception is an error as DynamoDB sends it.
type exception struct {
	Type    string   `json:"__type"`
	Message string   `json:"message"`
	Item    item     `json:",omitempty"`
	Reasons []reason `json:"CancellationReasons,omitempty"`
}

type reason struct {
	Code    string
	Message string `json:",omitempty"`
	Item    item   `json:",omitempty"`
}

func (e *exception) Error() string { return e.Type + ": " + e.Message }

func invalid(format string, args ...any) error {
	return &exception{Type: "ValidationException", Message: fmt.Sprintf(format, args...)}
}

func exceptionOf(err error) *exception {
	if known, ok := errors.AsType[*exception](err); ok {
		return known
	}
	e := &exception{Type: "InternalFailure", Message: err.Error()}
	if answer, ok := errors.AsType[smithy.APIError](err); ok {
		e.Type, e.Message = answer.ErrorCode(), answer.ErrorMessage()
	}
	if cancelled, ok := errors.AsType[*types.TransactionCanceledException](err); ok {
		for _, r := range cancelled.CancellationReasons {
			e.Reasons = append(e.Reasons, reason{Code: aws.ToString(r.Code), Message: aws.ToString(r.Message)})
		}
	}
	return e
}

// withOldItem adds the item to a failed condition, if the request asked for it.
func withOldItem(err error, wanted types.ReturnValuesOnConditionCheckFailure, old item) error {
	if _, failed := errors.AsType[*types.ConditionalCheckFailedException](err); !failed ||
		wanted != types.ReturnValuesOnConditionCheckFailureAllOld {
		return err
	}
	e := exceptionOf(err)
	e.Item = old
	return e
}
