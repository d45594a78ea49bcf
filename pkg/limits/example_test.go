package limits_test

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"time"

	"letsrealty.io/api/pkg/dynamotest"
	"letsrealty.io/api/pkg/limits"
)

func Example() {
	db := dynamotest.Example(limits.TableDefinition("limits")) // yours: dynamodb.NewFromConfig(cfg)

	limiter, err := limits.New(limits.Config{
		Client:   db,
		Table:    "limits",
		Policies: []limits.Policy{{Name: "minute", Quota: 2, Window: time.Minute}},
		Now:      func() time.Time { return time.Unix(56, 0) }, // leave out to use the real clock
	})
	if err != nil {
		log.Fatal(err)
	}
	customer := func(*http.Request) string { return "customer-7" } // yours: the authenticated caller
	handler := limits.Middleware{Limiter: limiter, Key: customer}.Wrap(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))

	for range 3 {
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/", nil))
		fmt.Println(w.Code, w.Header().Get("RateLimit"))
	}
	// Output:
	// 200 "minute";r=1;t=4
	// 200 "minute";r=0;t=4
	// 429 "minute";r=0;t=4
}
