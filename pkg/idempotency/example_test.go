package idempotency_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/pkg/dynamotest"
	"letsrealty.io/api/pkg/idempotency"
)

func Example() {
	// Yours: dynamodb.NewFromConfig(cfg)
	db := dynamotest.Example(idempotency.TableDefinition("idempotency"), idempotency.TableDefinition("orders"))

	guard, err := idempotency.New(idempotency.Config{
		Client: db,
		Table:  "idempotency",
		Scope:  func(*http.Request) string { return "customer-7" }, // yours: the authenticated caller
	})
	if err != nil {
		log.Fatal(err)
	}
	orders := 0
	handler := guard.Wrap(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		orders++
		id := fmt.Sprint("order-", orders)
		// The order is written if, and only if, this response is kept.
		err := idempotency.Stage(r.Context(), types.TransactWriteItem{Put: &types.Put{
			TableName: aws.String("orders"),
			Item:      map[string]types.AttributeValue{"pk": &types.AttributeValueMemberS{Value: id}},
		}})
		if err != nil {
			http.Error(w, "try again", http.StatusInternalServerError)
			return
		}
		fmt.Fprint(w, id)
	}))

	for range 2 {
		r := httptest.NewRequest(http.MethodPost, "/orders", strings.NewReader(`{"item":"tea"}`))
		r.Header.Set("Idempotency-Key", "checkout-42")
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, r)
		fmt.Printf("%s replayed=%q\n", w.Body, w.Header().Get("Idempotent-Replayed"))
	}
	// Output:
	// order-1 replayed=""
	// order-1 replayed="true"
}

// The first process dies after it has charged the card. The retry does not charge it again.
func ExampleOnce() {
	var clock dynamotest.Clock
	db := dynamotest.Start(idempotency.TableDefinition("idempotency")) // in a test: dynamotest.New(t, ...)
	dying := db.Client(dynamotest.Die(dynamotest.Death{Op: "PutItem"}))

	for _, client := range []idempotency.Client{dying, db.Client()} {
		guard, err := idempotency.New(idempotency.Config{Client: client, Table: "idempotency", Now: clock.Now})
		if err != nil {
			log.Fatal(err)
		}
		op := idempotency.Operation{Scope: "payments", Key: "invoice-42"}
		receipt, err := idempotency.Do(context.Background(), guard, op, func(ctx context.Context) (string, error) {
			return idempotency.Once(ctx, "charge", func(_ context.Context, _ string) (string, error) {
				fmt.Println("charging") // pass the second argument to the provider as its idempotency key
				return "receipt-1", nil
			})
		})
		fmt.Println(receipt, err)
		clock.Advance(time.Minute) // past the lease
	}
	// Output:
	// charging
	// receipt-1 <nil>
	// receipt-1 <nil>
}

func ExampleDo() {
	db := dynamotest.Example(idempotency.TableDefinition("idempotency"))
	guard, err := idempotency.New(idempotency.Config{Client: db, Table: "idempotency"})
	if err != nil {
		log.Fatal(err)
	}
	// A queue can deliver one message twice.
	for delivery := range 2 {
		op := idempotency.Operation{Scope: "welcome-queue", Key: "message-1", Payload: []byte(`{"user":7}`)}
		fmt.Println(idempotency.Do(context.Background(), guard, op, func(context.Context) (string, error) {
			return fmt.Sprint("handled on delivery ", delivery), nil
		}))
	}
	// Output:
	// handled on delivery 0 <nil>
	// handled on delivery 0 <nil>
}

func ExampleConfig_ownTable() {
	db := dynamotest.Example(dynamotest.Table("app", "PK", "SK")) // the table that the service already has
	guard, err := idempotency.New(idempotency.Config{
		Client: db, Table: "app", PartitionKey: "PK", SortKey: "SK", TTLAttribute: "ttl",
	})
	if err != nil {
		log.Fatal(err)
	}
	for range 2 {
		report, err := idempotency.Do(context.Background(), guard, idempotency.Operation{Scope: "reports", Key: "march"},
			func(ctx context.Context) (string, error) {
				fmt.Println("making the report")
				text := strings.Repeat("a line of the report\n", 1000)
				// This item and the guard's record are in one table, and commit together.
				sent := &types.Put{TableName: aws.String("app"), Item: map[string]types.AttributeValue{
					"PK": &types.AttributeValueMemberS{Value: "report#march"},
					"SK": &types.AttributeValueMemberS{Value: "sent"},
				}}
				return text, idempotency.Stage(ctx, types.TransactWriteItem{Put: sent})
			})
		fmt.Println(len(report), err)
	}
	// Output:
	// making the report
	// 21000 <nil>
	// 21000 <nil>
}
