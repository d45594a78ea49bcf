package item

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"

	"letsrealty.io/api/internal/leads/contact"
	"letsrealty.io/api/internal/leads/lead"
	"letsrealty.io/api/internal/platform/each"
)

// CopyKey returns the sort key under which the owner of one spelling of a contact has a copy.
func CopyKey(kind contact.Kind, spelling string) string {
	sum := sha256.Sum256([]byte(spelling))
	return string(kind) + "#" + hex.EncodeToString(sum[:])
}

// CopyKeys returns the sort keys of all the copies of a lead.
func CopyKeys(l lead.Lead) (keys []string) {
	for _, email := range l.Emails {
		keys = append(keys, CopyKey(contact.Email, email))
	}
	for _, phone := range l.Phones {
		keys = append(keys, CopyKey(contact.Phone, phone))
	}
	return keys
}

// Sharers lists the leads that have a contact without owning it. Each list is also an entry of GET /v1/duplicates.
type Sharers struct {
	Leads []string `dynamodbav:"leads"`
	// Dismissed are the leads, including the owner, that the agency has said are different people.
	Dismissed []string `dynamodbav:"dismissed,omitempty"`
	// Version is random, so that a list which was deleted and made again is not mistaken for the list that was read.
	Version string `dynamodbav:"version"`
}

// NewSharers returns a list of sharers with a new version.
func NewSharers(leadIDs, dismissedIDs []string) Sharers {
	return Sharers{Leads: leadIDs, Dismissed: orNil(dismissedIDs), Version: rand.Text()[:12]}
}

// SharersPrefix begins the sort key of every list of sharers. The rest of the key is also in the duplicate's id.
const SharersPrefix = "shared#"

// SharersKey returns the sort key of a contact's list of sharers, which is the same for every spelling. Callers see
// the hash in a duplicate's id, so it differs between agencies.
func SharersKey(agencyID string, c contact.Contact) string {
	sum := sha256.Sum256([]byte(agencyID + "/" + c.Identity))
	return SharersPrefix + hex.EncodeToString(sum[:16])
}

// SharersKeys returns the sort keys of the lists of sharers for some stored contacts.
func SharersKeys(agencyID string, values []string) []string {
	return each.Map(lead.StoredContacts(values...), func(c contact.Contact) string { return SharersKey(agencyID, c) })
}

// DuplicateID returns the id by which callers know the list of sharers with the sort key.
func DuplicateID(sharersKey string) string {
	return lead.DuplicatePrefix + sharersKey[len(SharersPrefix):]
}
