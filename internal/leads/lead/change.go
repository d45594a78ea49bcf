package lead

import (
	"slices"
	"time"
)

// A Request is what a decision needs from outside this package: the time, the caller and unused ids.
type Request struct {
	At time.Time
	// KeyID is the API key behind the request. It is empty for the service's own work.
	KeyID string
	// Record identifies the response that will be stored for replay. It is empty if no response that shows a person
	// will be stored.
	Record string
	// IDOnlyRecord identifies a response that will have only the new activity's id, as an ingest key's does. Retracting
	// the activity empties that response. An erasure does not, because a 410 would tell the key about the erasure.
	IDOnlyRecord string
	// NewLeadID and NewActivityID are for a decision that creates a lead or an activity.
	NewLeadID, NewActivityID string
}

// A Change is everything that an operation has decided. It says what happens to leads and activities, and nothing
// about how they are stored.
type Change struct {
	Request
	Leads      []Edit
	Activities []ActivityEdit
	// Absorbed are the absorbed leads that are new, or whose contents have changed.
	Absorbed []Absorbed
	// Feed are the entries for the change feed, in order.
	Feed []FeedEntry

	// Result is the lead that the response shows, if it shows one. It is among Leads.
	Result Lead
	// RepeatedID is set if the response also shows a stored activity, because its external id was sent again.
	RepeatedID string
	// Withdrawn are the revisions at which the lead was shown with a name or contact that a retraction takes away.
	Withdrawn []Span
	// Inherited is set if a lead now has values that responses about other revisions have shown.
	Inherited Inheritance
	// UsesHistory is set if the decision depends on all of a lead's activities. The change is then void if the lead has
	// gained an activity or a stored response meanwhile, even if its values are the same.
	UsesHistory bool

	// Erasure is set if the change erases a person.
	Erasure *Erasure
	// Dismissal is set if the agency has said that the leads of a duplicate are different people.
	Dismissal *Duplicate
	// Alias is set if the request's API key is given this id in place of the id of another key's activity.
	Alias string
}

// AddedActivity returns the activity that the change adds, or nil.
func (c Change) AddedActivity() *Activity {
	for _, e := range c.Activities {
		if e.Before == nil {
			return e.After
		}
	}
	return nil
}

// WithHeirs returns the change together with edits from [ContactIndex.Heirs], and their feed entries.
func (c Change) WithHeirs(heirs []Edit) Change {
	c.Leads = slices.Concat(c.Leads, heirs)
	for _, heir := range heirs {
		c.Feed = append(slices.Clip(c.Feed), FeedEntry{Type: LeadUpdated, LeadID: heir.ID()})
	}
	return c
}

// An Edit is one lead as it was read, and as it will be. A new lead has the revision 0 in Before, and a deleted lead
// has no After. Make edits with [Request.Revise] and [Keep].
type Edit struct {
	Before Lead
	After  *Lead
}

// Revise returns the edit that stores after as the lead's next revision.
func (r Request) Revise(before, after Lead) Edit {
	// A lead that comes back from a merge has no Before, and continues from the revision that it had.
	after.Revision = max(before.Revision, after.Revision) + 1
	after.LastActivity = ""
	after.LastResponse = ""
	// Instances' clocks differ, and updated_at must not go back.
	hasChanged := !after.SameValues(before) || after.UpdatedAt.IsZero()
	if hasChanged && r.At.After(after.UpdatedAt) {
		after.UpdatedAt = r.At
	}
	return Edit{Before: before, After: &after}
}

// Keep returns the edit for a lead that a change depends on and leaves as it is.
func Keep(l Lead) Edit { return Edit{Before: l, After: &l} }

// ID returns the edited lead's id.
func (e Edit) ID() string {
	if e.After != nil {
		return e.After.ID
	}
	return e.Before.ID
}

// IsRevision reports whether the edit creates, changes or deletes its lead. It is false for an edit from [Keep].
func (e Edit) IsRevision() bool { return e.After == nil || e.After.Revision != e.Before.Revision }

// Show returns the change for a request that alters nothing, and still answers with the lead.
func (r Request) Show(l Lead) Change { return Change{Request: r, Leads: []Edit{Keep(l)}, Result: l} }

// ShowRepeat is [Request.Show] for a response that also has one of the lead's stored activities.
func (r Request) ShowRepeat(l Lead, activityID string) Change {
	c := r.Show(l)
	c.RepeatedID = activityID
	return c
}

// NewAlias returns the change for an ingest key that has repeated another key's external id. The stored activity's id
// contains the time of that activity, and would reveal that it exists. So the key gets an id that looks like a new
// activity's, and gets the same id on every later repeat.
func (r Request) NewAlias() Change { return Change{Request: r, Alias: r.NewActivityID} }

// An ActivityEdit adds an activity (no Before), removes one (no After), or moves one to another lead.
type ActivityEdit struct {
	Before, After *Activity
	// Existed are, for a removed activity, the revisions at which a response could have shown it.
	Existed []Span
}

// Activity returns the activity as it will be, or as it was if the edit removes it.
func (e ActivityEdit) Activity() Activity {
	if e.After != nil {
		return *e.After
	}
	return *e.Before
}

// The types of entry in the change feed.
const (
	LeadCreated       = "lead.created"
	LeadUpdated       = "lead.updated"
	LeadMerged        = "lead.merged"
	LeadErased        = "lead.erased"
	ActivityCreated   = "activity.created"
	ActivityRetracted = "activity.retracted"
)

// A FeedEntry tells the readers of the change feed about one part of a change. It holds only ids.
type FeedEntry struct {
	Type string
	// LeadID is, in an entry about an activity, the id under which the activity is stored.
	LeadID     string
	ActivityID string
	// ImportID is set if an imported event is behind the entry.
	ImportID string
	// MergedInto is, for LeadMerged, the lead that absorbed LeadID.
	MergedInto string
	// SplitFrom is, for a lead that a split has created, the lead that it came out of.
	SplitFrom string
	// MovedTo is the new lead of an activity that readers already have under another lead. It differs from LeadID if
	// the activity is stored under an id that the new lead has absorbed.
	MovedTo string
}

// A Span is a range of revisions of one lead id. Both ends are included.
type Span struct {
	LeadID   string
	From, To int
}

// Includes reports whether the revision is in the span.
func (s Span) Includes(revision int) bool { return s.From <= revision && revision <= s.To }

// An Inheritance says that a lead has values which the responses of some spans have shown. Whatever empties the lead's
// stored responses of that revision must empty those of the spans too.
type Inheritance struct {
	LeadID   string
	Revision int
	Spans    []Span
}
