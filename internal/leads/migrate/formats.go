package migrate

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"letsrealty.io/api/internal/leads/internal/item"
	"letsrealty.io/api/internal/leads/internal/partition"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/leads/match"
	"letsrealty.io/api/internal/platform/each"
)

// An oldLead is a lead item of the formats 1 to 3.
type oldLead struct {
	item.Lead
	Phone string `dynamodbav:"phone"`
	Email string `dynamodbav:"email"`
	extras
}

type extras struct {
	MorePhones []string `dynamodbav:"more_phones"`
	MoreEmails []string `dynamodbav:"more_emails"`
}

// A spareItem is a spare copy of either kind. In a profile, Name shows whether the lead has been renamed since.
type spareItem struct {
	extras
	Merged  []string `dynamodbav:"merged"`
	Shared  []string `dynamodbav:"shared"`
	KnownAs []string `dynamodbav:"known_as"`
	Name    string   `dynamodbav:"name"`
}

func extraKey(leadID string) string   { return "extra#" + leadID }
func profileKey(leadID string) string { return item.ActivityKey(leadID, "profile") }

// open returns the lead that an old item stores, and the sort keys of its spare copies.
//
// When a release rewrote a lead of a later format, it dropped the attributes that it did not know. Only the spare
// copies still have those.
func (m migration) open(ctx context.Context, old oldLead) (lead.Lead, []string, error) {
	spares, err := partition.Read[spareItem](ctx, m.items, []string{extraKey(old.ID), profileKey(old.ID)})
	if err != nil {
		return lead.Lead{}, nil, err
	}
	if spare, ok := spares[extraKey(old.ID)]; ok && old.Format == 0 {
		old.extras = spare.extras
		old.Merged = spare.Merged
	}
	l := old.Value()
	l.Phones = joined(old.Phone, old.MorePhones)
	l.Emails = joined(old.Email, old.MoreEmails)
	l.UpdatedAt = cmp.Or(l.UpdatedAt, l.CreatedAt)
	inherited, err := partition.Read[spareItem](ctx, m.items, each.Map(l.Merged, profileKey))
	if err != nil {
		return lead.Lead{}, nil, err
	}
	maps.Copy(spares, inherited)
	for _, id := range l.IDs() {
		if profile, ok := spares[profileKey(id)]; ok && old.Format < 3 {
			restoreProfile(&l, profile, id != l.ID)
		}
	}
	return l, slices.Sorted(maps.Keys(spares)), nil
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
