package client

import (
	"context"
	"encoding/json"
	"iter"
	"net/http"
	"net/url"
	"strconv"
)

const (
	ingestPath  = "/v1/leads:ingest"
	maxPageSize = 100
)

// Ingest records an event. If its person is already a lead, the event is added to that lead. Otherwise the API creates
// a lead for them.
func (c *Client) Ingest(ctx context.Context, event Event, options ...RequestOption) (Ingested, error) {
	result, h, err := call[Ingested](ctx, c, http.MethodPost, ingestPath, event, options)
	result.Created = h.status == http.StatusCreated
	result.Replayed = h.header.Get("Idempotent-Replayed") == "true"
	result.Accepted = h.status == http.StatusAccepted
	result.Attempts = 1 + h.resent
	return result, err
}

// AddNote adds a note to a lead.
func (c *Client) AddNote(ctx context.Context, leadID, text string, options ...RequestOption) (Activity, error) {
	body := map[string]string{"text": text}
	note, _, err := call[Activity](ctx, c, http.MethodPost, leadPath(leadID)+"/notes", body, options)
	return note, err
}

// Lead returns a lead by its id. The id of a merged lead returns the lead that absorbed it.
func (c *Client) Lead(ctx context.Context, id string) (Lead, error) {
	return get[Lead](ctx, c, leadPath(id))
}

// LeadWithETag returns a lead and its ETag, for [IfMatch].
func (c *Client) LeadWithETag(ctx context.Context, id string) (lead Lead, etag string, err error) {
	lead, h, err := call[Lead](ctx, c, http.MethodGet, leadPath(id), nil, nil)
	return lead, h.header.Get("ETag"), err
}

// Correct changes a lead's name, source or contacts, and returns the corrected lead.
func (c *Client) Correct(
	ctx context.Context,
	id string,
	correction Correction,
	options ...RequestOption,
) (Lead, error) {
	lead, _, err := call[Lead](ctx, c, http.MethodPatch, leadPath(id), correction, options)
	return lead, err
}

// Merge merges the lead otherID into the lead id, which gains its contacts and activities. It returns the merged lead.
func (c *Client) Merge(ctx context.Context, id, otherID string, options ...RequestOption) (Lead, error) {
	body := map[string]string{"lead_id": otherID}
	lead, _, err := call[Lead](ctx, c, http.MethodPost, leadPath(id)+"/merge", body, options)
	return lead, err
}

// Erase deletes a person: the lead, the leads merged into it and all their activities. If id has been merged
// into another lead, Erase fails with [CodeLeadMerged].
func (c *Client) Erase(ctx context.Context, id string, options ...RequestOption) error {
	_, _, err := call[noContent](ctx, c, http.MethodDelete, leadPath(id), nil, options)
	return err
}

// Retract removes an event or a note from a lead. The lead loses any name or contact that came only from that activity.
// A lead with no activity left is deleted.
func (c *Client) Retract(ctx context.Context, leadID, activityID string, options ...RequestOption) error {
	path := leadPath(leadID) + "/activities/" + url.PathEscape(activityID)
	_, _, err := call[noContent](ctx, c, http.MethodDelete, path, nil, options)
	return err
}

// FindByPhone returns the lead that owns a phone number. The number can be written in any usual way.
func (c *Client) FindByPhone(ctx context.Context, phone string) (lead Lead, found bool, err error) {
	return c.find(ctx, url.Values{"phone": {phone}})
}

// FindByEmail returns the lead that owns an email address, ignoring letter case.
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

// LeadsPageWhere returns one page of the leads that pass the filter. A page can be empty and still have a
// NextCursor.
func (c *Client) LeadsPageWhere(ctx context.Context, filter LeadFilter, options PageOptions) (Page[Lead], error) {
	query := options.query()
	setText(query, "source", filter.Source)
	setText(query, "name", filter.Name)
	setText(query, "phone", filter.Phone)
	setText(query, "email", filter.Email)
	if filter.Phone != "" || filter.Email != "" {
		query.Set("shared", "true")
	}
	setTime(query, "created_after", filter.CreatedAfter)
	setTime(query, "created_before", filter.CreatedBefore)
	setTime(query, "updated_after", filter.UpdatedAfter)
	setTime(query, "first_seen_after", filter.FirstSeenAfter)
	setTime(query, "first_seen_before", filter.FirstSeenBefore)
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
		setText(query, "source", filter.Source)
		setText(query, "key_id", filter.KeyID)
		setText(query, "import_id", filter.ImportID)
		setTime(query, "occurred_after", filter.OccurredAfter)
		setTime(query, "occurred_before", filter.OccurredBefore)
		if filter.Imported != nil {
			query.Set("imported", strconv.FormatBool(*filter.Imported))
		}
		return get[Page[Activity]](ctx, c, "/v1/activities?"+query.Encode())
	})
}

// Me returns the caller's agency, API key and rate limits.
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
