package shop

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/go-chi/chi/v5"

	"letsrealty.io/api/pkg/dynamotest"
)

// A second call of a chi router would start from where the first one's routing ended.
func TestUnderChiALostRaceNeverReachesAnotherHandler(t *testing.T) {
	m := &market{t: t, db: dynamotest.New(t, Tables()...), holds: map[string]bool{}}
	s := m.shop(
		dynamotest.Once("TransactWriteItems", func(c dynamotest.Call, _ dynamotest.Send) (dynamotest.Reply, error) {
			return dynamotest.Conflict(c), nil
		}),
	)
	router := chi.NewRouter()
	router.Use(s.guard.Wrap)
	router.Post("/", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusCreated) })
	router.Route("/orders/{id}/refunds", func(refunds chi.Router) { refunds.Post("/", s.serveOrder) })
	w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/orders/7/refunds", strings.NewReader(oneTea))
	r.Header = http.Header{"X-Customer": {"customer-7"}, "Idempotency-Key": {"k"}}
	router.ServeHTTP(w, r)
	if w.Code != http.StatusServiceUnavailable {
		t.Errorf("status %d, want 503", w.Code)
	}
}

func TestNoRouterRunsTheHandlerAfterA401OrA429(t *testing.T) {
	for name, router := range map[string]func(*Shop) http.Handler{
		"net/http": (*Shop).NetHTTP, "chi": (*Shop).Chi, "gin": (*Shop).Gin, "echo": (*Shop).Echo,
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				m := &market{t: t, db: dynamotest.New(t, Tables()...), holds: map[string]bool{}}
				s := m.shop()
				if err := s.SetStock(t.Context(), "tea", initialStock); err != nil {
					t.Fatal(err)
				}
				if _, err := s.limiter.AllowN(t.Context(), "customer-7", 59); err != nil {
					t.Fatal(err)
				}
				for i, c := range []struct {
					customer string
					want     int
				}{{"", 401}, {"customer-7", 201}, {"customer-7", 429}} {
					r := httptest.NewRequest(http.MethodPost, "/orders", strings.NewReader(oneTea))
					r.Header = http.Header{"X-Customer": {c.customer}, "Idempotency-Key": {fmt.Sprint(i)}}
					w := httptest.NewRecorder()
					router(s).ServeHTTP(w, r)
					if w.Code != c.want {
						t.Errorf("request %d got %d %s, want %d", i+1, w.Code, w.Body, c.want)
					}
				}
				m.want(totals{sold: 1, holds: 1, requests: 1})
			})
		})
	}
}
