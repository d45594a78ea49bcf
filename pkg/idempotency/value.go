package idempotency

import (
	"bytes"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
)

// lostValue is stored for a result that cannot be, so that the work still counts as done. It is not valid JSON.
const lostValue = "lost"

func encodeValue[T any](value T) []byte {
	encoded, err := json.Marshal(&value)
	if err != nil {
		return []byte(lostValue) // the error can quote the value, so it must not reach a log
	}
	return encoded
}

// decodeValue refuses unknown fields, so that a field which a deploy has renamed does not come back empty.
func decodeValue[T any](stored []byte) (T, error) {
	var none, value T
	if !json.Valid(stored) {
		return none, errors.New("it was too large, or JSON could not encode it, as happens with NaN")
	}
	decoder := json.NewDecoder(bytes.NewReader(stored))
	decoder.UseNumber()
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&value); err != nil {
		return none, fmt.Errorf("it does not fit the type %s: %w", reflect.TypeFor[T](), err)
	}
	return value, nil
}

// checkType refuses a type that would lose data in JSON. It lets that mistake fail before the work has had any effect.
func checkType[T any]() error {
	if err := checkStorable(reflect.TypeFor[T](), map[reflect.Type]bool{}); err != nil {
		return fmt.Errorf("%w: %w", ErrResultType, err)
	}
	return nil
}

func checkStorable(t reflect.Type, seen map[reflect.Type]bool) error {
	if seen[t] || encodesItself(t) {
		return nil
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Chan, reflect.Func, reflect.Complex64, reflect.Complex128, reflect.UnsafePointer:
		return fmt.Errorf("JSON has no %s", t)
	case reflect.Interface:
		if t.NumMethod() > 0 {
			return fmt.Errorf("JSON does not say which %s a value is", t)
		}
	case reflect.Map:
		oneEntry := reflect.MakeMap(t)
		oneEntry.SetMapIndex(reflect.Zero(t.Key()), reflect.Zero(t.Elem()))
		_, err := json.Marshal(oneEntry.Interface())
		if unsupported, ok := errors.AsType[*json.UnsupportedTypeError](err); ok {
			return unsupported
		}
		return checkStorable(t.Elem(), seen)
	case reflect.Pointer, reflect.Slice, reflect.Array:
		return checkStorable(t.Elem(), seen)
	case reflect.Struct:
		for field := range t.Fields() {
			isInlined := field.Anonymous && field.Type.Kind() == reflect.Struct
			if field.Type.Size() == 0 {
				continue
			}
			if field.Tag.Get("json") == "-" || (!field.IsExported() && !isInlined) {
				return fmt.Errorf("JSON leaves out the field %s of %s", field.Name, t)
			}
			if err := checkStorable(field.Type, seen); err != nil {
				return err
			}
		}
	}
	return nil
}

func encodesItself(t reflect.Type) bool {
	has := reflect.PointerTo(t).Implements
	return (has(reflect.TypeFor[json.Marshaler]()) && has(reflect.TypeFor[json.Unmarshaler]())) ||
		(has(reflect.TypeFor[encoding.TextMarshaler]()) && has(reflect.TypeFor[encoding.TextUnmarshaler]()))
}
