package shop

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gin-gonic/gin"
	adapter "github.com/gwatts/gin-adapter"
	"github.com/labstack/echo/v4"

	"letsrealty.io/api/pkg/dynamotest"
)

// Until echo has written a returned error, the guard cannot tell it from a success that wrote nothing.
func TestUnderEchoADuplicateWaitsUntilASilentHandlersResultIsKnown(t *testing.T) {
	for name, c := range map[string]struct {
		returned error
		// statuses are those of a duplicate that arrives before echo writes, of the request, and of a later retry.
		statuses []int
		runs     int
	}{
		"an error":  {returned: echo.ErrBadGateway, statuses: []int{409, 502, 502}, runs: 2},
		"a success": {statuses: []int{409, 200, 200}, runs: 1},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				m := &market{t: t, db: dynamotest.New(t, Tables()...)}
				e, runs, sent := echo.New(), 0, 0
				var statuses []int
				post := func() {
					sent++
					w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/", nil)
					r.Header = http.Header{"X-Customer": {"customer-7"}, "Idempotency-Key": {"k"}}
					e.ServeHTTP(w, r)
					statuses = append(statuses, w.Code)
				}
				duplicateOnce := func(next echo.HandlerFunc) echo.HandlerFunc {
					return func(ctx echo.Context) error {
						err := next(ctx)
						if sent == 1 {
							post()
						}
						return err
					}
				}
				e.Use(duplicateOnce, echo.WrapMiddleware(m.shop().protect))
				e.POST("/", func(echo.Context) error {
					runs++
					return c.returned
				})
				post()
				time.Sleep(time.Hour)
				post()
				if !slices.Equal(statuses, c.statuses) || runs != c.runs {
					t.Errorf("statuses %v after %d runs, want %v after %d", statuses, runs, c.statuses, c.runs)
				}
			})
		})
	}
}

func TestUnderGinAnAbortKeepsItsStatus(t *testing.T) {
	m := &market{t: t, db: dynamotest.New(t, Tables()...)}
	engine := gin.New()
	engine.Use(adapter.Wrap(m.shop().protect))
	engine.POST("/", func(c *gin.Context) { c.AbortWithStatus(http.StatusForbidden) })
	w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/", nil)
	r.Header = http.Header{"X-Customer": {"customer-7"}, "Idempotency-Key": {"k"}}
	if engine.ServeHTTP(w, r); w.Code != http.StatusForbidden {
		t.Errorf("status %d, want 403", w.Code)
	}
}
