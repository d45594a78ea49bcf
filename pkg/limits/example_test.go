package limits_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"letsrealty.io/api/pkg/dynamotest"
	"letsrealty.io/api/pkg/limits"
)

func Example() {
	limiter, err := limits.New(limits.Config{
		Client:   dynamotest.Example(limits.TableDefinition("limits")), // yours: dynamodb.NewFromConfig(cfg)
		Table:    "limits",
		Budget:   "api",
		Policies: []limits.Policy{{Name: "minute", Quota: 2, Window: time.Minute}},
		Now:      func() time.Time { return time.Unix(56, 0) }, // leave out to use the real clock
	})
	if err != nil {
		log.Fatal(err)
	}
	customer := func(*http.Request) string { return "customer-7" } // yours: the authenticated caller
	hello := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "hello") })
	handler := limits.Middleware{Limiter: limiter, Key: customer}.Wrap(hello)

	for range 3 {
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/", nil))
		fmt.Println(w.Code, w.Header().Get("RateLimit")) // r is the requests left, and t the seconds until the reset
	}
	// Output:
	// 200 "minute";r=1;t=4
	// 200 "minute";r=0;t=4
	// 429 "minute";r=0;t=4
}

// exampleLimiter returns a limiter on an empty table in memory. Unless cfg has a clock, time stands still.
func exampleLimiter(cfg limits.Config) *limits.Limiter {
	cfg.Client = dynamotest.Example(limits.TableDefinition("limits"))
	cfg.Table = "limits"
	if cfg.Now == nil {
		cfg.Now = new(dynamotest.Clock).Now
	}
	limiter, err := limits.New(cfg)
	if err != nil {
		log.Fatal(err)
	}
	return limiter
}

// get sends one request to a handler.
func get(handler http.Handler) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	handler.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/", nil))
	return w
}

// A caller spends the whole quota at second 59, and tries again at second 60.
func ExamplePolicy_sliding() {
	ctx := context.Background()
	for _, sliding := range []bool{false, true} {
		now := time.Unix(59, 0)
		limiter := exampleLimiter(limits.Config{
			Budget:   "api",
			Policies: []limits.Policy{{Name: "minute", Quota: 100, Window: time.Minute, Sliding: sliding}},
			Now:      func() time.Time { return now },
		})
		first, _ := limiter.AllowN(ctx, "customer-7", 100)
		now = now.Add(time.Second)
		second, _ := limiter.AllowN(ctx, "customer-7", 100)
		fmt.Printf("sliding %t: admitted %t, then %t\n", sliding, first.Allowed, second.Allowed)
	}
	// Output:
	// sliding false: admitted true, then true
	// sliding true: admitted true, then false
}

// A refused cost spends nothing, so a smaller one still fits.
func ExampleLimiter_AllowN() {
	limiter := exampleLimiter(limits.Config{
		Budget:   "export",
		Policies: []limits.Policy{{Name: "rows", Quota: 1000, Window: time.Minute}},
	})
	for _, rows := range []int{700, 700, 200} {
		d, err := limiter.AllowN(context.Background(), "customer-7", rows)
		fmt.Println(d.Allowed, d.Remaining, err)
	}
	// Output:
	// true 300 <nil>
	// false 300 <nil>
	// true 100 <nil>
}

func ExampleConfig_quotas() {
	plans := map[string]map[string]int{"paid-customer": {"day": 50_000}}
	limiter := exampleLimiter(limits.Config{
		Budget:   "api",
		Policies: []limits.Policy{{Name: "day", Quota: 100, Window: 24 * time.Hour}},
		Quotas:   func(_ context.Context, key string) (map[string]int, error) { return plans[key], nil },
	})
	for _, customer := range []string{"free-customer", "paid-customer"} {
		d, err := limiter.Peek(context.Background(), customer)
		fmt.Println(d.Remaining, err)
	}
	// Output:
	// 100 <nil>
	// 50000 <nil>
}

func ExampleConfig_existingTable() {
	limiter, err := limits.New(limits.Config{
		Client:       dynamotest.Example(dynamotest.Table("app", "PK", "SK")),
		Table:        "app",
		PartitionKey: "PK",
		SortKey:      "SK",
		TTLAttribute: "ttl",
		Budget:       "api",
		Policies:     []limits.Policy{{Name: "minute", Quota: 60, Window: time.Minute}},
	})
	if err != nil {
		log.Fatal(err)
	}
	d, err := limiter.Allow(context.Background(), "customer-7")
	fmt.Println(d.Allowed, d.Remaining, err)
	// Output: true 59 <nil>
}

