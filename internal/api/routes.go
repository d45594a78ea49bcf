package api

import "net/http"

var ingestRoute = route{
	id: "ingestLead", method: http.MethodPost, path: IngestPath, budget: IngestBudget, guarded: true,
	summary: "Record an event, and its person as a lead",
	successes: map[int]string{
		http.StatusOK:      "The person was already a lead.",
		http.StatusCreated: "The person is a new lead.",
	},
	body:    Event{},
	handler: handle((*server).ingestLead),
}

var routes = []route{
	ingestRoute,
	{
		id: "listLeads", method: http.MethodGet, path: "/v1/leads", budget: GeneralBudget,
		summary:   "List leads, or find one by phone or email",
		successes: map[int]string{http.StatusOK: "A page of leads, newest first."},
		handler:   handle((*server).listLeads),
	},
	{
		id: "getLead", method: http.MethodGet, path: "/v1/leads/{id}", budget: GeneralBudget,
		summary:   "Get a lead",
		successes: map[int]string{http.StatusOK: "The lead."},
		codes:     []code{codeLeadNotFound},
		handler:   handle((*server).getLead),
	},
	{
		id: "correctLead", method: http.MethodPatch, path: "/v1/leads/{id}", budget: GeneralBudget, guarded: true,
		summary:   "Correct a lead",
		successes: map[int]string{http.StatusOK: "The corrected lead."},
		codes:     []code{codeLeadNotFound, codeContactTaken, codePreconditionFailed},
		body:      Correction{},
		handler:   handle((*server).correctLead),
	},
	{
		id: "eraseLead", method: http.MethodDelete, path: "/v1/leads/{id}", budget: GeneralBudget, guarded: true,
		summary:     "Erase a person",
		description: "Deletes the lead, the leads merged into it and all their activities. After a 503, retry it.",
		successes:   map[int]string{http.StatusNoContent: "The leads table holds nothing of the person."},
		codes:       []code{codeLeadNotFound, codeLeadMerged, codePreconditionFailed},
		handler:     handle((*server).eraseLead),
	},
	{
		id: "mergeLeads", method: http.MethodPost, path: "/v1/leads/{id}/merge", budget: GeneralBudget, guarded: true,
		summary:   "Have a lead absorb another",
		successes: map[int]string{http.StatusOK: "The lead, with the other's contacts."},
		codes:     []code{codeLeadNotFound, codeTooManyContacts, codeTooManyMerges, codePreconditionFailed},
		body:      Merge{},
		handler:   handle((*server).mergeLeads),
	},
	{
		id: "splitLead", method: http.MethodPost, path: "/v1/leads/{id}/split", budget: GeneralBudget, guarded: true,
		summary:   "Undo a wrong match or a wrong merge",
		successes: map[int]string{http.StatusCreated: "The lead that was split off, or brought back from a merge."},
		codes:     []code{codeLeadNotFound, codeContactTaken, codeTooLargeToSplit, codePreconditionFailed},
		body:      Split{},
		handler:   handle((*server).splitLead),
	},
	{
		id: "listDuplicates", method: http.MethodGet, path: "/v1/duplicates", budget: GeneralBudget,
		summary:   "List the contacts that several leads have",
		successes: map[int]string{http.StatusOK: "A page of entries to review, in no particular order."},
		handler:   handle((*server).listDuplicates),
	},
	{
		id: "dismissDuplicate", method: http.MethodDelete, path: "/v1/duplicates/{id}", budget: GeneralBudget, guarded: true,
		summary:   "Say that the leads of an entry are different people",
		successes: map[int]string{http.StatusNoContent: "The entry is hidden until another lead joins it."},
		codes:     []code{codeDuplicateNotFound},
		handler:   handle((*server).dismissDuplicate),
	},
	{
		id: "listChanges", method: http.MethodGet, path: "/v1/changes", budget: GeneralBudget,
		summary:   "List what has changed since a cursor",
		successes: map[int]string{http.StatusOK: "A page of changes, oldest first."},
		codes:     []code{codeCursorExpired},
		handler:   handle((*server).listChanges),
	},
	{
		id: "listActivities", method: http.MethodGet, path: "/v1/leads/{id}/activities", budget: GeneralBudget,
		summary:   "List a lead's events and notes",
		successes: map[int]string{http.StatusOK: "A page of activities, the last received first."},
		codes:     []code{codeLeadNotFound},
		handler:   handle((*server).listActivities),
	},
	{
		id: "addNote", method: http.MethodPost, path: "/v1/leads/{id}/notes", budget: GeneralBudget, guarded: true,
		summary:   "Add a note to a lead",
		successes: map[int]string{http.StatusCreated: "The note, as an activity."},
		codes:     []code{codeLeadNotFound},
		body:      Note{},
		handler:   handle((*server).addNote),
	},
	{
		id: "getMe", method: http.MethodGet, path: "/v1/me", budget: GeneralBudget, readsNoLeads: true,
		summary:   "Describe the caller and its limits",
		successes: map[int]string{http.StatusOK: "The agency, the key and the policies."},
		handler:   handle((*server).getMe),
	},
	{
		id: "getHealth", method: http.MethodGet, path: "/healthz", open: true,
		summary:   "Tell whether the API is up",
		successes: map[int]string{http.StatusOK: "The function runs. No table was read."},
		handler:   handle((*server).getHealth),
	},
	{
		id: "getOpenAPI", method: http.MethodGet, path: "/openapi.json", open: true,
		summary:   "Get this document",
		successes: map[int]string{http.StatusOK: "The OpenAPI document."},
		handler:   handle((*server).getOpenAPI),
	},
}
