package api

import (
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"

	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/pkg/idempotency"
)

const schemaPrefix = "#/components/schemas/"

func humaConfig() huma.Config {
	return huma.Config{
		OpenAPI: &huma.OpenAPI{
			Info: &huma.Info{
				Title: "LetsRealty API", Version: "1",
				Description: "Lead intake for real-estate agencies. You send events, such as inquiries, and the API keeps " +
					"one lead for each person.\n\n" +
					"Send your API key in the header `Authorization: Bearer <key>`. To make a write safe to retry, send an " +
					"`Idempotency-Key`. Errors are problem details (RFC 9457) with a stable `code`. " +
					"In an event, an optional field that is null or blank counts as absent.",
			},
			Servers: []*huma.Server{{URL: "/", Description: "The deployment that serves this document."}},
			Components: &huma.Components{
				Schemas:         huma.NewMapRegistry(schemaPrefix, huma.DefaultSchemaNamer),
				Headers:         sharedHeaders(),
				SecuritySchemes: map[string]*huma.SecurityScheme{"apiKey": {Type: "http", Scheme: "bearer"}},
			},
		},
		Formats:       huma.DefaultFormats,
		DefaultFormat: "application/json",
	}
}

func (s *server) schemas() huma.Registry { return s.api.OpenAPI().Components.Schemas }

// TransformSchema adds the error codes and an example to the OpenAPI document.
func (Problem) TransformSchema(_ huma.Registry, schema *huma.Schema) *huma.Schema {
	var names []string
	for _, c := range knownCodes {
		names = append(names, c.name)
	}
	schema.Examples = []any{invalid(lead.FieldError{Field: "source", Message: "is required"})}
	return withEnum(schema, "code", slices.Compact(slices.Sorted(slices.Values(names))))
}

func withEnum(schema *huma.Schema, property string, values []string) *huma.Schema {
	field := schema.Properties[property]
	field.Enum = nil
	for _, value := range values {
		field.Enum = append(field.Enum, value)
	}
	field.PrecomputeMessages()
	return schema
}

// document adds to an operation what huma cannot tell from the handler's types.
func (s *server) document(r route, op *huma.Operation) {
	s.documentResponses(r, op)
	op.Security = []map[string][]string{} // an empty list says that the operation needs no key
	if !r.open {
		scopes := scopeNames(r.allowedScopes())
		for _, scope := range scopes { // any one of the entries is enough
			op.Security = append(op.Security, map[string][]string{"apiKey": {scope}})
		}
		needs := " The API key must have the scope " + strings.Join(scopes, " or ") + "."
		op.Description = strings.TrimSpace(op.Description + needs)
	}
	if r.writes() {
		op.Parameters = append(op.Parameters, &huma.Param{
			Name: idempotency.KeyHeader,
			In:   "header",
			Description: "Makes the request safe to retry. Choose a new value, such as a UUID, for each request. If the same " +
				"API key repeats a successful request with that value within 24 hours, it gets the first response again.",
			Schema:  &huma.Schema{Type: huma.TypeString, MinLength: new(1), MaxLength: new(idempotency.MaxKeyLength)},
			Example: "8e03978e-40d5-43e8-bc93-6894a57f9324",
		})
	}
	if r.body != nil {
		// Huma would read and validate a body that it finds on the operation it serves. That is decode's job, so
		// the body goes on a copy that only the document has.
		documented := *op
		documented.RequestBody = &huma.RequestBody{Required: true, Content: s.jsonContent(r.body)}
		item := s.api.OpenAPI().Paths[r.path]
		for _, slot := range []**huma.Operation{&item.Post, &item.Put, &item.Patch, &item.Delete} {
			if *slot == op {
				*slot = &documented
			}
		}
	}
}

