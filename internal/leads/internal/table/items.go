package table

import (
	"time"

	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/each"
)

// Format is that of the leads which this code reads and writes.
const Format = dynamo.Format

// A LeadItem is stored under the lead's id, and again under each of its contacts. The copies keep a contact
// unique, and let one read both find the lead and return it.
type LeadItem struct {
	Format      int              `dynamodbav:"format"`
	ID          string           `dynamodbav:"id"`
	Name        string           `dynamodbav:"name,omitempty"`
	Source      string           `dynamodbav:"source"`
	Phones      []string         `dynamodbav:"phones,omitempty"`
	Emails      []string         `dynamodbav:"emails,omitempty"`
	Shared      []string         `dynamodbav:"shared,omitempty"`
	Merged      []string         `dynamodbav:"merged,omitempty"`
	KnownAs     []string         `dynamodbav:"known_as,omitempty"`
	Corrections []correctionItem `dynamodbav:"corrections,omitempty"`
	CreatedAt   time.Time        `dynamodbav:"created_at"`
	UpdatedAt   time.Time        `dynamodbav:"updated_at"`
	FirstSeenAt time.Time        `dynamodbav:"first_seen_at"`
	Revision    int              `dynamodbav:"revision"`
	LastChange  string           `dynamodbav:"last_change,omitempty"`
	// LastActivity is only on the lead's own item, so that an activity which changes no value writes no copy.
	LastActivity string `dynamodbav:"last_activity,omitempty"`
}

type correctionItem struct {
	Kind     lead.CorrectionKind `dynamodbav:"k"`
	Value    string              `dynamodbav:"v,omitempty"`
	Revision int                 `dynamodbav:"r,omitempty"`
}

func correctionItems(values []lead.CorrectedValue) []correctionItem {
	return each.Map(values, func(v lead.CorrectedValue) correctionItem { return correctionItem(v) })
}

func corrections(items []correctionItem) []lead.CorrectedValue {
	return each.Map(items, func(i correctionItem) lead.CorrectedValue { return lead.CorrectedValue(i) })
}

// orNil keeps the encoder from storing an empty list.
func orNil(values []string) []string {
	if len(values) == 0 {
		return nil
	}
	return values
}

func itemOf(l lead.Lead) LeadItem {
	return LeadItem{
		Format: Format, ID: l.ID, Name: l.Name, Source: l.Source,
		Phones: orNil(l.Phones), Emails: orNil(l.Emails), Shared: orNil(l.Shared),
		Merged: orNil(l.Merged), KnownAs: orNil(l.KnownAs), Corrections: correctionItems(l.Corrections),
		CreatedAt: l.CreatedAt, UpdatedAt: l.UpdatedAt, FirstSeenAt: l.FirstSeenAt,
		Revision: l.Revision, LastChange: l.LastChange, LastActivity: l.LastActivity,
	}
}

// CheckFormat fails with lead.ErrNotMigrated for an item that Lead would misread.
func (i LeadItem) CheckFormat() error {
	if i.Format != Format {
		return lead.ErrNotMigrated
	}
	return nil
}

// Lead returns the lead that the item holds.
func (i LeadItem) Lead() lead.Lead {
	return lead.Lead{
		ID: i.ID, Name: i.Name, Source: i.Source, Phones: i.Phones, Emails: i.Emails, Shared: i.Shared,
		Merged: i.Merged, KnownAs: i.KnownAs, Corrections: corrections(i.Corrections),
		CreatedAt: i.CreatedAt, UpdatedAt: i.UpdatedAt, FirstSeenAt: i.FirstSeenAt,
		Revision: i.Revision, LastChange: i.LastChange, LastActivity: i.LastActivity,
	}
}

// A FormerItem is of a lead that was merged, or the receipt of one that was erased.
type FormerItem struct {
	// MergedInto is the lead that now answers for this id. The attributes after it are those of a lead.Absorbed.
	MergedInto  string           `dynamodbav:"merged_into,omitempty"`
	AbsorbedBy  string           `dynamodbav:"absorbed_by,omitempty"`
	MergedAt    int              `dynamodbav:"merged_at,omitempty"`
	Revision    int              `dynamodbav:"revision,omitempty"`
	Corrections []correctionItem `dynamodbav:"corrections,omitempty"`
	Contacts    []heldItem       `dynamodbav:"contacts,omitempty"`

	// Erasing lists the ids whose activities an unfinished erasure still has to sweep.
	Erasing []string `dynamodbav:"erasing,omitempty"`
	// ErasedAt and ErasedBy, an API key's id, are the receipt. They stay for good.
	ErasedAt *time.Time `dynamodbav:"erased_at,omitempty"`
	ErasedBy string     `dynamodbav:"erased_by,omitempty"`
}

type heldItem struct {
	Value  string `dynamodbav:"v"`
	Shared bool   `dynamodbav:"s,omitempty"`
	Place  int    `dynamodbav:"p,omitempty"`
}

// PutAbsorbed stores what a merged id keeps, and makes it answer as the survivor.
func (t *Transaction) PutAbsorbed(a lead.Absorbed, survivorID string) {
	t.Put(FormerKey(a.ID), FormerItem{
		MergedInto: survivorID, AbsorbedBy: a.By, MergedAt: a.MergedAt, Revision: a.Revision,
		Corrections: correctionItems(a.Corrections),
		Contacts:    each.Map(a.Contacts, func(h lead.HeldContact) heldItem { return heldItem(h) }),
	}, Always)
}

// Redirect makes the ids that a lead has absorbed answer as it, unless the transaction writes their items already.
func (t *Transaction) Redirect(leadIDs []string, survivorID string) {
	for _, key := range each.Map(leadIDs, FormerKey) {
		if !t.WritesTo(key) {
			t.set(key, "merged_into", survivorID, Always)
		}
	}
}

func (i FormerItem) absorbed(id string) lead.Absorbed {
	return lead.Absorbed{
		ID: id, By: i.AbsorbedBy, MergedAt: i.MergedAt, Revision: i.Revision, Corrections: corrections(i.Corrections),
		Contacts: each.Map(i.Contacts, func(h heldItem) lead.HeldContact { return lead.HeldContact(h) }),
	}
}
