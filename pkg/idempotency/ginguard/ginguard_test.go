package ginguard_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/gin-gonic/gin"

	"letsrealty.io/api/pkg/dynamotest"
	"letsrealty.io/api/pkg/idempotency"
	"letsrealty.io/api/pkg/idempotency/ginguard"
)

const orders = "orders"

func stage(t *testing.T, ctx context.Context, condition string) { //nolint:revive // t comes first in a test
	err := idempotency.Stage(ctx, types.TransactWriteItem{Put: &types.Put{
		TableName: new(orders), ConditionExpression: &condition,
		Item: map[string]types.AttributeValue{"pk": &types.AttributeValueMemberS{Value: rand.Text()}},
	}})
	if err != nil {
		t.Error(err)
	}
}

// withDeadline takes a deadline, as a server's writer does.
type withDeadline struct{ http.ResponseWriter }

func (withDeadline) SetWriteDeadline(time.Time) error { return nil }

// twice sends one request and its retry, and describes the answers and what was stored.
func twice(t *testing.T, db *dynamotest.DB, router http.Handler) (got string) {
	for range 2 {
		w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/", nil)
		r.Header.Set(idempotency.KeyHeader, "k")
		router.ServeHTTP(withDeadline{w}, r)
		got += fmt.Sprint(w.Code, w.Header().Get(idempotency.ReplayedHeader), " ")
	}
	return fmt.Sprint(got, "stored ", len(db.Items(t, orders)))
}

func TestOnlyASuccessCommitsAndNothingIsSentBeforeThat(t *testing.T) {
	gin.SetMode(gin.TestMode)
	declined, succeed := errors.New("declined"), "attribute_not_exists(pk)"
	for name, c := range map[string]struct {
		handler   gin.HandlerFunc
		condition string
		want      string
	}{
		"JSON":           {func(c *gin.Context) { c.JSON(201, "ok") }, succeed, "201 201true stored 1"},
		"no response":    {func(*gin.Context) {}, succeed, "200 200true stored 1"},
		"a status":       {func(c *gin.Context) { c.Status(204) }, succeed, "204 204true stored 1"},
		"an error":       {func(c *gin.Context) { _ = c.Error(errors.New("no")) }, succeed, "500 500 stored 0"},
		"mapped outside": {func(c *gin.Context) { _ = c.Error(declined) }, succeed, "402 402 stored 0"},
		"an error and a 200": {
			func(c *gin.Context) { _ = c.Error(errors.New("no")); c.JSON(200, "ok") }, succeed, "500 500 stored 0",
		},
		"a panic after the first write": {
			func(c *gin.Context) { c.String(200, "half"); panic("half way") }, succeed, "500 500 stored 0",
		},
		"staging with gin's context": {func(c *gin.Context) { stage(t, c, succeed) }, succeed, "200 200true stored 2"},
		"an abort":                   {func(c *gin.Context) { c.AbortWithStatus(403) }, succeed, "403 403 stored 0"},
		"a write deadline": {
			func(c *gin.Context) {
				if err := http.NewResponseController(c.Writer).SetWriteDeadline(time.Time{}); err != nil {
					_ = c.Error(err)
				}
			}, succeed, "200 200true stored 1",
		},
		"a silent abort": {func(c *gin.Context) { c.Abort() }, succeed, "500 500 stored 0"},
		"a 204 that cannot commit": {
			func(c *gin.Context) { c.JSON(204, nil); c.Writer.Flush() }, "attribute_exists(pk)", "503 503 stored 0",
		},
	} {
		t.Run(name, func(t *testing.T) {
			db := dynamotest.New(t, idempotency.TableDefinition("records"), idempotency.TableDefinition(orders))
			guard, err := idempotency.New(idempotency.Config{
				Client: db.Client(), Table: "records",
				Scope: ginguard.Scope(func(c *gin.Context) string { return c.GetString("customer") }),
			})
			if err != nil {
				t.Fatal(err)
			}
			engine := gin.New()
			engine.Use(func(c *gin.Context) {
				c.Set("customer", "customer-7")
				c.Next()
				if len(c.Errors) > 0 && errors.Is(c.Errors.Last(), declined) {
					c.JSON(402, "declined")
				}
			}, ginguard.Middleware(guard), gin.RecoveryWithWriter(io.Discard))
			// The second mount must change nothing.
			group := engine.Group("", ginguard.Middleware(guard))
			group.POST("/", func(ctx *gin.Context) { stage(t, ctx.Request.Context(), c.condition) }, c.handler)
			if got := twice(t, db, engine); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}
