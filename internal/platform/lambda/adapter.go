package lambda

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"runtime/debug"
	"strings"

	"github.com/aws/aws-lambda-go/events"
	"github.com/awslabs/aws-lambda-go-api-proxy/core"
)

// A Handler answers the gateway's events.
type Handler func(context.Context, events.APIGatewayV2HTTPRequest) (events.APIGatewayV2HTTPResponse, error)

// Adapt serves API Gateway's payload 2.0 events with an http.Handler. It never returns an error, because the
// gateway would turn that into its own 500, without our headers.
//
// This is the only use of aws-lambda-go-api-proxy. That library is archived, so its faults are worked around here.
func Adapt(handler http.Handler) Handler {
	return func(ctx context.Context, event events.APIGatewayV2HTTPRequest) (response events.APIGatewayV2HTTPResponse, err error) {
		defer func() {
			if value := recover(); value != nil {
				slog.ErrorContext(ctx, "panic", "type", fmt.Sprintf("%T", value), "stack", string(debug.Stack()))
				response = problem(event, http.StatusInternalServerError, "internal_error",
					"The request failed on our side. Retry it.")
			}
		}()
		request, ok := toRequest(ctx, event)
		if !ok {
			return problem(event, http.StatusBadRequest, "malformed_event",
				"The event's method or base64 body is not valid."), nil
		}
		w := core.NewProxyResponseWriterV2()
		// The library fails if no status is set, and lets the handler replace this one.
		w.WriteHeader(http.StatusOK)
		handler.ServeHTTP(w, request)
		return w.GetProxyResponse()
	}
}

// gatewayRequestID is the id of the request in the gateway's access log.
func gatewayRequestID(ctx context.Context) string {
	gateway, _ := core.GetAPIGatewayV2ContextFromContext(ctx)
	return gateway.RequestID
}

// colons restores the one reserved character that the routes use, should a gateway leave it escaped.
var colons = strings.NewReplacer("%3A", ":", "%3a", ":")

func toRequest(ctx context.Context, event events.APIGatewayV2HTTPRequest) (*http.Request, bool) {
	// The library would decode the path a second time and split headers at commas, so we set both ourselves.
	bare := events.APIGatewayV2HTTPRequest{
		RawPath: "/", Body: event.Body, IsBase64Encoded: event.IsBase64Encoded, Cookies: event.Cookies,
		RequestContext: events.APIGatewayV2HTTPRequestContext{
			RequestID: event.RequestContext.RequestID,
			HTTP: events.APIGatewayV2HTTPRequestContextHTTPDescription{
				Method: event.RequestContext.HTTP.Method, SourceIP: event.RequestContext.HTTP.SourceIP,
			},
		},
	}
	request, err := new(core.RequestAccessorV2).EventToRequestWithContext(ctx, bare)
	if err != nil {
		return nil, false
	}
	request.URL = &url.URL{
		Path:     "/" + strings.TrimPrefix(colons.Replace(event.RawPath), "/"),
		RawQuery: event.RawQueryString,
	}
	request.RequestURI = request.URL.RequestURI()
	request.Host = event.RequestContext.DomainName
	for name, value := range event.Headers {
		request.Header.Add(name, value)
	}
	return request, true
}

func problem(event events.APIGatewayV2HTTPRequest, status int, code, detail string) events.APIGatewayV2HTTPResponse {
	body, _ := json.Marshal(map[string]any{ // encoding strings and a number cannot fail
		"type": "about:blank", "title": http.StatusText(status), "status": status, "code": code, "detail": detail,
	})
	return events.APIGatewayV2HTTPResponse{
		StatusCode: status,
		Headers: map[string]string{
			"Content-Type": "application/problem+json",
			"X-Request-Id": event.RequestContext.RequestID,
		},
		Body: string(body),
	}
}
