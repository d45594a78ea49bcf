package api

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"letsrealty.io/api/internal/leads"
	"letsrealty.io/api/internal/leads/contact"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/ids"
	"letsrealty.io/api/pkg/idempotency"
)

// agencyLeads returns the leads of the caller's agency.
func (s *server) agencyLeads(ctx context.Context) leads.Agency {
	caller := callerOf(ctx)
	return s.leads.Agency(caller.Agency.ID, caller.Agency.Country).By(caller.Key.ID, idempotency.RecordOf(ctx))
}

// LeadPath is the path parameter of the routes under /v1/leads/{id}.
type LeadPath struct {
	ID string `path:"id"`
}

type leadQuery struct {
	Paging
	Phone           string `query:"phone" doc:"Finds the lead with this phone, however it is written."`
	Email           string `query:"email" doc:"Finds the lead with this email, in any case."`
	Shared          bool   `query:"shared" doc:"Use with phone or email. Lists the leads that share that contact, as well as its owner."`
	Name            string `query:"name" doc:"Only leads whose name has all these words, in any order, ignoring case and accents. The fullest name that was ever sent for the lead counts too."`
	UpdatedAfter    string `query:"updated_after" doc:"Only leads changed after this RFC 3339 time."`
	Source          string `query:"source" doc:"Only leads with exactly this source."`
	CreatedAfter    string `query:"created_after" doc:"Only leads created after this RFC 3339 time."`
	CreatedBefore   string `query:"created_before" doc:"Only leads created before this RFC 3339 time."`
	FirstSeenAfter  string `query:"first_seen_after" doc:"Only leads whose earliest activity occurred after this RFC 3339 time."`
	FirstSeenBefore string `query:"first_seen_before" doc:"Only leads whose earliest activity occurred before this RFC 3339 time."`
}

func (q *leadQuery) filter() (filter leads.Filter, faults []lead.FieldError) {
	bound := func(field, text string) *time.Time { return timeBound(field, text, &faults) }
	filter = leads.Filter{
		Source:          strings.TrimSpace(q.Source),
		Name:            strings.TrimSpace(q.Name),
		UpdatedAfter:    bound("updated_after", q.UpdatedAfter),
		CreatedAfter:    bound("created_after", q.CreatedAfter),
		CreatedBefore:   bound("created_before", q.CreatedBefore),
		FirstSeenAfter:  bound("first_seen_after", q.FirstSeenAfter),
		FirstSeenBefore: bound("first_seen_before", q.FirstSeenBefore),
	}
	return filter, faults
}

// wanted returns the phone or email to find. It has no spellings if the query names neither.
func (q *leadQuery) wanted(country string) (c contact.Contact, faults []lead.FieldError) {
	field := "phone"
	var err error
	switch {
	case q.Phone != "" && q.Email != "":
		return c, []lead.FieldError{{Field: field, Message: "cannot be sent together with email"}}
	case q.Phone != "":
		c, err = contact.ParsePhone(q.Phone, country)
		// In a query string, an unescaped plus sign arrives as a space.
		if err != nil && strings.HasPrefix(q.Phone, " ") {
			international, _ := contact.ParsePhone("+"+q.Phone, country)
			c.Kind, c.Identity = contact.Phone, international.Identity
			c.Spellings = append(c.Spellings, international.Spellings...)
		}
	case q.Email != "":
		field = "email"
		c, err = contact.ParseEmail(withPlusSigns(q.Email))
	case q.Shared:
		field = "shared"
		err = errors.New("needs phone or email; GET /v1/duplicates lists all shared contacts")
	}
	if err != nil && len(c.Spellings) == 0 {
		faults = append(faults, lead.FieldError{Field: field, Message: err.Error()})
	}
	return c, faults
}

