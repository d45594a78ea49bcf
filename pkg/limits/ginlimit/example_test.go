package ginlimit_test

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/gin-gonic/gin"

	"letsrealty.io/api/pkg/dynamotest"
	"letsrealty.io/api/pkg/limits"
	"letsrealty.io/api/pkg/limits/ginlimit"
)

func Example() {
	limiter, err := limits.New(limits.Config{
		Client:   dynamotest.Example(limits.TableDefinition("limits")), // yours: dynamodb.NewFromConfig(cfg)
		Table:    "limits",
		Budget:   "api",
		Policies: []limits.Policy{{Name: "minute", Quota: 1, Window: time.Minute}},
		Now:      new(dynamotest.Clock).Now, // leave out to use the real clock
	})
	if err != nil {
		log.Fatal(err)
	}
	authenticate := func(c *gin.Context) { c.Set("customer", "customer-7") }

	engine := gin.New()
	engine.Use(authenticate, ginlimit.Middleware(limits.Middleware{
		Limiter: limiter,
		Key:     ginlimit.FromContext(func(c *gin.Context) string { return c.GetString("customer") }),
	}))
	engine.GET("/", func(*gin.Context) { fmt.Println("the handler ran") })

	for range 2 {
		w := httptest.NewRecorder()
		engine.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/", nil))
		fmt.Println(w.Code, w.Header().Get("RateLimit"))
	}
	// Output:
	// the handler ran
	// 200 "minute";r=0;t=60
	// 429 "minute";r=0;t=60
}
