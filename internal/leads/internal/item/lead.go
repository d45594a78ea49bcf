package item

import (
	"time"

	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/each"
)

// A Lead is a [lead.Lead] as it is stored, under its id and again under each contact that it owns. The copies keep a
// contact unique, and let one read both find a lead and return it.
type Lead struct {
	Format      int          `dynamodbav:"format"`
	ID          string       `dynamodbav:"id"`
	Name        string       `dynamodbav:"name,omitempty"`
	Source      string       `dynamodbav:"source"`
	Phones      []string     `dynamodbav:"phones,omitempty"`
	Emails      []string     `dynamodbav:"emails,omitempty"`
	Shared      []string     `dynamodbav:"shared,omitempty"`
	Merged      []string     `dynamodbav:"merged,omitempty"`
	KnownAs     []string     `dynamodbav:"known_as,omitempty"`
	Corrections []correction `dynamodbav:"corrections,omitempty"`
	CreatedAt   time.Time    `dynamodbav:"created_at"`
	UpdatedAt   time.Time    `dynamodbav:"updated_at"`
	FirstSeenAt time.Time    `dynamodbav:"first_seen_at"`
	Revision    int          `dynamodbav:"revision"`
	LastChange  string       `dynamodbav:"last_change,omitempty"`
	// LastActivity and LastResponse are left out of the copies, so that a request which changes no value writes no copy.
	LastActivity string `dynamodbav:"last_activity,omitempty"`
	LastResponse string `dynamodbav:"last_response,omitempty"`
}

// FromLead returns the item that stores a lead.
func FromLead(l lead.Lead) Lead {
	return Lead{
		Format:       dynamo.Format,
		ID:           l.ID,
		Name:         l.Name,
		Source:       l.Source,
		Phones:       orNil(l.Phones),
		Emails:       orNil(l.Emails),
		Shared:       orNil(l.Shared),
		Merged:       orNil(l.Merged),
		KnownAs:      orNil(l.KnownAs),
		Corrections:  fromCorrections(l.Corrections),
		CreatedAt:    l.CreatedAt,
		UpdatedAt:    l.UpdatedAt,
		FirstSeenAt:  l.FirstSeenAt,
		Revision:     l.Revision,
		LastChange:   l.LastChange,
		LastActivity: l.LastActivity,
		LastResponse: l.LastResponse,
	}
}

// Value returns the lead that the item stores.
func (i Lead) Value() lead.Lead {
	return lead.Lead{
		ID:           i.ID,
		Name:         i.Name,
		Source:       i.Source,
		Phones:       i.Phones,
		Emails:       i.Emails,
		Shared:       i.Shared,
		Merged:       i.Merged,
		KnownAs:      i.KnownAs,
		Corrections:  toCorrections(i.Corrections),
		CreatedAt:    i.CreatedAt,
		UpdatedAt:    i.UpdatedAt,
		FirstSeenAt:  i.FirstSeenAt,
		Revision:     i.Revision,
		LastChange:   i.LastChange,
		LastActivity: i.LastActivity,
		LastResponse: i.LastResponse,
	}
}

// AsCopy returns the item as it is stored under the lead's contacts.
func (i Lead) AsCopy() Lead {
	i.LastActivity = ""
	i.LastResponse = ""
	return i
}

// CheckFormat returns [lead.ErrNotMigrated] for an item of an earlier format, which Value would misread.
func (i Lead) CheckFormat() error {
	if i.Format != dynamo.Format {
		return lead.ErrNotMigrated
	}
	return nil
}

type correction struct {
	Kind     lead.CorrectionKind `dynamodbav:"k"`
	Value    string              `dynamodbav:"v,omitempty"`
	Revision int                 `dynamodbav:"r,omitempty"`
}

func fromCorrections(values []lead.CorrectedValue) []correction {
	return each.Map(values, func(v lead.CorrectedValue) correction { return correction(v) })
}

func toCorrections(items []correction) []lead.CorrectedValue {
	return each.Map(items, func(i correction) lead.CorrectedValue { return lead.CorrectedValue(i) })
}

// orNil keeps the encoder from storing an empty list.
func orNil(values []string) []string {
	if len(values) == 0 {
		return nil
	}
	return values
}
