package shop

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"github.com/aws/aws-lambda-go/events"

	"letsrealty.io/api/pkg/idempotency"
)

// A Message is the body of an order in the queue. Its sender chooses the key, because SQS gives a message that is
// sent twice two ids.
type Message struct {
	Customer string          `json:"customer"`
	Key      string          `json:"key"`
	Order    json.RawMessage `json:"order"`
}

// A Notify sends a customer their receipt, or the reason for a refusal. It may be called twice for one order.
type Notify func(m Message, receipt Receipt, refusal error)

var errOverLimit = errors.New("the customer is over the rate limit")

// Consumer returns a Lambda handler for a standard SQS queue with ReportBatchItemFailures. It reports only the
// messages that a later delivery could get through.
func (s *Shop) Consumer(notify Notify) func(context.Context, events.SQSEvent) (events.SQSEventResponse, error) {
	return func(ctx context.Context, batch events.SQSEvent) (response events.SQSEventResponse, _ error) {
		for _, record := range batch.Records {
			m, receipt, err := s.consume(ctx, record.Body)
			_, isRefusal := errors.AsType[*idempotency.Error](err)
			if err == nil || isRefusal || errors.Is(err, idempotency.ErrKeyReused) {
				notify(m, receipt, err)
				continue
			}
			response.BatchItemFailures = append(response.BatchItemFailures,
				events.SQSBatchItemFailure{ItemIdentifier: record.MessageId})
		}
		return response, nil
	}
}

func (s *Shop) consume(ctx context.Context, body string) (m Message, receipt Receipt, err error) {
	var order Order
	if json.Unmarshal([]byte(body), &m) != nil || m.Customer == "" || m.Key == "" ||
		json.Unmarshal(m.Order, &order) != nil {
		return m, receipt, ErrBadOrder
	}
	if decision, err := s.limiter.Allow(ctx, m.Customer); !decision.Allowed {
		return m, receipt, cmp.Or(err, errOverLimit)
	}
	op := idempotency.Operation{Scope: "queue/" + m.Customer, Key: m.Key, Payload: m.Order}
	receipt, err = idempotency.Do(ctx, s.guard, op,
		func(ctx context.Context) (Receipt, error) { return s.place(ctx, order) })
	return m, receipt, err
}
