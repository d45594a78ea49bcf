package api

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"letsrealty.io/api/internal/leads/feed"
	"letsrealty.io/api/internal/leads/page"
	"letsrealty.io/api/internal/platform/ids"
	"letsrealty.io/api/internal/webhooks"
)

// NewWebhook is the body of a request that adds an endpoint.
type NewWebhook struct {
	URL         string   `json:"url" doc:"An https URL of a public host, of up to 2,000 characters."`
	Types       []string `json:"types,omitempty" doc:"The types of change to send. By default, all."`
	SkipImports bool     `json:"skip_imports,omitempty" doc:"With true, changes that come from an import are not sent."`
}

// A WebhookEdit is the body of a request that changes an endpoint. A nil field is left as it is.
type WebhookEdit struct {
	URL         *string   `json:"url,omitempty"`
	Types       *[]string `json:"types,omitempty" doc:"The types of change to send. An empty list or null means all."`
	SkipImports *bool     `json:"skip_imports,omitempty"`
	Enabled     *bool     `json:"enabled,omitempty"`
	Cursor      *string   `json:"cursor,omitempty" doc:"Where delivery goes on from: the word now, or a next_cursor of GET /v1/changes."`
}

// A Webhook is an endpoint as the API shows it.
type Webhook struct {
	ID            string     `json:"id"`
	URL           string     `json:"url"`
	Types         []string   `json:"types" nullable:"false" doc:"The types of change that are sent. An empty list means all."`
	SkipImports   bool       `json:"skip_imports"`
	Enabled       bool       `json:"enabled"`
	Status        string     `json:"status"`
	Cursor        string     `json:"cursor" doc:"How far delivery has got, as a cursor of GET /v1/changes."`
	LastSuccessAt *time.Time `json:"last_success_at"`
	LastError     *string    `json:"last_error" doc:"Why delivery is failing, or why the endpoint was disabled."`
	NextAttemptAt *time.Time `json:"next_attempt_at"`
	CreatedAt     time.Time  `json:"created_at"`
	Secret        string     `json:"secret,omitempty" doc:"The secret that signs deliveries. It is shown only when it is created or rolled."`
}

// TransformSchema lists the possible statuses in the OpenAPI document.
func (Webhook) TransformSchema(_ huma.Registry, schema *huma.Schema) *huma.Schema {
	return withEnum(schema, "status", []string{webhooks.Active, webhooks.Failing, webhooks.Disabled})
}

func orNull[T comparable](value T) *T {
	if value == *new(T) {
		return nil
	}
	return &value
}

func wireWebhook(e webhooks.Endpoint) Webhook {
	return Webhook{
		ID:            e.ID,
		URL:           e.URL,
		Types:         append([]string{}, e.Types...),
		SkipImports:   e.SkipImports,
		Enabled:       e.Enabled(),
		Status:        e.Status(),
		Cursor:        e.Cursor,
		LastSuccessAt: orNull(e.LastSuccessAt),
		LastError:     orNull(e.LastError),
		NextAttemptAt: orNull(e.NextAttemptAt),
		CreatedAt:     e.CreatedAt,
	}
}

func withSecret(e webhooks.Endpoint) Webhook {
	wire := wireWebhook(e)
	wire.Secret = e.Secret
	return wire
}

// EncodeChange returns the body of a webhook delivery: the change as GET /v1/changes shows it.
func EncodeChange(c feed.Change) ([]byte, error) {
	var body bytes.Buffer
	err := huma.DefaultJSONFormat.Marshal(&body, wireChange(c))
	return bytes.TrimSpace(body.Bytes()), err
}

// WebhookPath holds the id in the path of a route under /v1/webhooks.
type WebhookPath struct {
	ID string `path:"id"`
}

type createdWebhook struct {
	Location string `header:"Location" doc:"The endpoint's path."`
	Body     Webhook
}

func (s *server) reach() webhooks.Reach { return webhooks.Reach{Loopback: s.cfg.LocalWebhooks} }

func (s *server) createWebhook(ctx context.Context, in *struct{ Payload }) (*createdWebhook, error) {
	body, faults, err := decode[NewWebhook](in.Payload, s.schemas(), dropBlanks)
	if err != nil {
		return nil, err
	}
	settings := webhooks.Edit{URL: &body.URL, Types: &body.Types, SkipImports: &body.SkipImports}
	faults = append(faults, settings.Validate(s.reach())...)
	if len(faults) > 0 {
		return nil, invalid(faults...)
	}
	e, writes, err := s.webhooks.Create(ctx, callerOf(ctx).Agency.ID, settings)
	return &createdWebhook{Location: "/v1/webhooks/" + e.ID, Body: withSecret(e)}, stage(ctx, writes, err)
}

func (s *server) listWebhooks(ctx context.Context, in *Paging) (*reply[List[Webhook]], error) {
	list := page.List{AgencyID: callerOf(ctx).Agency.ID, Prefix: "webhook#", Kind: ids.Webhook}
	newest, err := list.FirstID(in.Cursor)
	if err != nil {
		return nil, err
	}
	endpoints, err := s.webhooks.List(ctx, list.AgencyID)
	endpoints = slices.DeleteFunc(endpoints, func(e webhooks.Endpoint) bool { return e.ID > newest })
	onePage := page.New(list, endpoints, in.Limit, "", func(e webhooks.Endpoint) string { return e.ID })
	return listReply(onePage, wireWebhook), err
}

func (s *server) getWebhook(ctx context.Context, in *WebhookPath) (*reply[Webhook], error) {
	e, err := s.webhooks.Get(ctx, callerOf(ctx).Agency.ID, in.ID)
	return &reply[Webhook]{Body: wireWebhook(e)}, err
}

type editWebhookRequest struct {
	WebhookPath
	Payload
}

func (s *server) editWebhook(ctx context.Context, in *editWebhookRequest) (*reply[Webhook], error) {
	body, faults, err := decode[WebhookEdit](in.Payload, s.schemas(), emptyNulls)
	if err != nil {
		return nil, err
	}
	faults = append(faults, webhooks.Edit(body).Validate(s.reach())...)
	if len(faults) > 0 {
		return nil, invalid(faults...)
	}
	e, writes, err := s.webhooks.Update(ctx, callerOf(ctx).Agency.ID, in.ID, webhooks.Edit(body))
	return &reply[Webhook]{Body: wireWebhook(e)}, stage(ctx, writes, err)
}

func (s *server) rollWebhook(ctx context.Context, in *WebhookPath) (*reply[Webhook], error) {
	e, writes, err := s.webhooks.Roll(ctx, callerOf(ctx).Agency.ID, in.ID)
	return &reply[Webhook]{Body: withSecret(e)}, stage(ctx, writes, err)
}

func (s *server) deleteWebhook(ctx context.Context, in *WebhookPath) (*struct{}, error) {
	writes, err := s.webhooks.Delete(ctx, callerOf(ctx).Agency.ID, in.ID)
	return &struct{}{}, stage(ctx, writes, err)
}
