package echoguard_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"

	"letsrealty.io/api/pkg/dynamotest"
	"letsrealty.io/api/pkg/idempotency"
	"letsrealty.io/api/pkg/idempotency/echoguard"
)

const orders = "orders"

var quietRecover = middleware.RecoverWithConfig(middleware.RecoverConfig{DisablePrintStack: true})

func stage(t *testing.T, r *http.Request, condition string) {
	err := idempotency.Stage(r.Context(), types.TransactWriteItem{Put: &types.Put{
		TableName: new(orders), ConditionExpression: &condition,
		Item: map[string]types.AttributeValue{"pk": &types.AttributeValueMemberS{Value: rand.Text()}},
	}})
	if err != nil {
		t.Error(err)
	}
}

// twice sends one request and its retry, and describes the answers and what was stored.
func twice(t *testing.T, db *dynamotest.DB, router http.Handler) (got string) {
	for range 2 {
		w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/", nil)
		r.Header.Set(idempotency.KeyHeader, "k")
		router.ServeHTTP(w, r)
		got += fmt.Sprint(w.Code, w.Header().Get(idempotency.ReplayedHeader), " ")
	}
	return fmt.Sprint(got, "stored ", len(db.Items(t, orders)))
}

func TestOnlyASuccessCommitsAndNothingIsSentBeforeThat(t *testing.T) {
	busy, succeed := errors.New("busy"), "attribute_not_exists(pk)"
	for name, c := range map[string]struct {
		handler   echo.HandlerFunc
		condition string
		want      string
	}{
		"JSON":           {func(c echo.Context) error { return c.JSON(201, "ok") }, succeed, "201 201true stored 1"},
		"no response":    {func(echo.Context) error { return nil }, succeed, "200 200true stored 1"},
		"an error":       {func(echo.Context) error { return errors.New("no") }, succeed, "500 500 stored 0"},
		"mapped outside": {func(echo.Context) error { return busy }, succeed, "429 429 stored 0"},
		"a status":       {func(echo.Context) error { return echo.ErrForbidden }, succeed, "403 403 stored 0"},
		"a kept status":  {func(echo.Context) error { return echo.ErrPaymentRequired }, succeed, "402 402true stored 0"},
		"a panic":        {func(echo.Context) error { panic("at once") }, succeed, "500 500 stored 0"},
		"a panic after the first write": {
			func(c echo.Context) error { _ = c.String(200, "half"); panic("half way") }, succeed, "500 500 stored 0",
		},
		"a panic after the status": {
			func(c echo.Context) error { _ = c.NoContent(204); panic("half way") }, succeed, "500 500 stored 0",
		},
		"a 200 and an error": {
			func(c echo.Context) error { return errors.Join(c.JSON(200, "ok"), errors.New("no")) }, succeed, "500 500 stored 0",
		},
		"a 204 that cannot commit": {
			func(c echo.Context) error { defer c.Response().Flush(); return c.NoContent(204) },
			"attribute_exists(pk)", "503 503 stored 0",
		},
	} {
		t.Run(name, func(t *testing.T) {
			db := dynamotest.New(t, idempotency.TableDefinition("records"), idempotency.TableDefinition(orders))
			guard, err := idempotency.New(idempotency.Config{
				Client: db.Client(), Table: "records", KeepStatuses: []int{402},
				Scope: echoguard.Scope(func(c echo.Context) string { return c.Get("customer").(string) }),
			})
			if err != nil {
				t.Fatal(err)
			}
			e := echo.New()
			e.Use(func(next echo.HandlerFunc) echo.HandlerFunc {
				return func(c echo.Context) error {
					c.Set("customer", "customer-7")
					c.Response().Writer = struct{ http.ResponseWriter }{c.Response().Writer}
					err := next(c)
					if errors.Is(err, busy) {
						return echo.ErrTooManyRequests
					}
					return err
				}
			}, echoguard.Middleware(guard), quietRecover)
			e.POST("/", func(ctx echo.Context) error {
				stage(t, ctx.Request(), c.condition)
				return c.handler(ctx)
			}, echoguard.Middleware(guard)) // the second mount must change nothing
			if got := twice(t, db, e); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

type extendedContext struct{ echo.Context }

func TestAnExtendedContextAndAGuardBeforeRoutingStillWork(t *testing.T) {
	extend := func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error { return next(extendedContext{c}) }
	}
	for name, mount := range map[string]func(*echo.Echo, echo.MiddlewareFunc){
		"extended first": func(e *echo.Echo, guarded echo.MiddlewareFunc) { e.Use(extend, guarded) },
		"extended last":  func(e *echo.Echo, guarded echo.MiddlewareFunc) { e.Use(guarded, extend) },
		"before routing": func(e *echo.Echo, guarded echo.MiddlewareFunc) { e.Pre(guarded); e.Use(extend) },
	} {
		db := dynamotest.New(t, idempotency.TableDefinition("records"), idempotency.TableDefinition(orders))
		guard, err := idempotency.New(idempotency.Config{
			Client: db.Client(), Table: "records", Scope: func(*http.Request) string { return "customer-7" },
		})
		if err != nil {
			t.Fatal(err)
		}
		e := echo.New()
		mount(e, echoguard.Middleware(guard))
		e.POST("/", func(c echo.Context) error {
			stage(t, c.(extendedContext).Request(), "attribute_not_exists(pk)")
			return c.NoContent(http.StatusCreated)
		})
		if got, want := twice(t, db, e), "201 201true stored 1"; got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestBothDocumentedWaysToMountRecoverCommitNoHalfResponse(t *testing.T) {
	extend := func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error { return next(extendedContext{c}) }
	}
	returning := middleware.RecoverWithConfig(middleware.RecoverConfig{DisablePrintStack: true, DisableErrorHandler: true})
	for name, mount := range map[string]func(*echo.Echo, echo.MiddlewareFunc){
		"extended, outside":   func(e *echo.Echo, guarded echo.MiddlewareFunc) { e.Use(quietRecover, extend, guarded) },
		"extended, returning": func(e *echo.Echo, guarded echo.MiddlewareFunc) { e.Use(extend, guarded, returning) },
		"Pre, outside":        func(e *echo.Echo, guarded echo.MiddlewareFunc) { e.Pre(quietRecover, guarded) },
		"Pre, returning":      func(e *echo.Echo, guarded echo.MiddlewareFunc) { e.Pre(guarded, returning) },
	} {
		db := dynamotest.New(t, idempotency.TableDefinition("records"), idempotency.TableDefinition(orders))
		guard, err := idempotency.New(idempotency.Config{
			Client: db.Client(), Table: "records", Scope: func(*http.Request) string { return "customer-7" },
		})
		if err != nil {
			t.Fatal(err)
		}
		e := echo.New()
		mount(e, echoguard.Middleware(guard))
		e.POST("/", func(c echo.Context) error {
			stage(t, c.Request(), "attribute_not_exists(pk)")
			_ = c.String(http.StatusOK, "half")
			panic("half way")
		})
		if got, want := twice(t, db, e), "500 500 stored 0"; got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}
