// Package shop is a small service that adopts the limits and idempotency libraries through their public API. It
// takes orders over HTTP, under four routers, and from an SQS queue.
package shop

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"letsrealty.io/api/pkg/idempotency"
	"letsrealty.io/api/pkg/limits"
)

// Table is the name of the table that holds the stock, the orders and the last order's number.
const Table = "shop"

// Tables describes the shop's table and those of the libraries. All three have a string key named "pk".
func Tables() []*dynamodb.CreateTableInput {
	return []*dynamodb.CreateTableInput{
		idempotency.TableDefinition(Table), idempotency.TableDefinition("idempotency"), limits.TableDefinition("limits"),
	}
}

// An Order asks for some of one product.
type Order struct {
	Product  string `json:"product"`
	Quantity int    `json:"quantity"`
}

// A Receipt confirms an order. Orders are numbered from 1, without gaps.
type Receipt struct {
	Number  int    `json:"number"`
	Payment string `json:"payment"`
}

// Authorize asks the payment provider to hold an order's price. key is the provider's idempotency key. A hold that
// no order follows lapses by itself.
type Authorize func(ctx context.Context, key string, order Order) (payment string, err error)

// The answers to an order that cannot be placed.
var (
	ErrBadOrder = &idempotency.Error{
		Status: http.StatusBadRequest,
		Code:   "bad_order",
		Detail: "Send a product and a quantity.",
	}
	ErrDeclined = &idempotency.Error{
		Status: http.StatusPaymentRequired,
		Code:   "declined",
		Detail: "The card was declined.",
	}
	ErrOutOfStock = &idempotency.Error{
		Status: http.StatusConflict,
		Code:   "out_of_stock",
		Detail: "There is not enough stock.",
	}
)

// A Shop is one instance of the service.
type Shop struct {
	db        *dynamodb.Client
	authorize Authorize
	guard     *idempotency.Guard
	limiter   *limits.Limiter
	// words meters the descriptions that the shop writes.
	words *limits.Limiter
}

// New returns a shop on the [Tables].
func New(db *dynamodb.Client, authorize Authorize) (*Shop, error) {
	guard, guardErr := idempotency.New(idempotency.Config{
		Client: db, Table: "idempotency", Scope: customerOf, RequireKey: true,
		KeepStatuses: []int{http.StatusPaymentRequired},
	})
	limiter, limiterErr := limits.New(limits.Config{
		Client:   db,
		Table:    "limits",
		Budget:   "orders",
		Policies: []limits.Policy{{Name: "orders", Quota: 60, Window: time.Minute, Sliding: true}},
	})
	words, wordsErr := limits.New(
		limits.Config{Client: db, Table: "limits", Budget: "descriptions", Policies: []limits.Policy{
			{Name: "descriptions", Quota: 20, Window: time.Minute},
			{Name: "words", Quota: 500, Window: time.Minute, Sliding: true},
		}},
	)
	if err := errors.Join(guardErr, limiterErr, wordsErr); err != nil {
		return nil, err
	}
	return &Shop{db: db, authorize: authorize, guard: guard, limiter: limiter, words: words}, nil
}

// place is the same under HTTP and SQS. It can be called again within one request, when two orders race for a number.
func (s *Shop) place(ctx context.Context, order Order) (Receipt, error) {
	if order.Product == "" || order.Quantity < 1 {
		return Receipt{}, ErrBadOrder
	}
	payment, err := idempotency.Once(ctx, "authorize", func(ctx context.Context, key string) (string, error) {
		return s.authorize(ctx, key, order)
	})
	if err != nil {
		return Receipt{}, err
	}
	// The writes are staged after the step, because a later run skips the step.
	last, err := s.count(ctx, "last-order")
	if err != nil {
		return Receipt{}, err
	}
	receipt := Receipt{Number: last + 1, Payment: payment}
	record := key("order#" + strconv.Itoa(receipt.Number))
	record["payment"] = &types.AttributeValueMemberS{Value: payment}
	return receipt, errors.Join(
		// Too little stock is an answer, and running again would not change it.
		idempotency.StageOr(ctx, ErrOutOfStock, types.TransactWriteItem{Update: &types.Update{
			TableName: aws.String(Table), Key: key("stock#" + order.Product),
			UpdateExpression: aws.String("SET n = n - :q"), ConditionExpression: aws.String("n >= :q"),
			ExpressionAttributeValues: item{":q": number(order.Quantity)},
		}}),
		// If another order has taken the number, place runs again and reads the next.
		idempotency.Stage(ctx,
			types.TransactWriteItem{Put: &types.Put{
				TableName: aws.String(Table), Item: record, ConditionExpression: aws.String("attribute_not_exists(pk)"),
			}},
			types.TransactWriteItem{Put: &types.Put{TableName: aws.String(Table), Item: counter("last-order", receipt.Number)}},
		),
	)
}

// SetStock sets how much there is of a product.
func (s *Shop) SetStock(ctx context.Context, product string, quantity int) error {
	_, err := s.db.PutItem(ctx,
		&dynamodb.PutItemInput{TableName: aws.String(Table), Item: counter("stock#"+product, quantity)})
	return err
}

// Stock returns how much there is of a product.
func (s *Shop) Stock(ctx context.Context, product string) (int, error) {
	return s.count(ctx, "stock#"+product)
}

func (s *Shop) count(ctx context.Context, name string) (int, error) {
	out, err := s.db.GetItem(ctx,
		&dynamodb.GetItemInput{TableName: aws.String(Table), Key: key(name), ConsistentRead: aws.Bool(true)})
	if err != nil {
		return 0, err
	}
	if n, ok := out.Item["n"].(*types.AttributeValueMemberN); ok {
		return strconv.Atoi(n.Value)
	}
	return 0, nil
}

type item = map[string]types.AttributeValue

func key(name string) item              { return item{"pk": &types.AttributeValueMemberS{Value: name}} }
func number(n int) types.AttributeValue { return &types.AttributeValueMemberN{Value: strconv.Itoa(n)} }

func counter(name string, n int) item {
	stored := key(name)
	stored["n"] = number(n)
	return stored
}