// Each call of a language model reserves 4,000 tokens. The second uses 9,000, which leaves nothing for the third.
func ExampleLimiter_Reserve() {
	limiter := exampleLimiter(limits.Config{Budget: "chat", Policies: []limits.Policy{
		{Name: "requests", Quota: 60, Window: time.Minute},
		{Name: "tokens", Quota: 10_000, Window: time.Minute},
	}})
	ctx := context.Background()
	for _, used := range []int{1500, 9000, 100} {
		reservation, decision, err := limiter.Reserve(ctx, "customer-7", limits.Costs{"tokens": 4000})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(decision.Allowed, decision.Policy.Name, decision.Remaining)
		if !decision.Allowed {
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

// The headers are written before the handler runs, so they count this request's estimate and the earlier real costs.
func ExampleReportUse() {
	handler := limits.Middleware{
		Limiter: exampleLimiter(limits.Config{
			Budget:   "chat",
			Policies: []limits.Policy{{Name: "tokens", Quota: 10_000, Window: time.Minute}},
		}),
		Key:      limits.ByAddress(),
		Estimate: func(*http.Request) limits.Costs { return limits.Costs{"tokens": 4000} },
	}.Wrap(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		// Call the model here.
		if err := limits.ReportUse(r.Context(), limits.Costs{"tokens": 500}); err != nil {
			log.Print(err)
		}
	}))
	for range 2 {
		fmt.Println(get(handler).Header().Get("X-RateLimit-Remaining"))
	}
	// Output:
	// 6000
	// 5500
}

// The caller at 198.51.100.1 has put a false address in the header, and the load balancer has added the true one.
func ExampleByAddress() {
	key := limits.ByAddress(netip.MustParsePrefix("10.0.0.0/8"))

	r := httptest.NewRequest(http.MethodGet, "/", nil)
	r.RemoteAddr = "10.0.0.5:41000"
	r.Header.Set("X-Forwarded-For", "203.0.113.9, 198.51.100.1")
	fmt.Println(key(r))
	// Output: 198.51.100.1
}

func ExampleMiddleware_Wrap_stacked() {
	byAddress := limits.Middleware{
		Limiter: exampleLimiter(limits.Config{
			Budget:   "addresses",
			Policies: []limits.Policy{{Name: "address", Quota: 1000, Window: time.Minute}},
		}),
		Key: limits.ByAddress(),
	}
	byCustomer := limits.Middleware{
		Limiter: exampleLimiter(limits.Config{
			Budget:   "customers",
			Policies: []limits.Policy{{Name: "customer", Quota: 60, Window: time.Minute}},
		}),
		Key: func(*http.Request) string { return "customer-7" },
	}
	w := get(byAddress.Wrap(byCustomer.Wrap(http.NotFoundHandler())))
	fmt.Println(w.Header().Get("RateLimit-Policy"))
	fmt.Println(w.Header().Get("RateLimit"))
	// Output:
	// "address";q=1000;w=60, "customer";q=60;w=60
	// "customer";r=59;t=60
}

// downClient stands for a DynamoDB that cannot be reached.
type downClient struct{}

func (downClient) UpdateItem(
	context.Context, *dynamodb.UpdateItemInput, ...func(*dynamodb.Options),
) (*dynamodb.UpdateItemOutput, error) {
	return nil, errors.New("connection refused")
}

// While DynamoDB is down, the process goes on counting by itself.
func ExampleMiddleware_failOpen() {
	limiter, err := limits.New(limits.Config{
		Client:   downClient{},
		Table:    "limits",
		Budget:   "api",
		Policies: []limits.Policy{{Name: "hour", Quota: 1, Window: time.Hour, Sliding: true}},
	})
	if err != nil {
		log.Fatal(err)
	}
	handler := limits.Middleware{
		Limiter:  limiter,
		Key:      limits.ByAddress(),
		FailOpen: true,
		Observe: func(_ *http.Request, d limits.Decision, err error) {
			fmt.Printf("allowed %t, local %t, unavailable %t\n", d.Allowed, d.Local, errors.Is(err, limits.ErrUnavailable))
		},
	}.Wrap(http.NotFoundHandler())
	get(handler)
	get(handler) // this request does not wait for DynamoDB
	// Output:
	// allowed true, local true, unavailable true
	// allowed false, local true, unavailable false
}

func ExampleLimiter_History() {
	db := dynamotest.Example(limits.TableDefinition("limits"))
	limiter, err := limits.New(limits.Config{
		Client:   db,
		Table:    "limits",
		Budget:   "api",
		Policies: []limits.Policy{{Name: "half-hour", Quota: 100, Window: 30 * time.Minute}},
		Now:      func() time.Time { return time.Date(2027, 1, 1, 9, 40, 0, 0, time.UTC) },
	})
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	if _, err := limiter.AllowN(ctx, "customer-7", 7); err != nil {
		log.Fatal(err)
	}
	history, err := limiter.History(ctx, db, "customer-7")
	if err != nil {
		log.Fatal(err)
	}
	for _, usage := range history {
		fmt.Println(usage.Start.UTC().Format(time.TimeOnly), usage.Spent)
	}
	// Output:
	// 09:00:00 [0]
	// 09:30:00 [7]
}
