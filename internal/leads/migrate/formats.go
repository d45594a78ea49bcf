package migrate

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"letsrealty.io/api/internal/leads/internal/table"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/leads/match"
	"letsrealty.io/api/internal/platform/each"
)

// An oldLeadItem is a lead of the formats 1 to 3.
type oldLeadItem struct {
	table.LeadItem
	Phone string `dynamodbav:"phone"`
	Email string `dynamodbav:"email"`
	extras
}

type extras struct {
	MorePhones []string `dynamodbav:"more_phones"`
	MoreEmails []string `dynamodbav:"more_emails"`
}

// A spareItem is either of the spare copies. A profile's Name tells whether the lead has been renamed since.
type spareItem struct {
	extras
	Merged  []string `dynamodbav:"merged"`
	Shared  []string `dynamodbav:"shared"`
	KnownAs []string `dynamodbav:"known_as"`
	Name    string   `dynamodbav:"name"`
}

func extraKey(leadID string) string   { return "extra#" + leadID }
func profileKey(leadID string) string { return table.ActivityPrefix(leadID) + "profile" }

// open returns the lead, and the keys of its spare copies. A release that rewrote a lead of a later format dropped the
// attributes that it did not know, and only the spares still have them.
func (m migration) open(ctx context.Context, item oldLeadItem) (lead.Lead, []string, error) {
	spares, err := table.ReadItems[spareItem](ctx, m.Partition, []string{extraKey(item.ID), profileKey(item.ID)})
	if err != nil {
		return lead.Lead{}, nil, err
	}
	if spare, ok := spares[extraKey(item.ID)]; ok && item.Format == 0 {
		item.extras, item.Merged = spare.extras, spare.Merged
	}
	l := item.Lead()
	l.Phones, l.Emails = joined(item.Phone, item.MorePhones), joined(item.Email, item.MoreEmails)
	l.UpdatedAt = cmp.Or(l.UpdatedAt, l.CreatedAt)
	inherited, err := table.ReadItems[spareItem](ctx, m.Partition, each.Map(l.Merged, profileKey))
	maps.Copy(spares, inherited)
	for _, key := range each.Map(l.IDs(), profileKey) {
		if profile, ok := spares[key]; ok && item.Format < 3 {
			restoreProfile(&l, profile, key != profileKey(l.ID))
		}
	}
	return l, slices.Sorted(maps.Keys(spares)), err
}

func joined(first string, rest []string) []string {
	return slices.DeleteFunc(append([]string{first}, rest...), func(value string) bool { return value == "" })
}

func restoreProfile(l *lead.Lead, profile spareItem, isInherited bool) {
	for _, c := range lead.StoredContacts(profile.Shared...) {
		if !slices.ContainsFunc(slices.Concat(l.Owned(), l.Shared), c.Is) && len(l.Shared) < lead.MaxContacts {
			l.Shared = append(l.Shared, c.Value)
		}
	}
	for _, name := range profile.KnownAs {
		if isInherited || profile.Name == l.Name || match.Compare(name, l.Name) == match.Agree {
			l.KnownAs = match.Learn(l.Names(), name)
		}
	}
}
