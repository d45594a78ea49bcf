package item_test

import (
	"reflect"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/google/go-cmp/cmp"

	"letsrealty.io/api/internal/leads/internal/item"
	"letsrealty.io/api/internal/leads/lead"
)

func TestEveryFieldIsStoredAndReadBack(t *testing.T) {
	t.Run("lead", func(t *testing.T) {
		want := filled[lead.Lead](t)
		if diff := cmp.Diff(want, stored(t, item.FromLead(want)).Value()); diff != "" {
			t.Errorf("add the field to Lead, FromLead and Value in lead.go (-want +got)\n%s", diff)
		}
	})
	t.Run("activity", func(t *testing.T) {
		want := filled[lead.Activity](t)
		if diff := cmp.Diff(want, stored(t, item.FromActivity(want)).Value(want.LeadID)); diff != "" {
			t.Errorf("add the field to Activity, FromActivity and Value in activity.go (-want +got)\n%s", diff)
		}
	})
	t.Run("absorbed lead", func(t *testing.T) {
		want := filled[lead.Absorbed](t)
		if diff := cmp.Diff(want, stored(t, item.FromAbsorbed(want, "survivor")).Absorbed(want.ID)); diff != "" {
			t.Errorf("add the field to Former, FromAbsorbed and Absorbed in former.go (-want +got)\n%s", diff)
		}
	})
}

// stored returns an item after it has been encoded for DynamoDB and decoded again.
func stored[T any](t *testing.T, value T) (decoded T) {
	t.Helper()
	attributes, err := attributevalue.MarshalMap(value)
	if err != nil {
		t.Fatal(err)
	}
	if err := attributevalue.UnmarshalMap(attributes, &decoded); err != nil {
		t.Fatal(err)
	}
	return decoded
}

// filled returns a struct in which no field is zero, and no two strings, numbers or times are the same.
func filled[T any](t *testing.T) (value T) {
	t.Helper()
	count := 0
	var fill func(v reflect.Value)
	fill = func(v reflect.Value) {
		count++
		switch {
		case v.Type() == reflect.TypeFor[time.Time]():
			v.Set(reflect.ValueOf(time.Unix(int64(count), 0).UTC()))
		case v.Type() == reflect.TypeFor[map[string]string]():
			v.Set(reflect.ValueOf(map[string]string{"name": "value"}))
		case v.Kind() == reflect.String:
			v.SetString(string(rune('A' + count)))
		case v.Kind() == reflect.Bool:
			v.SetBool(true)
		case v.CanInt():
			v.SetInt(int64(count))
		case v.CanFloat():
			v.SetFloat(float64(count))
		case v.Kind() == reflect.Pointer:
			v.Set(reflect.New(v.Type().Elem()))
			fill(v.Elem())
		case v.Kind() == reflect.Slice:
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
			fill(v.Index(0))
		case v.Kind() == reflect.Struct:
			for _, field := range v.Fields() {
				fill(field)
			}
		default:
			t.Fatalf("this test cannot fill a %s yet", v.Type())
		}
	}
	fill(reflect.ValueOf(&value).Elem())
	return value
}
