package api

import (
	"net/http"
	"strings"
	"testing"
)

func TestADeclarationThatWouldBreakAPromiseIsRefused(t *testing.T) {
	for _, c := range []struct {
		route route
		want  string
	}{
		{route: route{method: http.MethodPost, path: "/v1/x", scopes: readingKeys}, want: "read key"},
		{route: route{method: http.MethodGet, path: "/v1/x", open: true}, want: "must need an API key"},
		{route: route{method: http.MethodPost, path: "/x", open: true}, want: "must need an API key"},
	} {
		if err := c.route.check(); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.route.pattern(), err, c.want)
		}
	}
}
