package api

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"letsrealty.io/api/internal/leads"
	"letsrealty.io/api/internal/leads/contact"
)

// agencyLeads returns the leads of the caller's agency.
func (s *server) agencyLeads(ctx context.Context) leads.Agency {
	return s.leads.Agency(callerOf(ctx).Agency.ID)
}

// LeadPath is the parameter of the routes under a lead.
type LeadPath struct {
	ID string `path:"id"`
}

type leadQuery struct {
	Paging
	Phone         string `query:"phone" doc:"Finds the lead with this phone, however it is written."`
	Email         string `query:"email" doc:"Finds the lead with this email, in any case."`
	Shared        bool   `query:"shared" doc:"With phone or email, lists all the leads that have it."`
	Name          string `query:"name" doc:"Only leads whose name has all these words, whatever their order, case and accents."`
	UpdatedAfter  string `query:"updated_after" doc:"Only leads changed after this RFC 3339 time."`
	Source        string `query:"source" doc:"Only leads with exactly this source."`
	CreatedAfter  string `query:"created_after" doc:"Only leads created after this RFC 3339 time."`
	CreatedBefore string `query:"created_before" doc:"Only leads created before this RFC 3339 time."`
	sent          url.Values
}

// Resolve notes which parameters were sent, because an empty ?phone= must not list everyone.
func (q *leadQuery) Resolve(ctx huma.Context) []error {
	u := ctx.URL()
	var err error
	if q.sent, err = url.ParseQuery(u.RawQuery); err != nil {
		return []error{&huma.ErrorDetail{Location: "query", Message: "must be percent-encoded"}}
	}
	return nil
}

// withPlusSigns undoes what happens to a plus sign that a caller did not escape: it arrives as a space.
func withPlusSigns(text string) string { return strings.ReplaceAll(strings.TrimSpace(text), " ", "+") }

func (q *leadQuery) filter() (filter leads.Filter, faults []leads.FieldError) {
	bound := func(field, text string) *time.Time {
		if strings.TrimSpace(text) == "" {
			return nil
		}
		instant, err := leads.ParseInstant(withPlusSigns(text))
		if err != nil {
			faults = append(faults, leads.FieldError{Field: field, Message: err.Error()})
		}
		return &instant
	}
	filter = leads.Filter{
		Source:        strings.TrimSpace(q.Source),
		Name:          strings.TrimSpace(q.Name),
		UpdatedAfter:  bound("updated_after", q.UpdatedAfter),
		CreatedAfter:  bound("created_after", q.CreatedAfter),
		CreatedBefore: bound("created_before", q.CreatedBefore),
	}
	return filter, faults
}

// wanted returns the phone or email to find. It has no spellings if the query names neither.
func (q *leadQuery) wanted(country string) (c contact.Contact, faults []leads.FieldError) {
	field := "phone"
	var err error
	switch {
	case q.sent.Has("phone") && q.sent.Has("email"):
		return c, []leads.FieldError{{Field: field, Message: "cannot be sent together with email"}}
	case q.sent.Has("phone"):
		if c, err = contact.ParsePhone(q.Phone, country); err != nil && strings.HasPrefix(q.Phone, " ") {
			international, _ := contact.ParsePhone("+"+q.Phone, country)
			c.Kind, c.Identity = contact.Phone, international.Identity
			c.Spellings = append(c.Spellings, international.Spellings...)
		}
	case q.sent.Has("email"):
		field = "email"
		c, err = contact.ParseEmail(withPlusSigns(q.Email))
	case q.Shared:
		field, err = "shared", errors.New("needs phone or email; GET /v1/duplicates lists all shared contacts")
	}
	if err != nil && len(c.Spellings) == 0 {
		faults = append(faults, leads.FieldError{Field: field, Message: err.Error()})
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
	lead, err := s.agencyLeads(ctx).Get(ctx, in.ID)
	return replyWith(lead), err
}

type activityQuery struct {
	LeadPath
	Paging
}

func (s *server) listActivities(ctx context.Context, in *activityQuery) (*reply[List[Activity]], error) {
	page, err := s.agencyLeads(ctx).Activities(ctx, in.ID, in.Limit, in.Cursor)
	return listReply(page, WireActivity), err
}

type duplicateQuery struct {
	Paging
	Likely bool `query:"likely" doc:"Only the entries whose leads may be one person."`
}

func (s *server) listDuplicates(ctx context.Context, in *duplicateQuery) (*reply[List[Duplicate]], error) {
	page, err := s.agencyLeads(ctx).Duplicates(ctx, in.Likely, in.Limit, in.Cursor)
	return listReply(page, wireDuplicate), err
}

func (s *server) listChanges(ctx context.Context, in *Paging) (*reply[Changes], error) {
	feed, err := s.agencyLeads(ctx).Changes(ctx, in.Limit, in.Cursor)
	data := fitPage(feed.Items, wireChange)
	return &reply[Changes]{Body: Changes{
		Data: data, NextCursor: feed.CursorAfter(len(data)), HasMore: feed.HasMore || len(data) < len(feed.Items),
	}}, err
}
