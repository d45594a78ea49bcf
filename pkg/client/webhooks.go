package client

import (
	"context"
	"net/http"
	"net/url"
	"time"
)

// WebhookSettings say which changes a webhook receives, and at which URL. Only URL is required.
type WebhookSettings struct {
	URL string `json:"url"`
	// Types are the types of change to send. If it is empty, all types are sent.
	Types []ChangeType `json:"types,omitempty"`
	// SkipImports leaves out the changes that have an ImportID.
	SkipImports bool `json:"skip_imports,omitempty"`
}

// A Webhook is an endpoint, to which each [Change] is posted in order, signed as Standard Webhooks specifies.
type Webhook struct {
	WebhookSettings
	ID string `json:"id"`
	// Status is "active", "failing" or "disabled".
	Status string `json:"status"`
	// Cursor is the webhook's position in the change feed. See [Client.Changes].
	Cursor        string    `json:"cursor"`
	LastSuccessAt time.Time `json:"last_success_at"`
	LastError     string    `json:"last_error"`
	NextAttemptAt time.Time `json:"next_attempt_at"`
	// Secret is set only by [Client.CreateWebhook] and [Client.RollWebhook].
	Secret string `json:"secret,omitempty"`
}

// A WebhookEdit is a change to a webhook. It replaces the fields that are not nil.
type WebhookEdit struct {
	URL         *string       `json:"url,omitempty"`
	Types       *[]ChangeType `json:"types,omitempty"`
	SkipImports *bool         `json:"skip_imports,omitempty"`
	Enabled     *bool         `json:"enabled,omitempty"`
	// Cursor moves the webhook in the change feed, to resend or skip changes. Use [CursorNow] or a cursor from
	// [Client.Changes].
	Cursor *string `json:"cursor,omitempty"`
}

const webhooksPath = "/v1/webhooks"

func webhookPath(id string) string { return webhooksPath + "/" + url.PathEscape(id) }

// CreateWebhook adds an endpoint, which gets every change from now on.
func (c *Client) CreateWebhook(
	ctx context.Context,
	settings WebhookSettings,
	options ...RequestOption,
) (Webhook, error) {
	webhook, _, err := call[Webhook](ctx, c, http.MethodPost, webhooksPath, settings, options)
	return webhook, err
}

// Webhooks returns all the agency's endpoints, newest first.
func (c *Client) Webhooks(ctx context.Context) ([]Webhook, error) {
	page, err := get[Page[Webhook]](ctx, c, webhooksPath)
	return page.Data, err
}

// Webhook returns an endpoint by its id.
func (c *Client) Webhook(ctx context.Context, id string) (Webhook, error) {
	return get[Webhook](ctx, c, webhookPath(id))
}

// EditWebhook changes an endpoint. Delivery is then tried at once.
func (c *Client) EditWebhook(
	ctx context.Context,
	id string,
	edit WebhookEdit,
	options ...RequestOption,
) (Webhook, error) {
	webhook, _, err := call[Webhook](ctx, c, http.MethodPatch, webhookPath(id), edit, options)
	return webhook, err
}

// RollWebhook gives an endpoint a new secret. For 24 hours, deliveries are signed with both the old and the new one.
func (c *Client) RollWebhook(ctx context.Context, id string, options ...RequestOption) (Webhook, error) {
	webhook, _, err := call[Webhook](ctx, c, http.MethodPost, webhookPath(id)+"/roll", nil, options)
	return webhook, err
}

// DeleteWebhook removes an endpoint.
func (c *Client) DeleteWebhook(ctx context.Context, id string, options ...RequestOption) error {
	_, _, err := call[noContent](ctx, c, http.MethodDelete, webhookPath(id), nil, options)
	return err
}
