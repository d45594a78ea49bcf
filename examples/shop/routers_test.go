package shop

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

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
	if router.ServeHTTP(w, r); w.Code != http.StatusServiceUnavailable {
		t.Errorf("status %d, want 503", w.Code)
	}
}
