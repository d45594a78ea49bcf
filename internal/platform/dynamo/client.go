// Package dynamo connects to DynamoDB, local or real, and describes the four tables.
package dynamo

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/smithy-go/middleware"
)

const (
	// EndpointVariable names the environment variable that points the functions and the command at another engine.
	EndpointVariable = "AWS_ENDPOINT_URL_DYNAMODB"
	// LocalRegion is the region of local engines.
	LocalRegion = "us-east-1"
	// LocalCredential is the dummy access key id, and also the dummy secret key, for local engines.
	LocalCredential = "local"

	// AttemptTimeout bounds one HTTP request to DynamoDB. It is shorter than CallTimeout to leave time for a retry.
	AttemptTimeout = 2 * time.Second
	// CallTimeout bounds a call with its retries, well inside a function's 10 s.
	CallTimeout = 3 * time.Second
)

// IsLocal reports whether endpoint is the URL of a local engine. Local engines use http, and AWS uses https.
func IsLocal(endpoint string) bool { return strings.HasPrefix(endpoint, "http://") }

// LocalConfig returns the AWS configuration for a local engine. It has dummy credentials, and reads nothing from the
// machine.
func LocalConfig(endpoint string) aws.Config {
	return aws.Config{
		Region:       LocalRegion,
		BaseEndpoint: &endpoint,
		Credentials:  credentials.NewStaticCredentialsProvider(LocalCredential, LocalCredential, ""),
	}
}

// LoadConfig returns LocalConfig when the environment names a local engine, and the
// SDK's usual configuration otherwise.
func LoadConfig(ctx context.Context, getenv func(string) string) (aws.Config, error) {
	if endpoint := getenv(EndpointVariable); IsLocal(endpoint) {
		return LocalConfig(endpoint), nil
	}
	// sam local hands the user's real credentials to the function.
	if getenv("AWS_SAM_LOCAL") == "true" {
		return aws.Config{}, fmt.Errorf(
			"under sam local, %s must be a local engine's http:// address: use `make sam-local`",
			EndpointVariable,
		)
	}
	cfg, err := config.LoadDefaultConfig(ctx)
	if err != nil {
		return aws.Config{}, fmt.Errorf("load the AWS configuration: %w", err)
	}
	if cfg.Region == "" {
		return aws.Config{}, errors.New("no AWS region is set: set AWS_REGION or use a profile that has one")
	}
	return cfg, nil
}

// NewClient returns a client that gives up quickly. The SDK's defaults can spend most
// of a function's time on one throttled call, and all of it on one that hangs.
func NewClient(cfg aws.Config) *dynamodb.Client {
	return dynamodb.NewFromConfig(cfg, func(o *dynamodb.Options) {
		if client, ok := o.HTTPClient.(*awshttp.BuildableClient); ok {
			// The SDK's own client wraps this transport, and net/http then starts a goroutine to time each request.
			o.HTTPClient = &http.Client{
				Transport:     client.GetTransport(),
				Timeout:       AttemptTimeout,
				CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
			}
		}
		o.Retryer = retry.NewStandard(func(s *retry.StandardOptions) {
			s.MaxAttempts = 3
			s.Backoff = retry.BackoffDelayerFunc(func(attempt int, _ error) (time.Duration, error) {
				// The SDK's own backoff adds no jitter when its longest delay is under a second.
				return newBackOff().NextBackOff() << attempt, nil
			})
			s.RateLimiter = ratelimit.None
		})
		o.APIOptions = append(o.APIOptions, func(stack *middleware.Stack) error {
			return stack.Initialize.Add(boundCall, middleware.Before)
		})
	})
}

var boundCall = middleware.InitializeMiddlewareFunc("BoundCall", func(
	ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler,
) (middleware.InitializeOutput, middleware.Metadata, error) {
	// The libraries bound their own calls, and need no second context.
	if deadline, ok := ctx.Deadline(); !ok || time.Until(deadline) > CallTimeout {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, CallTimeout)
		defer cancel()
	}
	return next.HandleInitialize(ctx, in)
})
