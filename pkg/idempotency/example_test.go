package idempotency_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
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
		// The order is written if, and only if, this response is stored.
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

	send(handler, "checkout-42", `{"item":"tea"}`)
	send(handler, "checkout-42", `{"item":"tea"}`)
	send(handler, "checkout-42", `{"item":"coffee"}`)
	// Output:
	// 200 order-1
	// 200 order-1 (replayed)
	// 422 idempotency_key_reused
}

// send posts a body under a key, and prints the status with the response's text or error code.
func send(handler http.Handler, key, body string) {
	r := httptest.NewRequest(http.MethodPost, "/orders", strings.NewReader(body))
	r.Header.Set("Idempotency-Key", key)
	w := httptest.NewRecorder()
	handler.ServeHTTP(w, r)

	text := strings.TrimSpace(w.Body.String())
	var problem idempotency.Error
	if json.Unmarshal(w.Body.Bytes(), &problem) == nil {
		text = problem.Code
	}
	if w.Header().Get("Idempotent-Replayed") == "true" {
		text += " (replayed)"
	}
	fmt.Println(strings.TrimSpace(fmt.Sprint(w.Code, " ", text)))
}

// exampleGuard adds the required fields to cfg. It also returns the client, which has an empty table named "orders".
func exampleGuard(cfg idempotency.Config) (*idempotency.Guard, *dynamodb.Client) {
	db := dynamotest.Example(idempotency.TableDefinition("idempotency"), idempotency.TableDefinition("orders"))
	cfg.Client = db
	cfg.Table = "idempotency"
	cfg.Scope = func(*http.Request) string { return "customer-7" }
	guard, err := idempotency.New(cfg)
	if err != nil {
		log.Fatal(err)
	}
	return guard, db
}

func keyOf(id string) map[string]types.AttributeValue {
	return map[string]types.AttributeValue{"pk": &types.AttributeValueMemberS{Value: id}}
}

// Each order takes the first free number. When a rival takes that number first, the handler runs again.
func ExampleGuard_WrapWithReruns() {
	guard, db := exampleGuard(idempotency.Config{})
	isTaken := func(ctx context.Context, id string) bool {
		out, err := db.GetItem(ctx, &dynamodb.GetItemInput{TableName: aws.String("orders"), Key: keyOf(id)})
		return err == nil && out.Item != nil
	}
	rival := sync.OnceFunc(func() {
		_, _ = db.PutItem(context.Background(), &dynamodb.PutItemInput{TableName: aws.String("orders"), Item: keyOf("1")})
	})
	handler := guard.WrapWithReruns(func(w http.ResponseWriter, r *http.Request) {
		number := 1
		for isTaken(r.Context(), strconv.Itoa(number)) {
			number++
		}
		fmt.Println("trying", number)
		rival()
		// The condition states what the handler read. If Stage fails, the guard answers 500.
		_ = idempotency.Stage(r.Context(), types.TransactWriteItem{Put: &types.Put{
			TableName:           aws.String("orders"),
			Item:                keyOf(strconv.Itoa(number)),
			ConditionExpression: aws.String("attribute_not_exists(pk)"),
		}})
		fmt.Fprint(w, "order ", number)
	})
	send(handler, "checkout-42", "")
	// Output:
	// trying 1
	// trying 2
	// 200 order 2
}

