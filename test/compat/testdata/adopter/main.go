// Command adopter is a service on the libraries. The upgrade test builds it against each release and today's code.
package main

import (
	"crypto/rand"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"letsrealty.io/api/pkg/idempotency"
)

var db = dynamodb.New(dynamodb.Options{
	Region: "us-east-1", BaseEndpoint: aws.String(os.Args[1]),
	Credentials: credentials.NewStaticCredentialsProvider("local", "local", ""),
})

func customer(*http.Request) string { return "customer" }

var guard = must(idempotency.New(idempotency.Config{Client: db, Table: "IdempotencyTable", Scope: customer}))

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	http.Handle("/echo", guard.Wrap(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, len(must(io.ReadAll(r.Body))), " ", rand.Text())
	})))
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	fmt.Println("http://" + listener.Addr().String())
	log.Fatal(http.Serve(listener, nil))
}
