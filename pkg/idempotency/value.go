package idempotency

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
)

// checkType refuses a type that JSON is sure not to bring back, before the work has run.
func checkType[T any]() error {
	if err := checkKeepable(reflect.TypeFor[T](), map[reflect.Type]bool{}); err != nil {
		return fmt.Errorf("%w: %w", ErrResultType, err)
	}
	return nil
}

func checkKeepable(t reflect.Type, seen map[reflect.Type]bool) error {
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
		return checkKeepable(t.Elem(), seen)
	case reflect.Pointer, reflect.Slice, reflect.Array:
		return checkKeepable(t.Elem(), seen)
	case reflect.Struct:
		for field := range t.Fields() {
			isInlined := field.Anonymous && field.Type.Kind() == reflect.Struct
			if field.Type.Size() == 0 {
				continue
			}
			if field.Tag.Get("json") == "-" || (!field.IsExported() && !isInlined) {
				return fmt.Errorf("JSON leaves out the field %s of %s", field.Name, t)
			}
			if err := checkKeepable(field.Type, seen); err != nil {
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

// encodeValue fails unless the value comes back from its JSON as it is. Its errors never quote the value.
func encodeValue[T any](value T) ([]byte, error) {
	var back T
	encoded, err := json.Marshal(&value)
	if err != nil || json.Unmarshal(encoded, &back) != nil || !isSame(reflect.ValueOf(&value), reflect.ValueOf(&back)) {
		return nil, fmt.Errorf("this %s does not come back from JSON as it is: look for NaN, text that is not UTF-8, "+
			"or an interface that holds a struct or an integer", reflect.TypeFor[T]())
	}
	return encoded, nil
}

// isSame is reflect.DeepEqual, except that nil equals empty, and that a type such as time.Time, which encodes itself,
// answers for its own unexported fields.
func isSame(a, b reflect.Value) bool {
	if !a.IsValid() || !b.IsValid() || a.Type() != b.Type() {
		return !a.IsValid() && !b.IsValid()
	}
	switch kind := a.Kind(); {
	case kind == reflect.Pointer || kind == reflect.Interface:
		return isSame(a.Elem(), b.Elem())
	case kind == reflect.Struct:
		for field, value := range a.Fields() {
			if (field.IsExported() || !encodesItself(a.Type())) && !isSame(value, b.FieldByIndex(field.Index)) {
				return false
			}
		}
	case encodesItself(a.Type()):
	case kind == reflect.Slice || kind == reflect.Array:
		for i := range min(a.Len(), b.Len()) {
			if !isSame(a.Index(i), b.Index(i)) {
				return false
			}
		}
		return a.Len() == b.Len()
	case kind == reflect.Map:
		for key, value := range a.Seq2() {
			if !isSame(value, b.MapIndex(key)) {
				return false
			}
		}
	default:
		return a.Equal(b)
	}
	return true
}
