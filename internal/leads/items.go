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
//	extra#lead_…           a spare copy of the attributes that the first format lacks
//	former#lead_…          what became of a lead that was merged, or is being erased
//	activity#lead_…#act_…  an activity, under the lead that first had it
//
// feeditems.go has those of the feed.

func contactKey(kind contact.Kind, value string) string {
	sum := sha256.Sum256([]byte(value))
	return string(kind) + "#" + hex.EncodeToString(sum[:])
}

func extraKey(leadID string) string       { return "extra#" + leadID }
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

const (
	currentFormat = 2
	// During a deploy the first release can rewrite a lead. It keeps counting the revision, but drops every
	// attribute that it does not know. Its own leads never pass revision 4, so a lead that has extras starts from
	// this revision, and an item of the first format that has reached it is known to have lost them.
	revisionWithExtras = 100
)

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
}

// extras are the attributes whose loss would lose data.
type extras struct {
	MorePhones []string `dynamodbav:"more_phones,omitempty"`
	MoreEmails []string `dynamodbav:"more_emails,omitempty"`
	Merged     []string `dynamodbav:"merged,omitempty"`
}

func (e extras) present() bool { return len(e.MorePhones)+len(e.MoreEmails)+len(e.Merged) > 0 }

func (i leadItem) lostExtras() bool { return i.Format == 0 && i.Revision >= revisionWithExtras }

func itemOf(l Lead) leadItem {
	item := leadItem{
		ID: l.ID, Name: l.Name, Source: l.Source, CreatedAt: l.CreatedAt, Revision: l.Revision,
		Format: currentFormat, UpdatedAt: l.UpdatedAt, LastChange: l.lastChange,
	}
	item.Phone, item.MorePhones = firstAndRest(l.Phones)
	item.Email, item.MoreEmails = firstAndRest(l.Emails)
	item.Merged = l.merged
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
		merged: i.Merged, lastChange: i.LastChange, rewritten: i.lostExtras(),
	}
}

// A formerItem has exactly one of its fields.
type formerItem struct {
	// MergedInto is the lead that now answers for this id.
	MergedInto string `dynamodbav:"merged_into,omitempty"`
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
