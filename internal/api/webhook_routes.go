package api

import "net/http"

func webhookRoutes() []route {
	return []route{
		{
			id:      "createWebhook",
			method:  http.MethodPost,
			path:    "/v1/webhooks",
			summary: "Add a webhook endpoint",
			description: "From now on, each change is posted to the URL, in order. The body is an entry of GET /v1/changes, " +
				"and is signed as Standard Webhooks specifies.",
			body: NewWebhook{URL: exampleWebhook.URL, Types: exampleWebhook.Types},
			successes: []success{
				{http.StatusCreated, "The endpoint, with its signing secret.", exampleWebhookWithSecret()},
			},
			handler: handle((*server).createWebhook),
		},
		{
			id:        "listWebhooks",
			method:    http.MethodGet,
			path:      "/v1/webhooks",
			summary:   "List the webhook endpoints",
			scopes:    fullKeys,
			successes: []success{{http.StatusOK, "A page of endpoints, newest first.", pageOf(exampleWebhook)}},
			handler:   handle((*server).listWebhooks),
		},
		{
			id:        "getWebhook",
			method:    http.MethodGet,
			path:      "/v1/webhooks/{id}",
			summary:   "Get a webhook endpoint",
			scopes:    fullKeys,
			successes: []success{{http.StatusOK, "The endpoint.", exampleWebhook}},
			codes:     []code{codeWebhookNotFound},
			handler:   handle((*server).getWebhook),
		},
		{
			id:          "editWebhook",
			method:      http.MethodPatch,
			path:        "/v1/webhooks/{id}",
			summary:     "Change a webhook endpoint",
			description: "Replaces the fields that you send. Set cursor to receive earlier changes again, or to skip ahead.",
			body:        WebhookEdit{Enabled: new(true)},
			successes:   []success{{http.StatusOK, "The endpoint. Delivery is tried at once.", exampleWebhook}},
			codes:       []code{codeWebhookNotFound},
			handler:     handle((*server).editWebhook),
		},
		{
			id:          "rollWebhook",
			method:      http.MethodPost,
			path:        "/v1/webhooks/{id}/roll",
			summary:     "Give a webhook endpoint a new secret",
			description: "For the next 24 hours, deliveries are signed with both the old secret and the new one.",
			successes:   []success{{http.StatusOK, "The endpoint, with its new secret.", exampleWebhookWithSecret()}},
			codes:       []code{codeWebhookNotFound},
			handler:     handle((*server).rollWebhook),
		},
		{
			id:        "deleteWebhook",
			method:    http.MethodDelete,
			path:      "/v1/webhooks/{id}",
			summary:   "Delete a webhook endpoint",
			successes: []success{{http.StatusNoContent, "Nothing more is sent to the endpoint.", nil}},
			codes:     []code{codeWebhookNotFound},
			handler:   handle((*server).deleteWebhook),
		},
	}
}
