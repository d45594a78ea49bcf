package ginlimit_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"

	"github.com/gin-gonic/gin"

	"letsrealty.io/api/pkg/dynamotest"
	"letsrealty.io/api/pkg/limits"
	"letsrealty.io/api/pkg/limits/ginlimit"
)

func TestMain(m *testing.M) {
	gin.SetMode(gin.TestMode)
	os.Exit(m.Run())
}

// perMinute returns middleware with one policy, which counts every request under the same key.
func perMinute(t *testing.T, name string, quota int) limits.Middleware {
	t.Helper()
	limiter, err := limits.New(limits.Config{
		Client:   dynamotest.New(t, limits.TableDefinition("limits")).Client(),
		Table:    "limits",
		Budget:   name,
		Policies: []limits.Policy{{Name: name, Quota: quota, Window: time.Minute}},
		Now:      new(dynamotest.Clock).Now,
	})
	if err != nil {
		t.Fatal(err)
	}
	return limits.Middleware{Limiter: limiter, Key: limits.ByAddress()}
}

func get(engine *gin.Engine) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	engine.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/", nil))
	return w
}

func TestTheHandlerRunsOnlyForAnAdmittedRequest(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*limits.Middleware)
		want   string
	}{
		"over the quota": {func(*limits.Middleware) {}, "201 429, 1 runs"},
		"an impossible cost": {
			func(m *limits.Middleware) { m.Cost = func(*http.Request) int { return 2 } },
			"400 400, 0 runs",
		},
		"no key": {
			func(m *limits.Middleware) { m.Key = func(*http.Request) string { return "" } },
			"500 500, 0 runs",
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := perMinute(t, "minute", 1)
			c.change(&m)
			runs := 0
			engine := gin.New()
			engine.GET("/", ginlimit.Middleware(m), func(c *gin.Context) {
				runs++
				c.Status(http.StatusCreated)
			})
			first := get(engine)
			second := get(engine)
			if got := fmt.Sprintf("%d %d, %d runs", first.Code, second.Code, runs); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestLimitersStackAndSettleUnderGin(t *testing.T) {
	tokens := perMinute(t, "tokens", 100)
	tokens.Estimate = ginlimit.FromContext(func(*gin.Context) limits.Costs { return limits.Costs{"tokens": 60} })
	engine := gin.New()
	engine.Use(ginlimit.Middleware(tokens), ginlimit.Middleware(perMinute(t, "requests", 2)))
	engine.GET("/", func(c *gin.Context) {
		if limits.ReportUse(c, limits.Costs{"tokens": 10}) == nil {
			t.Error("a report with gin's own context was dropped without an error")
		}
		if err := limits.ReportUse(c.Request.Context(), limits.Costs{"tokens": 10}); err != nil {
			t.Error(err)
		}
	})
	for _, want := range []int{200, 200, 429} {
		w := get(engine)
		policies := w.Header().Get("RateLimit-Policy")
		if w.Code != want || policies != `"tokens";q=100;w=60, "requests";q=2;w=60` {
			t.Errorf("got %d with %s, want %d", w.Code, policies, want)
		}
	}
	if d, err := tokens.Limiter.Peek(t.Context(), "192.0.2.1"); d.Remaining != 80 {
		t.Errorf("two requests used 10 tokens each, and %d of 100 are left (%v)", d.Remaining, err)
	}
}
