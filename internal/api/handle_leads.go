package api

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"letsrealty.io/api/internal/leads"
	"letsrealty.io/api/internal/leads/contact"
	"letsrealty.io/api/pkg/idempotency"
)

// LeadPath is the parameter of the routes under a lead.
type LeadPath struct {
	ID string `path:"id"`
}

type ingestReply struct {
	Status   int
	Location string `header:"Location" doc:"The lead's path."`
	Body     Ingested
}

func (s *server) ingestLead(ctx context.Context, in *Payload) (*ingestReply, error) {
	agency := callerOf(ctx).Agency
	event, shapeFaults, err := decode[Event](*in, s.schemas())
	if err != nil {
		return nil, err
	}
	valid, valueFaults := event.toDomain().Validate(agency.Country)
	if faults := append(shapeFaults, valueFaults...); len(faults) > 0 {
		return nil, invalid(faults...)
	}
	result, writes, err := s.leads.Ingest(ctx, agency.ID, valid)
	if err != nil {
		return nil, err
	}
	out := &ingestReply{Status: http.StatusOK, Location: "/v1/leads/" + result.Lead.ID}
	out.Body = Ingested{Lead: wireLead(result.Lead), Activity: wireActivity(result.Activity)}
	if result.Created {
		out.Status = http.StatusCreated
	}
	return out, idempotency.Stage(ctx, writes...)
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

func (s *server) listLeads(ctx context.Context, in *leadQuery) (*reply[List[Lead]], error) {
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
		page, err := s.leads.List(ctx, agency.ID, in.Limit, in.Cursor)
		return listReply(page, wireLead), err
	}
	if err != nil {
		return nil, invalid(leads.FieldError{Field: field, Message: err.Error()})
	}
	page, err := s.leads.Find(ctx, agency.ID, wanted)
	return listReply(page, wireLead), err
}

func (s *server) getLead(ctx context.Context, in *LeadPath) (*reply[Lead], error) {
	lead, err := s.leads.Get(ctx, callerOf(ctx).Agency.ID, in.ID)
	return &reply[Lead]{wireLead(lead)}, err
}

type activityQuery struct {
	LeadPath
	Paging
}

func (s *server) listActivities(ctx context.Context, in *activityQuery) (*reply[List[Activity]], error) {
	page, err := s.leads.Activities(ctx, callerOf(ctx).Agency.ID, in.ID, in.Limit, in.Cursor)
	return listReply(page, wireActivity), err
}

type noteRequest struct {
	LeadPath
	Payload
}

func (s *server) addNote(ctx context.Context, in *noteRequest) (*reply[Activity], error) {
	note, faults, err := decode[Note](in.Payload, s.schemas())
	if err != nil {
		return nil, err
	}
	if len(faults) > 0 {
		return nil, invalid(faults...)
	}
	activity, writes, err := s.leads.AddNote(ctx, callerOf(ctx).Agency.ID, in.ID, note.Text)
	if err != nil {
		return nil, err
	}
	return &reply[Activity]{wireActivity(activity)}, idempotency.Stage(ctx, writes...)
}
