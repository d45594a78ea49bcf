// Command empty is the least that a Lambda function with a DynamoDB client can be. Like
// the real functions on a local engine, it links the SDK's default chain and does not use it.
package main

import (
	"context"
	"log"
	"os"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
)

func main() {
	cfg := aws.Config{Region: "us-east-1", BaseEndpoint: aws.String(os.Getenv("AWS_ENDPOINT_URL_DYNAMODB"))}
	if *cfg.BaseEndpoint == "" {
		var err error
		cfg, err = config.LoadDefaultConfig(context.Background())
		if err != nil {
			log.Fatal(err)
		}
	}
	db := dynamodb.NewFromConfig(cfg)
	lambda.Start(func(ctx context.Context) error {
		_, err := db.UpdateItem(ctx, &dynamodb.UpdateItemInput{})
		return err
	})
}
