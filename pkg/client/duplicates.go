package client

import (
	"context"
	"iter"
	"net/http"
	"net/url"
)

// A Duplicate is a phone or an email that several leads have.
type Duplicate struct {
	ID      string `json:"id"`
	Contact string `json:"contact"`
	// Leads are the leads that have the contact, starting with its owner.
	Leads []Lead `json:"leads"`
	// Likely reports that some of the leads may be one person. It is false if all their names differ.
	Likely bool `json:"likely"`
}

// A DuplicateFilter selects duplicates. Its zero value selects all of them.
type DuplicateFilter struct{ OnlyLikely bool }

// Duplicates yields the phones and emails that several leads have. An error ends the sequence.
func (c *Client) Duplicates(ctx context.Context, filter DuplicateFilter) iter.Seq2[Duplicate, error] {
	return all(func(options PageOptions) (Page[Duplicate], error) { return c.DuplicatesPage(ctx, filter, options) })
}

// DuplicatesPage returns one page of duplicates. A page can be empty and still have a NextCursor.
func (c *Client) DuplicatesPage(
	ctx context.Context,
	filter DuplicateFilter,
	options PageOptions,
) (Page[Duplicate], error) {
	query := options.query()
	if filter.OnlyLikely {
		query.Set("likely", "true")
	}
	return get[Page[Duplicate]](ctx, c, "/v1/duplicates?"+query.Encode())
}

// DismissDuplicate records that a duplicate's leads are different people. The duplicate is no longer listed, until
// another lead gets the same contact.
func (c *Client) DismissDuplicate(ctx context.Context, id string, options ...RequestOption) error {
	_, _, err := call[noContent](ctx, c, http.MethodDelete, "/v1/duplicates/"+url.PathEscape(id), nil, options)
	return err
}

// A Split says what [Client.Split] takes out of a lead. Set either ActivityIDs or LeadID.
type Split struct {
	// ActivityIDs are up to 25 activities, which move to a new lead.
	ActivityIDs []string `json:"activity_ids,omitempty"`
	// LeadID is one of [Lead.MergedIDs], which becomes a separate lead again, with its own activities.
	LeadID string `json:"lead_id,omitempty"`
	// Name, Phones and Emails, if set, replace the values that the new lead would take from its activities.
	Name   string    `json:"name,omitempty"`
	Phones *[]string `json:"phones,omitempty"`
	Emails *[]string `json:"emails,omitempty"`
}

// Split undoes a wrong match or a wrong merge in the lead id, and returns the lead that it splits off.
func (c *Client) Split(ctx context.Context, id string, split Split, options ...RequestOption) (Lead, error) {
	lead, _, err := call[Lead](ctx, c, http.MethodPost, leadPath(id)+"/split", split, options)
	return lead, err
}
