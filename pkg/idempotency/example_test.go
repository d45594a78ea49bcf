package idempotency_test

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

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
		Scope:  func(r *http.Request) string { return r.Header.Get("X-Customer") },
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
