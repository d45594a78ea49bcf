package apitest

import (
	"maps"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"letsrealty.io/api/internal/api"
	"letsrealty.io/api/internal/leads"
	"letsrealty.io/api/internal/leads/audit"
	"letsrealty.io/api/internal/leads/feed"
	"letsrealty.io/api/pkg/dynamotest"
)

// A Copy is an agency's data, kept from the feed by the rules in the callers' guide.
type Copy struct {
	Cursor     string
	Leads      map[string]api.Lead
	Activities map[string]api.Activity
}

// Clone returns a copy that goes on by itself.
func (c *Copy) Clone() Copy {
	return Copy{Cursor: c.Cursor, Leads: maps.Clone(c.Leads), Activities: maps.Clone(c.Activities)}
}

// Apply takes in a page of the feed, and tells whether more are waiting.
func (c *Copy) Apply(page api.Changes) (more bool) {
	if c.Leads == nil {
		c.Leads, c.Activities = map[string]api.Lead{}, map[string]api.Activity{}
	}
	for _, change := range page.Data {
		switch change.Type {
		case feed.ActivityCreated:
			if change.Activity != nil {
				c.Activities[change.Activity.ID] = *change.Activity
			}
			continue
		case feed.ActivityRetracted:
			delete(c.Activities, change.ActivityID)
			continue
		case feed.LeadMerged:
			delete(c.Leads, change.LeadID)
			for id, activity := range c.Activities {
				if activity.LeadID == change.LeadID {
					activity.LeadID = change.MergedInto
					c.Activities[id] = activity
				}
			}
		case feed.LeadErased:
			delete(c.Leads, change.LeadID)
			maps.DeleteFunc(c.Activities, func(_ string, a api.Activity) bool { return a.LeadID == change.LeadID })
		}
		if change.Lead != nil {
			c.Leads[change.Lead.ID] = *change.Lead
		}
	}
	c.Cursor = page.NextCursor
	return page.HasMore
}

// WantCopy fails the test unless the copy has exactly what the agency has stored.
func (d *Deployment) WantCopy(agencyID string, c *Copy) {
	d.t.Helper()
	all, activities := d.Stored(agencyID)
	stored := Copy{Leads: map[string]api.Lead{}, Activities: map[string]api.Activity{}}
	for _, lead := range all {
		stored.Leads[lead.ID] = api.WireLead(lead)
	}
	for _, activity := range activities {
		stored.Activities[activity.ID] = api.WireActivity(activity)
	}
	if diff := cmp.Diff(stored.Leads, c.Leads, cmpopts.EquateEmpty()); diff != "" {
		d.t.Errorf("the feed gives other leads than the list (-list +feed)\n%s", diff)
	}
	if diff := cmp.Diff(stored.Activities, c.Activities, cmpopts.EquateEmpty()); diff != "" {
		d.t.Errorf("the feed gives other activities than the list (-list +feed)\n%s", diff)
	}
}

// Leads returns an agency's part of the leads table.
func (d *Deployment) Leads(agencyID string, interceptors ...dynamotest.Interceptor) leads.Agency {
	agency, err := d.Accounts.Agency(d.t.Context(), agencyID)
	if err != nil {
		d.t.Fatal(err)
	}
	return d.App(interceptors...).Leads.Agency(agencyID, agency.Country)
}

// WantSound fails the test for each fault that an audit finds.
func (d *Deployment) WantSound(agencyID string) {
	d.t.Helper()
	err := d.Leads(agencyID).Audit(d.t.Context(), audit.Options{}, func(fault audit.Fault) {
		d.t.Errorf("audit found %s %v: %s", fault.Kind, fault.IDs, fault.Detail)
	})
	if err != nil {
		d.t.Fatal(err)
	}
}
