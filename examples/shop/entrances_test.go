package shop

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/aws/aws-lambda-go/events"
	"github.com/gin-gonic/gin"

	"letsrealty.io/api/pkg/idempotency"
)

func init() { gin.SetMode(gin.TestMode) }

// An outcome is what a customer learns of one try. code is empty with a receipt.
type outcome struct {
	receipt Receipt
	code    string
}

const retry = "retry"

// An entrance sends one order to a shop.
type entrance func(s *Shop, key, order string) outcome

var entrances = map[string]entrance{
	"net/http": overHTTP((*Shop).NetHTTP),
	"chi":      overHTTP((*Shop).Chi),
	"gin":      overHTTP((*Shop).Gin),
	"echo":     overHTTP((*Shop).Echo),
	"sqs":      overSQS,
}

func overHTTP(router func(*Shop) http.Handler) entrance {
	return func(s *Shop, key, order string) outcome {
		w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/orders", strings.NewReader(order))
		r.Header = http.Header{"X-Customer": {"customer-7"}, "Idempotency-Key": {key}}
		router(s).ServeHTTP(w, r)
		var body struct {
			Receipt
			Code string
		}
		_ = json.Unmarshal(w.Body.Bytes(), &body)
		switch {
		case w.Code == http.StatusServiceUnavailable || w.Header().Get("Retry-After") != "":
			return outcome{code: retry}
		case w.Code == http.StatusCreated:
			return outcome{receipt: body.Receipt}
		}
		return outcome{code: cmp.Or(body.Code, http.StatusText(w.Code))}
	}
}

// overSQS sends the order in a batch, after a message that can never succeed and must not be reported.
func overSQS(s *Shop, key, order string) (got outcome) {
	body, _ := json.Marshal(Message{Customer: "customer-7", Key: key, Order: json.RawMessage(order)})
	response, err := s.Consumer(func(_ Message, receipt Receipt, refusal error) {
		got = outcome{receipt: receipt}
		if answer, ok := errors.AsType[*idempotency.Error](refusal); ok {
			got.code = answer.Code
		} else if refusal != nil {
			got.code = idempotency.CodeKeyReused
		}
	})(context.Background(), events.SQSEvent{Records: []events.SQSMessage{{MessageId: "1", Body: "{"}, {MessageId: "2", Body: string(body)}}})
	switch failures := response.BatchItemFailures; {
	case err != nil || len(failures) > 1 || (len(failures) == 1 && failures[0].ItemIdentifier != "2"):
		return outcome{code: "the wrong messages failed"}
	case len(failures) == 1:
		return outcome{code: retry}
	}
	return got
}
