package item

import (
	"time"

	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/each"
)

// A Former takes the place of a lead that was merged or erased.
type Former struct {
	// MergedInto is, after a merge, the lead that now answers for this id. The next fields store a [lead.Absorbed].
	MergedInto  string        `dynamodbav:"merged_into,omitempty"`
	AbsorbedBy  string        `dynamodbav:"absorbed_by,omitempty"`
	MergedAt    int           `dynamodbav:"merged_at,omitempty"`
	Revision    int           `dynamodbav:"revision,omitempty"`
	Corrections []correction  `dynamodbav:"corrections,omitempty"`
	Contacts    []heldContact `dynamodbav:"contacts,omitempty"`

	// Erasing is set until an erasure is finished. It lists the ids whose activities may still have to be deleted.
	Erasing []string `dynamodbav:"erasing,omitempty"`
	// ErasedAt and ErasedBy, an API key's id, are the erasure's receipt. They never expire.
	ErasedAt *time.Time `dynamodbav:"erased_at,omitempty"`
	ErasedBy string     `dynamodbav:"erased_by,omitempty"`
}

type heldContact struct {
	Value  string `dynamodbav:"v"`
	Shared bool   `dynamodbav:"s,omitempty"`
	Place  int    `dynamodbav:"p,omitempty"`
}

// FormerKey returns the sort key of a lead's [Former].
func FormerKey(leadID string) string { return "former#" + leadID }

// FromAbsorbed returns the item that stores an absorbed lead, and redirects its id to the survivor.
func FromAbsorbed(a lead.Absorbed, survivorID string) Former {
	return Former{
		MergedInto:  survivorID,
		AbsorbedBy:  a.By,
		MergedAt:    a.MergedAt,
		Revision:    a.Revision,
		Corrections: fromCorrections(a.Corrections),
		Contacts:    each.Map(a.Contacts, func(h lead.HeldContact) heldContact { return heldContact(h) }),
	}
}

// Absorbed returns the absorbed lead that the item stores, given the lead's id.
func (i Former) Absorbed(id string) lead.Absorbed {
	return lead.Absorbed{
		ID:          id,
		By:          i.AbsorbedBy,
		MergedAt:    i.MergedAt,
		Revision:    i.Revision,
		Corrections: toCorrections(i.Corrections),
		Contacts:    each.Map(i.Contacts, func(h heldContact) lead.HeldContact { return lead.HeldContact(h) }),
	}
}

// FromErasure returns the marker of an erasure that has begun. For an erasure without lead ids, it returns the receipt.
func FromErasure(e lead.Erasure) Former {
	return Former{Erasing: e.LeadIDs, ErasedAt: &e.At, ErasedBy: e.KeyID}
}

// An Erasure records that an erasure has begun and is not finished. Those of all agencies are in one partition, so that
// the schedule finds them with one query.
type Erasure struct {
	AgencyID string    `dynamodbav:"agency"`
	LeadID   string    `dynamodbav:"lead"`
	At       time.Time `dynamodbav:"at"`
}
