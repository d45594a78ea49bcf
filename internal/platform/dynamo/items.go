package dynamo

import "github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

// An Item is a stored item or its key.
type Item = map[string]types.AttributeValue

// Text is a string attribute.
func Text(s string) types.AttributeValue { return &types.AttributeValueMemberS{Value: s} }
