package client

import (
	"context"
	"encoding/json"
	"iter"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

const (
	ingestPath  = "/v1/leads:ingest"
	maxPageSize = 100
)

// Ingest records an event, and its person as a lead unless they are one.
func (c *Client) Ingest(ctx context.Context, event Event, options ...RequestOption) (Ingested, error) {
	result, h, err := call[Ingested](ctx, c, http.MethodPost, ingestPath, event, options)
	result.Created, result.Replayed = h.status == http.StatusCreated, h.header.Get("Idempotent-Replayed") == "true"
	result.Accepted = h.status == http.StatusAccepted
	result.Attempts = 1 + h.resent
	return result, err
}

// AddNote adds a note to a lead.
func (c *Client) AddNote(ctx context.Context, leadID, text string, options ...RequestOption) (Activity, error) {
	note, _, err := call[Activity](ctx, c, http.MethodPost, leadPath(leadID)+"/notes", map[string]string{"text": text},
		options)
	return note, err
}

// Lead returns a lead by its id.
func (c *Client) Lead(ctx context.Context, id string) (Lead, error) {
	return get[Lead](ctx, c, leadPath(id))
}

// LeadWithETag returns a lead and its ETag, for [IfMatch].
func (c *Client) LeadWithETag(ctx context.Context, id string) (lead Lead, etag string, err error) {
	lead, h, err := call[Lead](ctx, c, http.MethodGet, leadPath(id), nil, nil)
	return lead, h.header.Get("ETag"), err
}

// Correct changes a lead, and returns it.
func (c *Client) Correct(
	ctx context.Context,
	id string,
	correction Correction,
	options ...RequestOption,
) (Lead, error) {
	lead, _, err := call[Lead](ctx, c, http.MethodPatch, leadPath(id), correction, options)
	return lead, err
}

// Merge has the lead id absorb the lead otherID, and returns the survivor.
func (c *Client) Merge(ctx context.Context, id, otherID string, options ...RequestOption) (Lead, error) {
	body := map[string]string{"lead_id": otherID}
	lead, _, err := call[Lead](ctx, c, http.MethodPost, leadPath(id)+"/merge", body, options)
	return lead, err
}

// Erase deletes a person: the lead, the leads merged into it and all their activities. A merged id fails with
// [CodeLeadMerged].
func (c *Client) Erase(ctx context.Context, id string, options ...RequestOption) error {
	_, _, err := call[noContent](ctx, c, http.MethodDelete, leadPath(id), nil, options)
	return err
}

// FindByPhone returns the lead that has the phone, however it is written.
func (c *Client) FindByPhone(ctx context.Context, phone string) (lead Lead, found bool, err error) {
	return c.find(ctx, url.Values{"phone": {phone}})
}

// FindByEmail returns the lead that has the email, in any case.
func (c *Client) FindByEmail(ctx context.Context, email string) (lead Lead, found bool, err error) {
	return c.find(ctx, url.Values{"email": {email}})
}

// Leads yields every lead, newest first. An error ends the sequence.
func (c *Client) Leads(ctx context.Context) iter.Seq2[Lead, error] {
	return c.LeadsWhere(ctx, LeadFilter{})
}

// LeadsWhere yields the leads that pass the filter, newest first. An error ends the sequence.
func (c *Client) LeadsWhere(ctx context.Context, filter LeadFilter) iter.Seq2[Lead, error] {
	return all(func(options PageOptions) (Page[Lead], error) { return c.LeadsPageWhere(ctx, filter, options) })
}

// LeadsPage returns one page of leads.
func (c *Client) LeadsPage(ctx context.Context, options PageOptions) (Page[Lead], error) {
	return c.LeadsPageWhere(ctx, LeadFilter{}, options)
}

// LeadsPageWhere returns one page of the leads that pass the filter. A page can be empty and still have a next.
func (c *Client) LeadsPageWhere(ctx context.Context, filter LeadFilter, options PageOptions) (Page[Lead], error) {
	query := options.query()
	setTexts(
		query,
		map[string]string{"source": filter.Source, "name": filter.Name, "phone": filter.Phone, "email": filter.Email},
	)
	if filter.Phone+filter.Email != "" {
		query.Set("shared", "true")
	}
	setTimes(query, map[string]time.Time{
		"created_after": filter.CreatedAfter, "created_before": filter.CreatedBefore, "updated_after": filter.UpdatedAfter,
		"first_seen_after": filter.FirstSeenAfter, "first_seen_before": filter.FirstSeenBefore,
	})
	return get[Page[Lead]](ctx, c, "/v1/leads?"+query.Encode())
}

// Activities yields a lead's events and notes, newest first. An error ends the sequence.
func (c *Client) Activities(ctx context.Context, leadID string) iter.Seq2[Activity, error] {
	return all(func(options PageOptions) (Page[Activity], error) { return c.ActivitiesPage(ctx, leadID, options) })
}

// ActivitiesPage returns one page of a lead's activities.
func (c *Client) ActivitiesPage(ctx context.Context, leadID string, options PageOptions) (Page[Activity], error) {
	return get[Page[Activity]](ctx, c, leadPath(leadID)+"/activities?"+options.query().Encode())
}

// AllActivities yields the agency's activities that pass the filter, in no promised order. An error ends the sequence.
func (c *Client) AllActivities(ctx context.Context, filter ActivityFilter) iter.Seq2[Activity, error] {
	return all(func(options PageOptions) (Page[Activity], error) {
		query := options.query()
		setTexts(query, map[string]string{"source": filter.Source, "key_id": filter.KeyID, "import_id": filter.ImportID})
		setTimes(
			query,
			map[string]time.Time{"occurred_after": filter.OccurredAfter, "occurred_before": filter.OccurredBefore},
		)
		if filter.Imported != nil {
			query.Set("imported", strconv.FormatBool(*filter.Imported))
		}
		return get[Page[Activity]](ctx, c, "/v1/activities?"+query.Encode())
	})
}

// Me describes the agency, the key and the limits.
func (c *Client) Me(ctx context.Context) (Me, error) { return get[Me](ctx, c, "/v1/me") }

// Health returns nil if the API is up. It spends no quota.
func (c *Client) Health(ctx context.Context) error {
	_, err := get[health](ctx, c, "/healthz")
	return err
}

// OpenAPI returns the API's OpenAPI document. It spends no quota.
func (c *Client) OpenAPI(ctx context.Context) (json.RawMessage, error) {
	return get[json.RawMessage](ctx, c, "/openapi.json")
}

func (c *Client) find(ctx context.Context, query url.Values) (Lead, bool, error) {
	page, err := get[Page[Lead]](ctx, c, "/v1/leads?"+query.Encode())
	if len(page.Data) == 0 {
		return Lead{}, false, err
	}
	return page.Data[0], true, err
}

func leadPath(id string) string { return "/v1/leads/" + url.PathEscape(id) }
