package lambda_test

import (
	"context"
	"encoding/base64"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"letsrealty.io/api/internal/platform/lambda"
)

func post(path string) events.APIGatewayV2HTTPRequest {
	event := events.APIGatewayV2HTTPRequest{RawPath: path}
	event.RequestContext.HTTP.Method = http.MethodPost
	return event
}

func invoke(
	ctx context.Context,
	t *testing.T,
	event events.APIGatewayV2HTTPRequest,
	handler http.HandlerFunc,
) events.APIGatewayV2HTTPResponse {
	t.Helper()
	response, err := lambda.Adapt(handler)(ctx, event)
	if err != nil {
		t.Fatal(err)
	}
	return response
}

func FuzzEventReachesTheHandlerUnchanged(f *testing.F) {
	f.Add("v1/leads:ingest", "a=1&b=%2B", "crm,1", []byte(`{}`))
	f.Add("v1/leads/100%", "a=#b", "crm, 2 ,", []byte{0xff, 0})
	f.Add("a?b=c#d", "%zz\x00", `"a,b"`, []byte{})
	f.Add("/%41 ñ", "", "", []byte("x"))
	f.Fuzz(func(t *testing.T, path, query, key string, body []byte) {
		event := post("/" + path)
		event.RawQueryString, event.Headers = query, map[string]string{"idempotency-key": key}
		event.Body, event.IsBase64Encoded = base64.StdEncoding.EncodeToString(body), true
		wantPath := strings.ReplaceAll(strings.ReplaceAll(event.RawPath, "%3A", ":"), "%3a", ":")
		response := invoke(t.Context(), t, event, func(w http.ResponseWriter, r *http.Request) {
			keys := r.Header.Values("Idempotency-Key")
			if r.URL.Path != wantPath || r.URL.RawQuery != query || len(keys) != 1 || keys[0] != key {
				t.Errorf("got %#v and the keys %q", r.URL, keys)
			}
			w.WriteHeader(http.StatusCreated)
			_, _ = io.Copy(w, r.Body)
		})
		echoed := []byte(response.Body)
		if response.IsBase64Encoded {
			echoed, _ = base64.StdEncoding.DecodeString(response.Body)
		}
		if response.StatusCode != http.StatusCreated || string(echoed) != string(body) {
			t.Errorf("got %+v", response)
		}
	})
}

func TestEveryEventGetsAResponse(t *testing.T) {
	silent := func(http.ResponseWriter, *http.Request) {}
	badBody := post("/")
	badBody.Body, badBody.IsBase64Encoded = "not base64", true
	for want, got := range map[int]events.APIGatewayV2HTTPResponse{
		200: invoke(t.Context(), t, post("/"), silent),
		400: invoke(t.Context(), t, badBody, silent),
		500: invoke(t.Context(), t, post("/"), func(http.ResponseWriter, *http.Request) { panic("secret") }),
	} {
		if got.StatusCode != want || strings.Contains(got.Body, "secret") {
			t.Errorf("got %+v, want %d", got, want)
		}
	}
}

func TestTheInvocationsDeadlineReachesTheHandler(t *testing.T) {
	want := time.Now().Add(time.Hour)
	ctx, cancel := context.WithDeadline(t.Context(), want)
	defer cancel()
	var got time.Time
	invoke(ctx, t, post("/"), func(_ http.ResponseWriter, r *http.Request) { got, _ = r.Context().Deadline() })
	if !got.Equal(want) {
		t.Errorf("deadline %v, want %v", got, want)
	}
}
