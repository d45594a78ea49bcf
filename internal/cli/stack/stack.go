// Package stack reads the outputs of a deployed stack.
package stack

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
)

// KeysTableOutput is the template's output that names the keys table.
const KeysTableOutput = "KeysTableName"

// Output returns one output of the named stack.
func Output(ctx context.Context, cfg aws.Config, name, output string) (string, error) {
	out, err := cloudformation.NewFromConfig(cfg).DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: &name})
	if err != nil {
		return "", fmt.Errorf("read stack %s in %s: %w", name, cfg.Region, err)
	}
	for _, stack := range out.Stacks {
		for _, o := range stack.Outputs {
			if aws.ToString(o.OutputKey) == output {
				return aws.ToString(o.OutputValue), nil
			}
		}
	}
	return "", fmt.Errorf("stack %s has no output %s: it is not a LetsRealty stack, or has not finished deploying", name, output)
}
