package api

import (
	"maps"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"

	"letsrealty.io/api/pkg/idempotency"
)

const schemaPrefix = "#/components/schemas/"

func humaConfig() huma.Config {
	return huma.Config{
		OpenAPI: &huma.OpenAPI{
			Info: &huma.Info{
				Title: "LetsRealty API", Version: "1",
				Description: "Lead intake for real-estate agencies. " +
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

// TransformSchema lists the error codes in the document.
func (Problem) TransformSchema(_ huma.Registry, schema *huma.Schema) *huma.Schema {
	var names []string
	for _, c := range knownCodes {
		names = append(names, c.name)
	}
	return withEnum(schema, "code", names)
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
	success := op.Responses[strconv.Itoa(op.DefaultStatus)]
	op.Responses = map[string]*huma.Response{}
	for status, description := range r.successes {
		headers := headersOf(r, status)
		if status != http.StatusAccepted {
			maps.Copy(headers, success.Headers)
		}
		op.Responses[strconv.Itoa(status)] = &huma.Response{
			Description: description,
			Content:     success.Content,
			Headers:     headers,
		}
		if body := r.bodies[status]; body != nil {
			schema := s.schemas().Schema(reflect.TypeOf(body), true, "")
			op.Responses[strconv.Itoa(status)].Content = map[string]*huma.MediaType{"application/json": {Schema: schema}}
		}
	}
	problem := map[string]*huma.MediaType{problemType: {Schema: s.schemas().Schema(reflect.TypeFor[Problem](), true, "")}}
	for _, c := range r.allCodes() {
		status := strconv.Itoa(c.status)
		if op.Responses[status] == nil {
			op.Responses[status] = &huma.Response{Content: problem, Headers: headersOf(r, c.status)}
		}
		op.Responses[status].Description += "- `" + c.name + "`: " + c.meaning + "\n"
	}

	// An empty list says that the operation needs no key.
	op.Security = []map[string][]string{}
	if !r.open {
		// Any one of the entries is enough.
		for _, scope := range scopeNames(r.scopes) {
			op.Security = append(op.Security, map[string][]string{"apiKey": {scope}})
		}
		op.Description = strings.TrimSpace(
			op.Description + " Needs the scope " + strings.Join(scopeNames(r.scopes), " or ") + ".",
		)
	}
	if r.guarded {
		op.Parameters = append(op.Parameters, &huma.Param{
			Name: idempotency.KeyHeader, In: "header",
			Description: "Makes the request safe to retry for 24 hours. Up to 255 characters, scoped to the API key.",
			Schema:      &huma.Schema{Type: huma.TypeString, MinLength: new(1), MaxLength: new(idempotency.MaxKeyLength)},
		})
	}
	if r.body != nil {
		// Huma would read and validate a body that it finds on the operation it serves. That is decode's job, so
		// the body goes on a copy that only the document has.
		documented := *op
		schema := s.schemas().Schema(reflect.TypeOf(r.body), true, "")
		documented.RequestBody = &huma.RequestBody{
			Required: true, Content: map[string]*huma.MediaType{"application/json": {Schema: schema}},
		}
		item := s.api.OpenAPI().Paths[r.path]
		for _, slot := range []**huma.Operation{&item.Post, &item.Put, &item.Patch, &item.Delete} {
			if *slot == op {
				*slot = &documented
			}
		}
	}
}

// sharedHeaders are in the document once, and each response refers to them. That keeps it, and a cold start, small.
func sharedHeaders() map[string]*huma.Header {
	text, number := &huma.Schema{Type: huma.TypeString}, &huma.Schema{Type: huma.TypeInteger}
	return map[string]*huma.Header{
		"X-Request-Id": {Schema: text, Description: "Identifies this request in the logs."},
		"RateLimit-Policy": {
			Schema:      text,
			Description: "The budget's policies: quota q for each window of w seconds.",
		},
		"RateLimit": {
			Schema:      text,
			Description: "The tightest policy: r requests left, whole again in t seconds.",
		},
		"X-RateLimit-Limit":        {Schema: number, Description: "The tightest policy's quota."},
		"X-RateLimit-Remaining":    {Schema: number, Description: "The same as r."},
		"X-RateLimit-Reset":        {Schema: number, Description: "The same as t: seconds, not an epoch."},
		"WWW-Authenticate":         {Schema: text, Description: "Bearer."},
		"Retry-After":              {Schema: number, Description: "Seconds to wait."},
		idempotency.ReplayedHeader: {Schema: text, Description: "true when this is an earlier request's response."},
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
	if r.guarded && status < http.StatusBadRequest {
		add(idempotency.ReplayedHeader)
	}
	return headers
}