func (s *server) documentResponses(r route, op *huma.Operation) {
	handlerHeaders := op.Responses[strconv.Itoa(op.DefaultStatus)].Headers
	op.Responses = map[string]*huma.Response{}
	for _, success := range r.successes {
		response := &huma.Response{Description: success.description, Headers: headersOf(r, success.status)}
		if success.status != http.StatusAccepted { // a 202 does not reveal the lead's Location
			maps.Copy(response.Headers, handlerHeaders)
		}
		if success.body != nil {
			response.Content = s.jsonContent(success.body)
		}
		op.Responses[strconv.Itoa(success.status)] = response
	}
	problem := map[string]*huma.MediaType{problemType: {Schema: s.schemas().Schema(reflect.TypeFor[Problem](), true, "")}}
	for _, c := range r.allCodes() {
		status := strconv.Itoa(c.status)
		if op.Responses[status] == nil {
			op.Responses[status] = &huma.Response{Content: problem, Headers: headersOf(r, c.status)}
		}
		op.Responses[status].Description += "- `" + c.name + "`: " + c.meaning + "\n"
	}
}

// jsonContent describes a body by an example and the schema of the example's type.
func (s *server) jsonContent(example any) map[string]*huma.MediaType {
	schema := s.schemas().Schema(reflect.TypeOf(example), true, "")
	return map[string]*huma.MediaType{"application/json": {Schema: schema, Example: example}}
}

// sharedHeaders are in the document once, and each response refers to them. That keeps the document small, and a
// cold start short.
func sharedHeaders() map[string]*huma.Header {
	text := func(example, description string) *huma.Header {
		return &huma.Header{Schema: &huma.Schema{Type: huma.TypeString}, Example: example, Description: description}
	}
	number := func(example int, description string) *huma.Header {
		return &huma.Header{Schema: &huma.Schema{Type: huma.TypeInteger}, Example: example, Description: description}
	}
	return map[string]*huma.Header{
		"X-Request-Id": text("req_01JGZ4W8T3M6R9V2X5B7D0F4HK",
			"Identifies this request. Quote it when you report a problem."),
		"RateLimit-Policy": text(`"burst";q=10;w=1, "minute";q=300;w=60`,
			"The rate limits that apply to this route. Each allows q requests in a window of w seconds."),
		"RateLimit": text(`"minute";r=287;t=4`,
			"The limit that is closest to running out. It has r requests left, and resets in t seconds."),
		"X-RateLimit-Limit":        number(300, "The quota of the limit that the RateLimit header names."),
		"X-RateLimit-Remaining":    number(287, "The requests that are left of that limit."),
		"X-RateLimit-Reset":        number(4, "The seconds until that limit resets. This is a duration, not a Unix time."),
		"WWW-Authenticate":         text("Bearer", "Says to send the API key as a bearer token."),
		"Retry-After":              number(1, "The seconds to wait before you retry."),
		idempotency.ReplayedHeader: text("true", "Present if this is the stored response of an earlier request."),
	}
}

var headerRefs = sync.OnceValue(func() map[string]*huma.Header {
	refs := sharedHeaders()
	for name := range refs {
		refs[name] = &huma.Header{Ref: "#/components/headers/" + name}
	}
	return refs
})

func headersOf(r route, status int) map[string]*huma.Header {
	headers := map[string]*huma.Header{}
	add := func(names ...string) {
		for _, name := range names {
			headers[name] = headerRefs()[name]
		}
	}
	add("X-Request-Id")
	if !r.open {
		add("RateLimit-Policy")
	}
	if !r.open && status != http.StatusUnauthorized {
		add("RateLimit", "X-RateLimit-Limit", "X-RateLimit-Remaining", "X-RateLimit-Reset")
	}
	switch status {
	case http.StatusUnauthorized:
		add("WWW-Authenticate")
	case http.StatusConflict, http.StatusTooManyRequests, http.StatusServiceUnavailable:
		add("Retry-After")
	}
	if r.writes() && status < http.StatusBadRequest {
		add(idempotency.ReplayedHeader)
	}
	return headers
}
