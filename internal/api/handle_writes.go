package api

import (
	"context"
	"net/http"
	"slices"

	"letsrealty.io/api/internal/accounts"
	"letsrealty.io/api/internal/leads"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/pkg/idempotency"
)

// stage hands the writes of a change to the guard, which commits them together with the response.
func stage(ctx context.Context, writes leads.Writes, err error) error {
	if err != nil {
		return err
	}
	return idempotency.Stage(ctx, writes...)
}

type ingestReply struct {
	Status   int
	Location string `header:"Location" doc:"The lead's path."`
	// Body is an Ingested, or for an ingest key an Accepted.
	Body any
}

type ingestRequest struct {
	Payload
	Preferences
}

func (s *server) ingestLead(ctx context.Context, in *ingestRequest) (*ingestReply, error) {
	event, shapeFaults, err := decode[Event](in.Payload, s.schemas(), dropBlanks)
	if err != nil {
		return nil, err
	}
	sent := event.toDomain()
	sent.Lenient = in.isLenient()
	valid, valueFaults := sent.Validate(callerOf(ctx).Agency.Country)
	if faults := slices.Concat(shapeFaults, valueFaults); len(faults) > 0 {
		return nil, invalid(faults...)
	}
	if err := checkSource(ctx, valid.Source); err != nil {
		return nil, err
	}
	if callerOf(ctx).Key.Scope == accounts.Ingest {
		id, writes, err := s.agencyLeads(ctx).Accept(ctx, valid)
		accepted := Accepted{Activity: AcceptedActivity{ID: id}}
		return &ingestReply{Status: http.StatusAccepted, Body: accepted}, stage(ctx, writes, err)
	}
	result, writes, err := s.agencyLeads(ctx).Ingest(ctx, valid)
	out := &ingestReply{Status: http.StatusOK, Location: "/v1/leads/" + result.Lead.ID, Body: wireIngested(result)}
	if result.Created {
		out.Status = http.StatusCreated
	}
	return out, stage(ctx, writes, err)
}

// changeRequest is the input of the routes that change a lead and have a body.
type changeRequest struct {
	LeadPath
	Conditional
	Payload
}

func (s *server) addNote(ctx context.Context, in *changeRequest) (*reply[Activity], error) {
	note, err := decodeValid[Note](in.Payload, s.schemas(), dropBlanks)
	if err != nil {
		return nil, err
	}
	activity, writes, err := s.agencyLeads(ctx).AddNote(ctx, in.ID, note.Text, in.holds)
	return &reply[Activity]{Body: WireActivity(activity)}, stage(ctx, writes, err)
}

func (s *server) correctLead(ctx context.Context, in *changeRequest) (*leadReply, error) {
	correction, err := decodeValid[Correction](in.Payload, s.schemas(), emptyNulls)
	if err == nil && correction.Source != nil {
		err = checkSource(ctx, *correction.Source)
	}
	if err != nil {
		return nil, err
	}
	l, writes, err := s.agencyLeads(ctx).Correct(ctx, in.ID, lead.Correction(correction), in.holds)
	return replyWith(l), stage(ctx, writes, err)
}

func (s *server) mergeLeads(ctx context.Context, in *changeRequest) (*leadReply, error) {
	merge, err := decodeValid[Merge](in.Payload, s.schemas(), dropBlanks)
	if err != nil {
		return nil, err
	}
	l, writes, err := s.agencyLeads(ctx).Merge(ctx, in.ID, merge.LeadID, in.holds)
	if err == nil && merge.LeadID == in.ID {
		return nil, invalid(lead.FieldError{Field: "lead_id", Message: "must be another lead than the one in the path"})
	}
	return replyWith(l), stage(ctx, writes, err)
}

type splitReply struct {
	Location string `header:"Location" doc:"The path of the lead that was split off."`
	ETag     string `header:"ETag" doc:"This version of that lead, for If-Match."`
	Body     Lead
}

func (s *server) splitLead(ctx context.Context, in *changeRequest) (*splitReply, error) {
	split, err := decodeValid[Split](in.Payload, s.schemas(), dropBlanksButLists)
	if err != nil {
		return nil, err
	}
	l, writes, err := s.agencyLeads(ctx).Split(ctx, in.ID, lead.Split(split), in.holds)
	return &splitReply{Location: "/v1/leads/" + l.ID, ETag: etagOf(l), Body: WireLead(l)}, stage(ctx, writes, err)
}

type retractRequest struct {
	LeadPath
	ActivityID string `path:"activity_id"`
	Conditional
}

func (s *server) retractActivity(ctx context.Context, in *retractRequest) (*struct{}, error) {
	writes, err := s.agencyLeads(ctx).Retract(ctx, in.ID, in.ActivityID, in.holds)
	return &struct{}{}, stage(ctx, writes, err)
}

type duplicatePath struct {
	ID string `path:"id"`
}

func (s *server) dismissDuplicate(ctx context.Context, in *duplicatePath) (*struct{}, error) {
	writes, err := s.agencyLeads(ctx).Dismiss(ctx, in.ID)
	return &struct{}{}, stage(ctx, writes, err)
}

type eraseRequest struct {
	LeadPath
	Conditional
}

func (s *server) eraseLead(ctx context.Context, in *eraseRequest) (*struct{}, error) {
	writes, err := s.agencyLeads(ctx).Erase(ctx, in.ID, in.holds)
	return &struct{}{}, stage(ctx, writes, err)
}
