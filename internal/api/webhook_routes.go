package api

import "net/http"

var webhookRoutes = []route{
	{
		id: "createWebhook", method: http.MethodPost, path: "/v1/webhooks", budget: GeneralBudget, guarded: true,
		scopes:      fullKeys,
		summary:     "Have changes sent to a URL",
		description: "Each later Change is posted there, in order, signed as Standard Webhooks specifies.",
		successes:   map[int]string{http.StatusCreated: "The endpoint, with its secret."},
		body:        NewWebhook{},
		handler:     handle((*server).createWebhook),
	},
	{
		id: "listWebhooks", method: http.MethodGet, path: "/v1/webhooks", budget: GeneralBudget,
		scopes:    fullKeys,
		summary:   "List the endpoints",
		successes: map[int]string{http.StatusOK: "A page of endpoints, newest first."},
		handler:   handle((*server).listWebhooks),
	},
	{
		id: "getWebhook", method: http.MethodGet, path: "/v1/webhooks/{id}", budget: GeneralBudget,
		scopes:    fullKeys,
		summary:   "Get an endpoint",
		successes: map[int]string{http.StatusOK: "The endpoint."},
		codes:     []code{codeWebhookNotFound},
		handler:   handle((*server).getWebhook),
	},
	{
		id: "editWebhook", method: http.MethodPatch, path: "/v1/webhooks/{id}", budget: GeneralBudget, guarded: true,
		scopes:    fullKeys,
		summary:   "Change, enable, rewind or skip an endpoint",
		successes: map[int]string{http.StatusOK: "The endpoint. Delivery is tried at once."},
		codes:     []code{codeWebhookNotFound},
		body:      WebhookEdit{},
		handler:   handle((*server).editWebhook),
	},
	{
		id: "rollWebhook", method: http.MethodPost, path: "/v1/webhooks/{id}/roll", budget: GeneralBudget, guarded: true,
		scopes:    fullKeys,
		summary:   "Give an endpoint a new secret",
		successes: map[int]string{http.StatusOK: "The endpoint, with its new secret. The old one signs too for 24 hours."},
		codes:     []code{codeWebhookNotFound},
		handler:   handle((*server).rollWebhook),
	},
	{
		id: "deleteWebhook", method: http.MethodDelete, path: "/v1/webhooks/{id}", budget: GeneralBudget, guarded: true,
		scopes:    fullKeys,
		summary:   "Delete an endpoint",
		successes: map[int]string{http.StatusNoContent: "Nothing more is sent to it."},
		codes:     []code{codeWebhookNotFound},
		handler:   handle((*server).deleteWebhook),
	},
}
