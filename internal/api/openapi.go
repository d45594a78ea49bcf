package api

import (
	"context"
	"maps"
	"net/http"
	"reflect"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"letsrealty.io/api/internal/leads"
	"letsrealty.io/api/pkg/idempotency"
)

const schemaPrefix = "#/components/schemas/"

func humaConfig() huma.Config {
	return huma.Config{
		OpenAPI: &huma.OpenAPI{
			Info: &huma.Info{
				Title: "LetsRealty API", Version: "1",
				Description: "Lead intake for real-estate agencies. In a request, an optional field that is null or blank counts as absent.",
			},
			Components: &huma.Components{
				Schemas:         huma.NewMapRegistry(schemaPrefix, huma.DefaultSchemaNamer),
				SecuritySchemes: map[string]*huma.SecurityScheme{"apiKey": {Type: "http", Scheme: "bearer"}},
			},
		},
		Formats:       huma.DefaultFormats,
		DefaultFormat: "application/json",
	}
}

func (s *server) schemas() huma.Registry { return s.api.OpenAPI().Components.Schemas }

// register adds an operation, documented with all that the pipeline adds to it.
func register[In, Out any](s *server, op huma.Operation, handle func(context.Context, *In) (*Out, error)) {
	// Huma would read and validate a body that it knows of, which is decode's job.
	body := op.RequestBody
	op.RequestBody = nil
	huma.Register(s.api, op, func(ctx context.Context, in *In) (*Out, error) {
		out, err := handle(ctx, in)
		if err != nil {
			return nil, toProblem(ctx, err)
		}
		return out, nil
	})
	item := s.api.OpenAPI().Paths[op.Path]
	if op.Method == http.MethodPost {
		item.Post.RequestBody = body
		s.describePipeline(item.Post)
	} else {
		s.describePipeline(item.Get)
	}
}

func (s *server) describePipeline(op *huma.Operation) {
	delete(op.Responses, "default")
	content := map[string]*huma.MediaType{problemType: {Schema: s.schemas().Schema(reflect.TypeFor[Problem](), true, "")}}
	for status, description := range failuresOf(op) {
		op.Responses[strconv.Itoa(status)] = &huma.Response{Description: description, Content: content}
	}
	if needsKey(op) {
		op.Security = []map[string][]string{{"apiKey": {}}}
	}
	if op.Method == http.MethodPost {
		op.Parameters = append(op.Parameters, &huma.Param{
			Name: idempotency.KeyHeader, In: "header",
			Description: "Makes the request safe to retry for 24 hours. Up to 255 characters, scoped to the API key.",
			Schema:      &huma.Schema{Type: huma.TypeString, MinLength: new(1), MaxLength: new(idempotency.MaxKeyLength)},
		})
	}
	for code, response := range op.Responses {
		status, _ := strconv.Atoi(code)
		headers := headersOf(op, status)
		maps.Copy(headers, response.Headers)
		response.Headers = headers
	}
}

func failuresOf(op *huma.Operation) map[int]string {
	failures := map[int]string{http.StatusInternalServerError: "An internal error."}
	if needsKey(op) {
		failures[http.StatusUnauthorized] = "The API key is missing, malformed, unknown or revoked."
		failures[http.StatusTooManyRequests] = "A rate limit is spent. The request spent nothing and did not run."
		failures[http.StatusServiceUnavailable] = "The store could not be reached. Retry."
	}
	if strings.Contains(op.Path, "{id}") {
		failures[http.StatusNotFound] = "The agency has no such lead."
	}
	if op.Method == http.MethodPost || strings.HasPrefix(op.OperationID, "list") {
		failures[http.StatusBadRequest] = "The request is not valid. Nothing is kept of it."
	}
	if op.Method == http.MethodPost {
		failures[http.StatusConflict] = "A request with this Idempotency-Key is still running."
		failures[http.StatusRequestEntityTooLarge] = "The body is over 64 KiB."
		failures[http.StatusUnsupportedMediaType] = "The body is not application/json."
		failures[http.StatusUnprocessableEntity] = "This Idempotency-Key was used for a different request."
	}
	return failures
}

func headersOf(op *huma.Operation, status int) map[string]*huma.Header {
	headers := map[string]*huma.Header{}
	add := func(name, kind, description string) {
		headers[name] = &huma.Header{Description: description, Schema: &huma.Schema{Type: kind}}
	}
	add("X-Request-Id", huma.TypeString, "Identifies this request in the logs.")
	if needsKey(op) {
		add("RateLimit-Policy", huma.TypeString, "The budget's policies: quota q for each window of w seconds.")
	}
	if needsKey(op) && status != http.StatusUnauthorized {
		add("RateLimit", huma.TypeString, "The tightest policy: r requests left, whole again in t seconds.")
		add("X-RateLimit-Limit", huma.TypeInteger, "The tightest policy's quota.")
		add("X-RateLimit-Remaining", huma.TypeInteger, "The same as r.")
		add("X-RateLimit-Reset", huma.TypeInteger, "The same as t: seconds, not an epoch.")
	}
	switch status {
	case http.StatusUnauthorized:
		add("WWW-Authenticate", huma.TypeString, "Bearer.")
	case http.StatusConflict, http.StatusTooManyRequests, http.StatusServiceUnavailable:
		add("Retry-After", huma.TypeInteger, "Seconds to wait.")
	}
	if op.Method == http.MethodPost && status < http.StatusBadRequest {
		add(idempotency.ReplayedHeader, huma.TypeString, "true when this is an earlier request's response.")
	}
	return headers
}

// requestBody documents a body that the handler reads with decode.
func requestBody[T any](s *server) *huma.RequestBody {
	schema := s.schemas().Schema(reflect.TypeFor[T](), true, "")
	return &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{"application/json": {Schema: schema}}}
}

// completeIngestDocs adds what the Go types cannot say.
func completeIngestDocs(doc *huma.OpenAPI) {
	responses := doc.Paths[IngestPath].Post.Responses
	known := *responses["201"]
	known.Description = "The person was already a lead."
	responses["200"], responses["201"].Description = &known, "The person is a new lead."

	eventType := doc.Components.Schemas.Map()["Event"].Properties["type"]
	for _, name := range leads.EventTypes() {
		eventType.Enum = append(eventType.Enum, name)
	}
	eventType.PrecomputeMessages()
}
