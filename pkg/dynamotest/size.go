package dynamotest

import (
	"fmt"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

// Size returns an item's size in bytes, by the rules that DynamoDB bills by. Where a rule is unclear, it rounds up.
func Size(item map[string]types.AttributeValue) int {
	size := 0
	for name, value := range item {
		size += len(name) + valueSize(value)
	}
	return size
}

func valueSize(value types.AttributeValue) int {
	switch v := value.(type) {
	case *types.AttributeValueMemberS:
		return len(v.Value)
	case *types.AttributeValueMemberB:
		return len(v.Value)
	case *types.AttributeValueMemberN:
		return numberSize(v.Value)
	case *types.AttributeValueMemberSS:
		return sum(v.Value, func(text string) int { return len(text) })
	case *types.AttributeValueMemberBS:
		return sum(v.Value, func(data []byte) int { return len(data) })
	case *types.AttributeValueMemberNS:
		return sum(v.Value, numberSize)
	case *types.AttributeValueMemberBOOL, *types.AttributeValueMemberNULL:
		return 1
	case *types.AttributeValueMemberM:
		return 3 + len(v.Value) + Size(v.Value)
	case *types.AttributeValueMemberL:
		return 3 + len(v.Value) + sum(v.Value, valueSize)
	}
	panic(fmt.Sprintf("no size rule for %T", value))
}

// numberSize counts a byte for every two digits, and one more.
func numberSize(number string) int { return (len(number)+1)/2 + 1 }

func sum[T any](elements []T, sizeOf func(T) int) (total int) {
	for _, element := range elements {
		total += sizeOf(element)
	}
	return total
}