// A card is charged, and then the order is refused. The order and the refund compete for one item that is named after the
// charge. So a charge is never both refunded and used, even if the order is retried later.
func ExampleStageOr_refund() {
	guard, db := exampleGuard(idempotency.Config{})
	orders := aws.String("orders")
	isNew := aws.String("attribute_not_exists(pk)")
	errNoStock := errors.New("out of stock")
	errRefunded := errors.New("the charge was refunded, so order again with a new key")

	var charge string
	placeOrder := func(ctx context.Context) (placed bool, err error) {
		charge, err = idempotency.Once(ctx, "charge", func(context.Context, string) (string, error) {
			fmt.Println("charging")
			return "charge-1", nil
		})
		if err != nil {
			return false, err
		}
		useCharge := &types.Put{TableName: orders, Item: keyOf(charge), ConditionExpression: isNew}
		takeStock := &types.Delete{
			TableName:           orders,
			Key:                 keyOf("tea"),
			ConditionExpression: aws.String("attribute_exists(pk)"),
		}
		return true, errors.Join(
			idempotency.StageOr(ctx, errRefunded, types.TransactWriteItem{Put: useCharge}),
			idempotency.StageOr(ctx, errNoStock, types.TransactWriteItem{Delete: takeStock}),
		)
	}
	refund := func(ctx context.Context) error {
		mark := keyOf(charge)
		mark["refunded"] = &types.AttributeValueMemberBOOL{Value: true}
		// This fails if an order has used the charge. It can be repeated, in case the provider's refund fails.
		_, err := db.PutItem(ctx, &dynamodb.PutItemInput{
			TableName: orders, Item: mark,
			ConditionExpression: aws.String("attribute_not_exists(pk) OR attribute_exists(refunded)"),
		})
		if err == nil {
			fmt.Println("refunding", charge)
		}
		return err
	}

	ctx := context.Background()
	op := idempotency.Operation{Scope: "orders", Key: "order-7"}
	if _, err := idempotency.Do(ctx, guard, op, placeOrder); errors.Is(err, errNoStock) {
		if err := refund(ctx); err != nil {
			log.Fatal(err)
		}
	}

	// The tea is back in stock, and the order is retried.
	if _, err := db.PutItem(ctx, &dynamodb.PutItemInput{TableName: orders, Item: keyOf("tea")}); err != nil {
		log.Fatal(err)
	}
	_, err := idempotency.Do(ctx, guard, op, placeOrder)
	fmt.Println(err)
	// Output:
	// charging
	// refunding charge-1
	// the charge was refunded, so order again with a new key
}

func ExampleStageOr() {
	guard, _ := exampleGuard(idempotency.Config{})
	seatTaken := &idempotency.Error{Status: http.StatusConflict, Code: "seat_taken", Detail: "Choose another seat."}
	handler := guard.Wrap(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = idempotency.StageOr(r.Context(), seatTaken, types.TransactWriteItem{Put: &types.Put{
			TableName:           aws.String("orders"),
			Item:                keyOf("seat-12A"),
			ConditionExpression: aws.String("attribute_not_exists(pk)"),
		}})
		fmt.Fprint(w, "booked") // sent only if the write commits
	}))
	send(handler, "first booking", "")
	send(handler, "second booking", "")
	// Output:
	// 200 booked
	// 409 seat_taken
}

func ExampleGuard_Forget() {
	guard, _ := exampleGuard(idempotency.Config{})
	var keyHash string
	var ranAt time.Time
	handler := guard.Wrap(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		keyHash = idempotency.RecordOf(r.Context()) // yours: stage these two with the person's item
		ranAt = time.Now()
		fmt.Fprint(w, "Welcome, Ana")
	}))
	send(handler, "sign-up-1", "")

	// Ana asks to be erased.
	if err := guard.Forget(context.Background(), keyHash, ranAt); err != nil {
		log.Fatal(err)
	}
	send(handler, "sign-up-1", "")
	// Output:
	// 200 Welcome, Ana
	// 410 response_not_kept (replayed)
}

func ExampleGuard_Inspect() {
	guard, _ := exampleGuard(idempotency.Config{})
	send(guard.Wrap(http.RedirectHandler("/orders/1", http.StatusSeeOther)), "checkout-42", "")

	status, err := guard.Inspect(context.Background(), "customer-7", "checkout-42")
	fmt.Println(status.State, status.Header.Get("Location"), err)
	// Output:
	// 303
	// completed /orders/1 <nil>
}

// An error response is normally not stored, so its retry runs again. Here a declined card stays declined.
func ExampleConfig_storedErrors() {
	guard, _ := exampleGuard(idempotency.Config{KeepStatuses: []int{http.StatusPaymentRequired}})
	handler := guard.Wrap(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "declined", http.StatusPaymentRequired)
	}))
	send(handler, "checkout-42", "")
	send(handler, "checkout-42", "")
	// Output:
	// 402 declined
	// 402 declined (replayed)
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
