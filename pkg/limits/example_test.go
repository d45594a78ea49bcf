package limits_test

import (
	"context"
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
		Budget:   "api",
		Policies: []limits.Policy{{Name: "minute", Quota: 2, Window: time.Minute}},
		Now:      func() time.Time { return time.Unix(56, 0) }, // leave out to use the real clock
	})
	if err != nil {
		log.Fatal(err)
	}
	customer := func(*http.Request) string { return "customer-7" } // yours: the authenticated caller
	handler := limits.Middleware{
		Limiter: limiter,
		Key:     customer,
	}.Wrap(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))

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

func ExampleLimiter_AllowN() {
	limiter, err := limits.New(limits.Config{
		Client:   dynamotest.Example(limits.TableDefinition("limits")),
		Table:    "limits",
		Budget:   "api",
		Policies: []limits.Policy{{Name: "tokens", Quota: 1000, Window: time.Minute, Sliding: true}},
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, cost := range []int{700, 700, 200} {
		d, err := limiter.AllowN(context.Background(), "customer-7", cost)
		fmt.Println(d.Allowed, d.Remaining, err)
	}
	// Output:
	// true 300 <nil>
	// false 300 <nil>
	// true 100 <nil>
}

func ExampleConfig_quotas() {
	plans := map[string]map[string]int{"paid-customer": {"day": 50_000}}
	limiter, err := limits.New(limits.Config{
		Client:   dynamotest.Example(limits.TableDefinition("limits")),
		Table:    "limits",
		Budget:   "api",
		Policies: []limits.Policy{{Name: "day", Quota: 100, Window: 24 * time.Hour}},
		Quotas:   func(_ context.Context, key string) (map[string]int, error) { return plans[key], nil },
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, customer := range []string{"free-customer", "paid-customer"} {
		d, err := limiter.Peek(context.Background(), customer)
		fmt.Println(d.Remaining, err)
	}
	// Output:
	// 100 <nil>
	// 50000 <nil>
}

func ExampleLimiter_Reserve() {
	limiter, err := limits.New(limits.Config{
		// The table is one that the service already has.
		Client: dynamotest.Example(dynamotest.Table("app", "PK", "SK")),
		Table:  "app", PartitionKey: "PK", SortKey: "SK", TTLAttribute: "ttl",
		Budget: "api",
		Policies: []limits.Policy{
			{Name: "requests", Quota: 60, Window: time.Minute},
			{Name: "tokens", Quota: 10_000, Window: time.Minute},
		},
		Now: new(dynamotest.Clock).Now, // leave out to use the real clock
	})
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	for _, used := range []int{1500, 9000, 100} {
		reservation, decision, err := limiter.Reserve(ctx, "customer-7", limits.Costs{"tokens": 4000})
		if err != nil {
			log.Fatal(err)
		}
		if fmt.Println(decision.Allowed, decision.Policy.Name, decision.Remaining); !decision.Allowed {
			continue
		}
		// Call the model here.
		if err := reservation.Settle(ctx, limits.Costs{"tokens": used}); err != nil {
			log.Print(err)
		}
	}
	// Output:
	// true tokens 6000
	// true tokens 4500
	// false tokens 0
}
