package leads

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"time"

	"letsrealty.io/api/internal/leads/contact"
)

// The partition key of every item is its agency's id. These are the sort keys:
//
//	lead_…                 the lead
//	phone#HASH, email#HASH a copy of the lead under each contact
//	shared#HASH            the ids of the leads that share a contact
//	former#lead_…          what became of a lead that was merged, or is being erased
//	activity#lead_…#act_…  an activity, under the lead that first had it
//
// feeditems.go has those of the feed, and released.go those that guard against earlier releases.

func contactKey(kind contact.Kind, value string) string {
	sum := sha256.Sum256([]byte(value))
	return string(kind) + "#" + hex.EncodeToString(sum[:])
}

func formerKey(leadID string) string      { return "former#" + leadID }
func activityPrefix(leadID string) string { return "activity#" + leadID + "#" }

// contactKeys lists where the lead's copies are.
func (l *Lead) contactKeys() []string {
	var keys []string
	for _, kind := range contactKinds {
		for _, value := range *l.contacts(kind) {
			keys = append(keys, contactKey(kind, value))
		}
	}
	return keys
}

const currentFormat = 3

// A leadItem is stored under the lead's id, and again under each of its contacts. The copies keep a contact
// unique, and let one read both find the lead and return it.
type leadItem struct {
	ID        string    `dynamodbav:"id"`
	Name      string    `dynamodbav:"name,omitempty"`
	Phone     string    `dynamodbav:"phone,omitempty"`
	Email     string    `dynamodbav:"email,omitempty"`
	Source    string    `dynamodbav:"source"`
	CreatedAt time.Time `dynamodbav:"created_at"`
	Revision  int       `dynamodbav:"revision"`

	// The first format has none of the attributes below.
	Format     int       `dynamodbav:"format"`
	UpdatedAt  time.Time `dynamodbav:"updated_at"`
	LastChange string    `dynamodbav:"last_change"`
	extras
	profile
}

// extras are the attributes of the second format whose loss would lose data.
type extras struct {
	MorePhones []string `dynamodbav:"more_phones,omitempty"`
	MoreEmails []string `dynamodbav:"more_emails,omitempty"`
	Merged     []string `dynamodbav:"merged,omitempty"`
}

// A profile is the attributes of the third format.
type profile struct {
	Shared  []string `dynamodbav:"shared,omitempty"`
	KnownAs []string `dynamodbav:"known_as,omitempty"`
}

// orNil keeps the encoder from storing an empty list.
func orNil(values []string) []string {
	if len(values) == 0 {
		return nil
	}
	return values
}

func itemOf(l Lead) leadItem {
	item := leadItem{
		ID: l.ID, Name: l.Name, Source: l.Source, CreatedAt: l.CreatedAt, Revision: l.Revision,
		Format: currentFormat, UpdatedAt: l.UpdatedAt, LastChange: l.lastChange,
	}
	item.Phone, item.MorePhones = firstAndRest(l.Phones)
	item.Email, item.MoreEmails = firstAndRest(l.Emails)
	item.Merged, item.Shared, item.KnownAs = orNil(l.Merged), orNil(l.Shared), orNil(l.knownAs)
	return item
}

// firstAndRest returns nil for an empty rest, because the encoder would store an empty list.
func firstAndRest(values []string) (first string, rest []string) {
	switch len(values) {
	case 0:
		return "", nil
	case 1:
		return values[0], nil
	}
	return values[0], values[1:]
}

func (i leadItem) lead() Lead {
	joined := func(first string, rest []string) []string {
		return slices.DeleteFunc(append([]string{first}, rest...), func(value string) bool { return value == "" })
	}
	return Lead{
		ID: i.ID, Name: i.Name, Source: i.Source,
		Phones: joined(i.Phone, i.MorePhones), Emails: joined(i.Email, i.MoreEmails),
		CreatedAt: i.CreatedAt, UpdatedAt: cmp.Or(i.UpdatedAt, i.CreatedAt), Revision: i.Revision,
		Merged: i.Merged, Shared: i.Shared, knownAs: i.KnownAs, lastChange: i.LastChange,
	}
}

// A formerItem has either MergedInto or Erasing.
type formerItem struct {
	// MergedInto is the lead that now answers for this id.
	MergedInto string `dynamodbav:"merged_into,omitempty"`
	// AbsorbedBy is the lead that first absorbed this one, and Revision this one's last. Undoing the merge needs them.
	// The second format has neither.
	AbsorbedBy string `dynamodbav:"absorbed_by,omitempty"`
	Revision   int    `dynamodbav:"revision,omitempty"`
	// Erasing lists the ids whose activities an unfinished erasure still has to sweep.
	Erasing []string `dynamodbav:"erasing,omitempty"`
}

type activityItem struct {
	ID         string            `dynamodbav:"id"`
	LeadID     string            `dynamodbav:"lead_id"`
	Type       string            `dynamodbav:"type"`
	Source     string            `dynamodbav:"source,omitempty"`
	Person     *personItem       `dynamodbav:"person,omitempty"`
	Message    string            `dynamodbav:"message,omitempty"`
	Text       string            `dynamodbav:"text,omitempty"`
	Metadata   map[string]string `dynamodbav:"metadata,omitempty"`
	OccurredAt time.Time         `dynamodbav:"occurred_at"`
	CreatedAt  time.Time         `dynamodbav:"created_at"`
}

type personItem struct {
	Name   string   `dynamodbav:"name,omitempty"`
	Phone  string   `dynamodbav:"phone,omitempty"`
	Email  string   `dynamodbav:"email,omitempty"`
	Phones []string `dynamodbav:"phones,omitempty"`
	Emails []string `dynamodbav:"emails,omitempty"`
}

func activityItemOf(a Activity) activityItem {
	return activityItem{
		ID: a.ID, LeadID: a.LeadID, Type: a.Type, Source: a.Source, Person: (*personItem)(a.Person),
		Message: a.Message, Text: a.Text, Metadata: a.Metadata, OccurredAt: a.OccurredAt, CreatedAt: a.CreatedAt,
	}
}

// activity takes the id of the lead that has it now, which after a merge is not the stored one.
func (i activityItem) activity(leadID string) Activity {
	return Activity{
		ID: i.ID, LeadID: leadID, Type: i.Type, Source: i.Source, Person: (*Person)(i.Person),
		Message: i.Message, Text: i.Text, Metadata: i.Metadata, OccurredAt: i.OccurredAt, CreatedAt: i.CreatedAt,
	}
}
