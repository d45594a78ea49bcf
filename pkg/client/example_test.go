package client_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"

	"letsrealty.io/api/pkg/client"
)

func Example() {
	api, err := client.New(os.Getenv("LETSREALTY_API_URL"), os.Getenv("LETSREALTY_API_KEY"))
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	event := client.Event{
		Source: "CRM anterior",
		Type:   client.Registration,
		Person: client.Person{Name: "Luis", Phone: "8888 0000"},
	}
	_, err = api.Ingest(ctx, event, client.WithIdempotencyKey("crm-export-000123"))
	if problem, ok := errors.AsType[*client.Problem](err); ok && problem.Code == client.CodeValidationFailed {
		log.Fatal(problem.Errors)
	} else if err != nil {
		log.Fatal(err)
	}
	for lead, err := range api.Leads(ctx) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(lead.ID, lead.Phone)
	}
}

func ExampleTransport() {
	paced := &http.Client{Transport: &client.Transport{MaxAttempts: 5}}
	res, err := paced.Get(os.Getenv("LETSREALTY_API_URL") + "/healthz")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = res.Body.Close() }()
	fmt.Println(res.Status)
}
