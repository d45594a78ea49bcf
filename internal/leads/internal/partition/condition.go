package partition

import (
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"letsrealty.io/api/internal/platform/dynamo"
)

// A Condition is what must be true of an item for a transaction to commit.
type Condition struct {
	expression *string
	names      map[string]string
	values     dynamo.Item
}

var (
	// Always is no condition.
	Always = Condition{}
	// Absent holds if the item does not exist.
	Absent = Condition{expression: aws.String("attribute_not_exists(pk)")}
	// Present holds if the item exists.
	Present = Condition{expression: aws.String("attribute_exists(pk)")}
	// Never always fails, and so cancels the transaction.
	Never = Condition{expression: aws.String("attribute_exists(pk) AND attribute_not_exists(pk)")}
)

// AsRead holds if the item exists, and each named attribute is as in the given item: equal, or missing from both.
// For a nil item it returns [Absent].
func AsRead(item dynamo.Item, attributes ...string) Condition {
	if item == nil {
		return Absent
	}
	c := Condition{names: map[string]string{}}
	terms := []string{*Present.expression}
	for _, name := range attributes {
		c.names["#"+name] = name
		if item[name] == nil {
			terms = append(terms, "attribute_not_exists(#"+name+")")
			continue
		}
		// DynamoDB refuses an empty map of values, so the map is made only when it is needed.
		if c.values == nil {
			c.values = dynamo.Item{}
		}
		c.values[":"+name] = item[name]
		terms = append(terms, "#"+name+" = :"+name)
	}
	c.expression = aws.String(strings.Join(terms, " AND "))
	return c
}
