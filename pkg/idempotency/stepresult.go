package idempotency

import (
	"bytes"
	"encoding/json"
	"errors"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

// A stepResult is what a finished step leaves for later runs.
type stepResult struct {
	// name is known only for a step that has writes or is of this attempt.
	name string
	// value is nil if the result could not be kept. The attempt that made it then has it in unkept.
	value  []byte
	unkept any
	// isPointer tells that the rest of the result is in an item of its own.
	isPointer bool
	writes    []stagedWrite
	// writesLost tells that the step staged writes which cannot be repeated.
	writesLost bool
}

// A step that staged nothing is stored as its JSON. Any other is a storedStep after this marker, which is not JSON.
const withWrites = "\x00"

type storedStep struct {
	Value      json.RawMessage `json:"value,omitempty"`
	Name       string          `json:"name,omitempty"`
	IsPointer  bool            `json:"elsewhere,omitempty"`
	Writes     []storedWrite   `json:"writes,omitempty"`
	WritesLost bool            `json:"writes_lost,omitempty"`
}

// A storedWrite has the attribute maps apart from the rest of its write, because encoding/json cannot read them back.
type storedWrite struct {
	Write      types.TransactWriteItem `json:"write"`
	Attributes []json.RawMessage       `json:"attributes"`
	// Answer or Refusal is the error given to StageOr.
	Answer  *Error `json:"answer,omitempty"`
	Refusal string `json:"refusal,omitempty"`
}

func (s *stepResult) hasWrites() bool { return len(s.writes) > 0 || s.writesLost }

func (s *stepResult) pointer() []byte { return storedStep{Name: s.name, IsPointer: true}.encode() }

func (s storedStep) encode() []byte {
	encoded, _ := json.Marshal(s) // its attributes are JSON already
	return append([]byte(withWrites), encoded...)
}

// encode gives up the writes if they do not fit. The attempt that staged them can still commit them.
func (s *stepResult) encode() []byte {
	if !s.hasWrites() && s.value != nil {
		return s.value
	}
	stored := storedStep{Name: s.name, Value: s.value, WritesLost: s.writesLost}
	for _, w := range s.writes {
		write, err := storeWrite(w)
		stored.Writes, stored.WritesLost = append(stored.Writes, write), stored.WritesLost || err != nil
	}
	encoded := stored.encode()
	if stored.WritesLost || len(encoded)-len(s.value) > MaxStepBytes {
		return storedStep{Name: s.name, WritesLost: true}.encode()
	}
	return encoded
}

func decodeStep(encoded []byte) *stepResult {
	rest, hasWrites := bytes.CutPrefix(encoded, []byte(withWrites))
	if !hasWrites {
		return &stepResult{value: encoded}
	}
	var stored storedStep
	err := json.Unmarshal(rest, &stored)
	result := &stepResult{
		name: stored.Name, value: stored.Value, isPointer: stored.IsPointer, writesLost: stored.WritesLost || err != nil,
	}
	for _, w := range stored.Writes {
		write, err := w.staged()
		result.writes, result.writesLost = append(result.writes, write), result.writesLost || err != nil
	}
	return result
}

func storeWrite(w stagedWrite) (storedWrite, error) {
	stored := storedWrite{Write: w.TransactWriteItem}
	if answer, ok := errors.AsType[*Error](w.ifFailed); ok {
		stored.Answer = answer
	} else if w.ifFailed != nil {
		stored.Refusal = w.ifFailed.Error()
	}
	for _, attributes := range detachAttributes(&stored.Write) {
		encoded, err := attributevalue.MarshalMapJSON(*attributes)
		if err != nil {
			return storedWrite{}, err
		}
		stored.Attributes, *attributes = append(stored.Attributes, encoded), nil
	}
	return stored, nil
}

func (w storedWrite) staged() (stagedWrite, error) {
	staged := stagedWrite{TransactWriteItem: w.Write}
	if w.Answer != nil {
		staged.ifFailed = w.Answer
	} else if w.Refusal != "" {
		staged.ifFailed = errors.New(w.Refusal)
	}
	fields := detachAttributes(&staged.TransactWriteItem)
	if len(fields) != len(w.Attributes) {
		return stagedWrite{}, ErrStepWritesLost
	}
	for i, field := range fields {
		attributes, err := attributevalue.UnmarshalMapJSON(w.Attributes[i])
		if err != nil {
			return stagedWrite{}, err
		}
		if len(attributes) > 0 {
			*field = attributes
		}
	}
	return staged, nil
}

// detachAttributes gives the write its own copy of its action, and returns that copy's attribute maps.
func detachAttributes(w *types.TransactWriteItem) (fields []*item) {
	if w.Put != nil {
		w.Put = new(*w.Put)
		fields = append(fields, &w.Put.Item, &w.Put.ExpressionAttributeValues)
	}
	if w.Update != nil {
		w.Update = new(*w.Update)
		fields = append(fields, &w.Update.Key, &w.Update.ExpressionAttributeValues)
	}
	if w.Delete != nil {
		w.Delete = new(*w.Delete)
		fields = append(fields, &w.Delete.Key, &w.Delete.ExpressionAttributeValues)
	}
	if w.ConditionCheck != nil {
		w.ConditionCheck = new(*w.ConditionCheck)
		fields = append(fields, &w.ConditionCheck.Key, &w.ConditionCheck.ExpressionAttributeValues)
	}
	return fields
}
