package api

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"letsrealty.io/api/internal/leads"
	"letsrealty.io/api/internal/leads/contact"
)

type reply[T any] struct{ Body T }

// List is one page, newest first.
type List[T any] struct {
	Data       []T     `json:"data" nullable:"false"`
	NextCursor *string `json:"next_cursor" doc:"The cursor of the next page, or null on the last."`
}

func listReply[T any](page leads.Page[T], err error) (*reply[List[T]], error) {
	list := List[T]{Data: page.Items}
	if page.Next != "" {
		list.NextCursor = &page.Next
	}
	return &reply[List[T]]{list}, err
}

// Paging is the parameters of every list.
type Paging struct {
	Limit  int    `query:"limit" default:"25" minimum:"1" maximum:"100"`
	Cursor string `query:"cursor" doc:"The next_cursor of the page before."`
}

// LeadPath is the parameter of the routes under a lead.
type LeadPath struct {
	ID string `path:"id"`
}

// Note is the body that adds a note.
type Note struct {
	Text string `json:"text"`
}

func (s *server) addIngestRoute() {
	register(s, huma.Operation{
		OperationID: "ingestLead", Method: http.MethodPost, Path: IngestPath, DefaultStatus: http.StatusCreated,
		Summary:     "Record an event, and its person as a lead",
		Description: "Answers 201 for a new lead, and 200 for a person already known by email or else by phone.",
		RequestBody: requestBody[leads.Event](s),
	}, s.ingestLead)
	completeIngestDocs(s.api.OpenAPI())
}

func (s *server) addLeadRoutes() {
	register(s, huma.Operation{
		OperationID: "listLeads", Method: http.MethodGet, Path: "/v1/leads", Summary: "List leads, or find one by phone or email",
	}, s.listLeads)
	register(s, huma.Operation{
		OperationID: "getLead", Method: http.MethodGet, Path: "/v1/leads/{id}", Summary: "Get a lead",
	}, s.getLead)
	register(s, huma.Operation{
		OperationID: "listActivities", Method: http.MethodGet, Path: "/v1/leads/{id}/activities", Summary: "List a lead's events and notes",
	}, s.listActivities)
	register(s, huma.Operation{
		OperationID: "addNote", Method: http.MethodPost, Path: "/v1/leads/{id}/notes", DefaultStatus: http.StatusCreated,
		Summary: "Add a note to a lead", RequestBody: requestBody[Note](s),
	}, s.addNote)
}

type ingestReply struct {
	Status   int
	Location string `header:"Location" doc:"The lead's path."`
	Body     leads.Ingested
}

func (s *server) ingestLead(ctx context.Context, in *Payload) (*ingestReply, error) {
	agency := callerOf(ctx).Agency
	event, shapeFaults, err := decode[leads.Event](*in, s.schemas())
	if err != nil {
		return nil, err
	}
	valid, valueFaults := event.Validate(agency.Country)
	if faults := mergeFaults(shapeFaults, valueFaults...); len(faults) > 0 {
		return nil, invalid(faults...)
	}
	result, created, err := s.leads.Ingest(ctx, agency.ID, valid)
	out := &ingestReply{Status: http.StatusOK, Location: "/v1/leads/" + result.Lead.ID, Body: result}
	if created {
		out.Status = http.StatusCreated
	}
	return out, err
}

type leadQuery struct {
	Paging
	Phone string `query:"phone" doc:"Finds the lead with this phone, however it is written."`
	Email string `query:"email" doc:"Finds the lead with this email, in any case."`
	sent  url.Values
}

// Resolve notes which parameters were sent: an empty ?phone= must not list everyone.
func (q *leadQuery) Resolve(ctx huma.Context) []error {
	u := ctx.URL()
	var err error
	if q.sent, err = url.ParseQuery(u.RawQuery); err != nil {
		return []error{&huma.ErrorDetail{Location: "query", Message: "must be percent-encoded"}}
	}
	return nil
}

func (s *server) listLeads(ctx context.Context, in *leadQuery) (*reply[List[leads.Lead]], error) {
	agency := callerOf(ctx).Agency
	var wanted leads.Contact
	var field string
	var err error
	// A plus sign that was not escaped arrives as a space.
	switch {
	case in.sent.Has("phone") && in.sent.Has("email"):
		return nil, invalid(leads.FieldError{Field: "phone", Message: "cannot be sent together with email"})
	case in.sent.Has("phone"):
		field = "phone"
		if wanted.Phone, err = contact.E164(in.Phone, agency.Country); err != nil && strings.HasPrefix(in.Phone, " ") {
			wanted.Phone, err = contact.E164("+"+in.Phone, agency.Country)
		}
	case in.sent.Has("email"):
		field = "email"
		wanted.Email, err = leads.NormalizeEmail(strings.ReplaceAll(strings.TrimSpace(in.Email), " ", "+"))
	default:
		return listReply(s.leads.List(ctx, agency.ID, in.Limit, in.Cursor))
	}
	if err != nil {
		return nil, invalid(leads.FieldError{Field: field, Message: err.Error()})
	}
	return listReply(s.leads.Find(ctx, agency.ID, wanted))
}

func (s *server) getLead(ctx context.Context, in *LeadPath) (*reply[leads.Lead], error) {
	lead, err := s.leads.Get(ctx, callerOf(ctx).Agency.ID, in.ID)
	return &reply[leads.Lead]{lead}, err
}

type activityQuery struct {
	LeadPath
	Paging
}

func (s *server) listActivities(ctx context.Context, in *activityQuery) (*reply[List[leads.Activity]], error) {
	return listReply(s.leads.Activities(ctx, callerOf(ctx).Agency.ID, in.ID, in.Limit, in.Cursor))
}

type noteRequest struct {
	LeadPath
	Payload
}

func (s *server) addNote(ctx context.Context, in *noteRequest) (*reply[leads.Activity], error) {
	note, faults, err := decode[Note](in.Payload, s.schemas())
	if err != nil {
		return nil, err
	}
	if len(faults) > 0 {
		return nil, invalid(faults...)
	}
	activity, err := s.leads.AddNote(ctx, callerOf(ctx).Agency.ID, in.ID, note.Text)
	return &reply[leads.Activity]{activity}, err
}
