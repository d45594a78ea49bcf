package shop

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"

	"letsrealty.io/api/pkg/dynamotest"
)

func TestDescriptionsArePaidByTheWord(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, err := New(dynamotest.New(t, Tables()...).Client(), nil)
		if err != nil {
			t.Fatal(err)
		}
		// Each takes 100 words, and needs room for 200 of the 500.
		for n, want := range []int{200, 200, 200, 200, 429} {
			r := httptest.NewRequest(http.MethodGet, "/descriptions/"+strings.Repeat("tea%20", 94), nil)
			r.Header.Set("X-Customer", "customer-7")
			w := httptest.NewRecorder()
			s.NetHTTP().ServeHTTP(w, r)
			if w.Code != want {
				t.Errorf("request %d got %d %v, want %d", n+1, w.Code, w.Header(), want)
			}
		}
	})
}
