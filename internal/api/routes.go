package api

import (
	"encoding/json"
	"net/http"
)

var ingestRoute = route{
	id:      "ingestLead",
	method:  http.MethodPost,
	path:    IngestPath,
	summary: "Send an event, and create or update its lead",
	description: "Records something that a person did, such as an inquiry. The API looks for the person by phone and " +
		"email, and adds the event to their lead. If there is no such lead, it creates one.",
	scopes: ingestingKeys,
	body:   exampleEvent,
	successes: []success{
		{http.StatusOK, "The person was already a lead, or the external_id had been sent before.", exampleIngested},
		{http.StatusCreated, "The person is a new lead.", exampleIngested},
		{http.StatusAccepted, "The event is stored. A key with the scope ingest always gets this.", exampleAccepted},
	},
	codes:   []code{codeResponseNotKept, codeErased},
	handler: handle((*server).ingestLead),
}

// routes lists every route but those of webhooks. It is a function so that the ingest function, which never calls it,
// does not link the other handlers.
func routes() []route {
	return []route{
		ingestRoute,
		{
			id:        "listLeads",
			method:    http.MethodGet,
			path:      "/v1/leads",
			summary:   "List leads, or find one by phone or email",
			successes: []success{{http.StatusOK, "A page of leads, newest first.", pageOf(exampleLead)}},
			handler:   handle((*server).listLeads),
		},
		{
			id:        "getLead",
			method:    http.MethodGet,
			path:      "/v1/leads/{id}",
			summary:   "Get a lead",
			successes: []success{{http.StatusOK, "The lead.", exampleLead}},
			codes:     []code{codeLeadNotFound},
			handler:   handle((*server).getLead),
		},
		{
			id:          "correctLead",
			method:      http.MethodPatch,
			path:        "/v1/leads/{id}",
			summary:     "Correct a lead",
			description: "Replaces the fields that you send, and leaves the others. Send null to remove a value.",
			body:        Correction{Name: exampleLead.Name},
			successes:   []success{{http.StatusOK, "The corrected lead.", exampleLead}},
			codes:       []code{codeResponseNotKept, codeLeadNotFound, codeContactTaken, codePreconditionFailed},
			handler:     handle((*server).correctLead),
		},
		{
			id:      "eraseLead",
			method:  http.MethodDelete,
			path:    "/v1/leads/{id}",
			summary: "Erase a person",
			description: "Deletes the lead, the leads that were merged into it, and all their activities. " +
				"After a 503, send the request again.",
			successes: []success{{http.StatusNoContent, "The person's data has been deleted.", nil}},
			codes:     []code{codeLeadNotFound, codeLeadMerged, codePreconditionFailed},
			handler:   handle((*server).eraseLead),
		},
		{
			id:          "mergeLeads",
			method:      http.MethodPost,
			path:        "/v1/leads/{id}/merge",
			summary:     "Merge two leads that are the same person",
			description: "The lead in the path takes the contacts and activities of the lead in the body.",
			body:        Merge{LeadID: exampleOtherLead.ID},
			successes:   []success{{http.StatusOK, "The lead in the path, after the merge.", exampleLead}},
			codes: []code{
				codeResponseNotKept, codeLeadNotFound, codeTooManyContacts, codeTooManyMerges, codePreconditionFailed,
			},
			handler: handle((*server).mergeLeads),
		},
		{
			id:      "splitLead",
			method:  http.MethodPost,
			path:    "/v1/leads/{id}/split",
			summary: "Undo a wrong match or a wrong merge",
			description: "Send activity_ids to move those activities to a new lead, or lead_id to restore a lead that " +
				"was merged into this one.",
			body:      Split{ActivityIDs: []string{exampleActivity.ID}},
			successes: []success{{http.StatusCreated, "The new or restored lead.", exampleOtherLead}},
			codes: []code{
				codeResponseNotKept, codeLeadNotFound, codeContactTaken, codeTooLargeToSplit, codePreconditionFailed,
			},
			handler: handle((*server).splitLead),
		},
		{
			id:          "listDuplicates",
			method:      http.MethodGet,
			path:        "/v1/duplicates",
			summary:     "List possible duplicates",
			description: "Each entry is a phone or an email that several leads have. Merge the leads, or dismiss the entry.",
			successes:   []success{{http.StatusOK, "A page of entries, in no particular order.", pageOf(exampleDuplicate)}},
			handler:     handle((*server).listDuplicates),
		},
		{
			id:          "dismissDuplicate",
			method:      http.MethodDelete,
			path:        "/v1/duplicates/{id}",
			summary:     "Dismiss a possible duplicate",
			description: "Records that the entry's leads are different people.",
			successes: []success{
				{http.StatusNoContent, "The entry is hidden until another lead gets the same phone or email.", nil},
			},
			codes:   []code{codeDuplicateNotFound},
			handler: handle((*server).dismissDuplicate),
		},
		{
			id:      "listChanges",
			method:  http.MethodGet,
			path:    "/v1/changes",
			summary: "List what has changed since a cursor",
			description: "Changes are stored for 30 days. Without a cursor, the list starts at the oldest. " +
				"With cursor=now, it starts after the newest.",
			successes: []success{{http.StatusOK, "A page of changes, oldest first.", exampleChanges}},
			codes:     []code{codeCursorExpired},
			handler:   handle((*server).listChanges),
		},
		{
			id:      "listActivities",
			method:  http.MethodGet,
			path:    "/v1/leads/{id}/activities",
			summary: "List a lead's events and notes",
			successes: []success{
				{http.StatusOK, "A page of activities, the most recently received first.", pageOf(exampleActivity)},
			},
			codes:   []code{codeLeadNotFound},
			handler: handle((*server).listActivities),
		},
		{
			id:      "listAgencyActivities",
			method:  http.MethodGet,
			path:    "/v1/activities",
			summary: "List the events and notes of all leads",
			successes: []success{
				{http.StatusOK, "A page of activities, in no particular order.", pageOf(exampleActivity)},
			},
			handler: handle((*server).listAgencyActivities),
		},
		{
			id:          "retractActivity",
			method:      http.MethodDelete,
			path:        "/v1/leads/{id}/activities/{activity_id}",
			summary:     "Retract an event or a note",
			description: "Deletes the activity, and undoes what it alone added to the lead. A lead with no activity left is deleted.",
			successes: []success{
				{http.StatusNoContent, "The activity is deleted, and its external_id can be used again.", nil},
			},
			codes:   []code{codeLeadNotFound, codeActivityNotFound, codePreconditionFailed},
			handler: handle((*server).retractActivity),
		},
		{
			id:          "listErasedIDs",
			method:      http.MethodGet,
			path:        "/v1/erased-ids",
			summary:     "List the imported events of people who have been erased",
			description: "Each entry has hashes of an event's external_id, so that an import can skip that event.",
			successes:   []success{{http.StatusOK, "A page of hashes, in no particular order.", pageOf(exampleErasedID)}},
			handler:     handle((*server).listErasedIDs),
		},
		{
			id:        "addNote",
			method:    http.MethodPost,
			path:      "/v1/leads/{id}/notes",
			summary:   "Add a note to a lead",
			body:      Note{Text: exampleNote.Text},
			successes: []success{{http.StatusCreated, "The note, as an activity.", exampleNote}},
			codes:     []code{codeResponseNotKept, codeLeadNotFound, codePreconditionFailed},
			handler:   handle((*server).addNote),
		},
		{
			id:           "getMe",
			method:       http.MethodGet,
			path:         "/v1/me",
			summary:      "Get your agency, API key and rate limits",
			readsNoLeads: true,
			scopes:       allKeys,
			successes:    []success{{http.StatusOK, "The agency, the key and the rate-limit policies.", exampleMe}},
			handler:      handle((*server).getMe),
		},
		{
			id:      "getHealth",
			method:  http.MethodGet,
			path:    "/healthz",
			summary: "Check that the API is up",
			open:    true,
			successes: []success{
				{http.StatusOK, "The API is running. The database was not checked.", Health{Status: "ok"}},
			},
			handler: handle((*server).getHealth),
		},
		{
			id:        "getOpenAPI",
			method:    http.MethodGet,
			path:      "/openapi.json",
			summary:   "Get this document",
			open:      true,
			successes: []success{{http.StatusOK, "The OpenAPI document.", json.RawMessage(`{"openapi":"3.1.0"}`)}},
			handler:   handle((*server).getOpenAPI),
		},
	}
}
