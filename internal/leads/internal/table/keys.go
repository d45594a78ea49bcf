package table

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"letsrealty.io/api/internal/leads/contact"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/each"
	"letsrealty.io/api/internal/platform/ids"
)

// The partition key of every item is its agency's id. These are the sort keys:
//
//	lead_…                 the lead
//	phone#HASH, email#HASH a copy of the lead under each contact
//	shared#HASH            the ids of the leads that share a contact
//	former#lead_…          what became of a lead that was merged or erased
//	activity#lead_…#act_…  an activity, under the lead that first had it
//	external#HASH          where the activity with an external id is, or was until its person was erased
//	erased#HASH            the same id, if its activity was part of a load and has been erased
//
// feed.go has those of the feed. erasures.go, kept.go and reminders.go have partitions of their own.

// The beginnings of sort keys.
const (
	SharersPrefix    = "shared#"
	ActivitiesPrefix = "activity#"
)

// ContactKey is where the owner of one spelling has a copy.
func ContactKey(kind contact.Kind, value string) string {
	sum := sha256.Sum256([]byte(value))
	return string(kind) + "#" + hex.EncodeToString(sum[:])
}

// ContactKeys lists where a lead's copies are.
func ContactKeys(l lead.Lead) []string {
	under := func(kind contact.Kind) func(string) string {
		return func(value string) string { return ContactKey(kind, value) }
	}
	return append(each.Map(l.Emails, under(contact.Email)), each.Map(l.Phones, under(contact.Phone))...)
}

// SpellingKeys lists where the owners of the contacts could have copies.
func SpellingKeys(contacts ...contact.Contact) (keys []string) {
	for _, c := range contacts {
		for _, spelling := range c.Spellings {
			keys = append(keys, ContactKey(c.Kind, spelling))
		}
	}
	return keys
}

// SharersKey is the same for every spelling. Its hash is also a duplicate's id, and so differs between agencies.
func (p Partition) SharersKey(c contact.Contact) string {
	sum := sha256.Sum256([]byte(p.AgencyID + "/" + c.Identity))
	return SharersPrefix + hex.EncodeToString(sum[:16])
}

// SharersKeys lists the lists of sharers that a lead should be in.
func (p Partition) SharersKeys(l lead.Lead) []string {
	return each.Map(lead.StoredContacts(l.Shared...), p.SharersKey)
}

// DuplicatePrefix and the hash in the key of a list of sharers make a duplicate's id.
const DuplicatePrefix = "dup_"

// DuplicateID names a list of sharers to callers.
func DuplicateID(sharersKey string) string {
	return DuplicatePrefix + strings.TrimPrefix(sharersKey, SharersPrefix)
}

// FormerKey is that of a FormerItem.
func FormerKey(leadID string) string { return "former#" + leadID }

// ActivityPrefix begins the keys of the activities that are stored under a lead's id.
func ActivityPrefix(leadID string) string { return ActivitiesPrefix + leadID + "#" }

// ActivitiesUnder is the range of those activities.
func ActivitiesUnder(leadID string) KeyRange {
	return Under(ActivityPrefix(leadID) + string(ids.Activity))
}
