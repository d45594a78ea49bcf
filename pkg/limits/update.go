package limits

import (
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
)

// An update collects the parts of one UpdateItem. Each term of additions and conditions begins with its separator.
type update struct {
	assignments, additions, removals, conditions string

	names  map[string]string
	values item
}

func newUpdate() *update { return &update{names: map[string]string{}, values: item{}} }

func (u *update) input() *dynamodb.UpdateItemInput {
	expression := u.assignments
	if u.additions != "" {
		expression += " ADD" + strings.TrimPrefix(u.additions, ",")
	}
	return &dynamodb.UpdateItemInput{
		UpdateExpression:          new(strings.TrimSpace(expression + u.removals)),
		ConditionExpression:       new(strings.TrimPrefix(u.conditions, " AND ")),
		ExpressionAttributeNames:  u.names,
		ExpressionAttributeValues: u.values,
	}
}