func (s *server) listLeads(ctx context.Context, in *leadQuery) (*reply[List[Lead]], error) {
	filter, filterFaults := in.filter()
	wanted, contactFaults := in.wanted(callerOf(ctx).Agency.Country)
	if faults := slices.Concat(filterFaults, contactFaults); len(faults) > 0 {
		return nil, invalid(faults...)
	}
	if in.Shared {
		page, err := s.agencyLeads(ctx).FindAll(ctx, wanted, filter, in.Limit, in.Cursor)
		return listReply(page, WireLead), err
	}
	if len(wanted.Spellings) > 0 {
		page, err := s.agencyLeads(ctx).Find(ctx, wanted, filter)
		return listReply(page, WireLead), err
	}
	page, err := s.agencyLeads(ctx).List(ctx, filter, in.Limit, in.Cursor)
	return listReply(page, WireLead), err
}

func (s *server) getLead(ctx context.Context, in *LeadPath) (*leadReply, error) {
	l, err := s.agencyLeads(ctx).Get(ctx, in.ID)
	return replyWith(l), err
}

type activityQuery struct {
	LeadPath
	Paging
}

func (s *server) listActivities(ctx context.Context, in *activityQuery) (*reply[List[Activity]], error) {
	page, err := s.agencyLeads(ctx).Activities(ctx, in.ID, in.Limit, in.Cursor)
	return listReply(page, WireActivity), err
}

type agencyActivityQuery struct {
	Paging
	Source         string `query:"source" doc:"Only events with exactly this source."`
	KeyID          string `query:"key_id" doc:"Only activities that this API key made."`
	ImportID       string `query:"import_id" doc:"Only events with this import_id."`
	Imported       string `query:"imported" enum:"true,false" doc:"With true, only activities that have an import_id. With false, only those that have none."`
	OccurredAfter  string `query:"occurred_after" doc:"Only activities that occurred after this RFC 3339 time."`
	OccurredBefore string `query:"occurred_before" doc:"Only activities that occurred before this RFC 3339 time."`
}

func (s *server) listAgencyActivities(ctx context.Context, in *agencyActivityQuery) (*reply[List[Activity]], error) {
	var faults []lead.FieldError
	filter := leads.ActivityFilter{
		Source: strings.TrimSpace(in.Source), KeyID: in.KeyID, ImportID: strings.TrimSpace(in.ImportID),
		OccurredAfter:  timeBound("occurred_after", in.OccurredAfter, &faults),
		OccurredBefore: timeBound("occurred_before", in.OccurredBefore, &faults),
	}
	if in.Imported != "" {
		filter.Imported = new(in.Imported == "true")
	}
	// An empty list for a mistyped id would suggest that a leaked key wrote nothing.
	if in.KeyID != "" && !ids.Key.Valid(in.KeyID) {
		const message = "must be a key's id: key_ and 26 letters and digits"
		faults = append(faults, lead.FieldError{Field: "key_id", Message: message})
	}
	if len(faults) > 0 {
		return nil, invalid(faults...)
	}
	page, err := s.agencyLeads(ctx).ListActivities(ctx, filter, in.Limit, in.Cursor)
	return listReply(page, WireActivity), err
}

func (s *server) listErasedIDs(ctx context.Context, in *Paging) (*reply[List[ErasedID]], error) {
	page, err := s.agencyLeads(ctx).ErasedIDs(ctx, in.Limit, in.Cursor)
	return listReply(page, func(id leads.ErasedID) ErasedID { return ErasedID(id) }), err
}

type duplicateQuery struct {
	Paging
	Likely bool `query:"likely" doc:"With true, only entries whose leads may be the same person."`
}

func (s *server) listDuplicates(ctx context.Context, in *duplicateQuery) (*reply[List[Duplicate]], error) {
	page, err := s.agencyLeads(ctx).Duplicates(ctx, in.Likely, in.Limit, in.Cursor)
	return listReply(page, wireDuplicate), err
}

func (s *server) listChanges(ctx context.Context, in *Paging) (*reply[Changes], error) {
	feed, err := s.agencyLeads(ctx).Feed().Changes(ctx, in.Limit, in.Cursor)
	data := fitPage(feed.Items, wireChange)
	return &reply[Changes]{Body: Changes{
		Data: data, NextCursor: feed.CursorAfter(len(data)), HasMore: feed.HasMore || len(data) < len(feed.Items),
	}}, err
}
