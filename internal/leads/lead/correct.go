package lead

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"letsrealty.io/api/internal/leads/contact"
)

// A Correction replaces the values that are not nil. A blank value removes the old one.
type Correction struct {
	Name, Source *string
	// Phone and Email replace only the first of their list.
	Phone, Email                   *string
	Phones, Emails, SharedContacts *[]string
}

// A Corrected is a lead after a correction, which is valid once Check has passed.
type Corrected struct {
	Lead   Lead
	before Lead
	added  []sentContact
}

// Correct applies a correction, reading phones in the country. It fails with an *InvalidError.
func (l *Lead) Correct(c Correction, country string) (Corrected, error) {
	after, added, err := c.applyTo(*l, country)
	after.noteCorrections(l.values())
	return Corrected{Lead: after, before: *l, added: added}, err
}

// Contacts lists those whose holders Check and Heirs need to know.
func (c Corrected) Contacts() []contact.Contact {
	return append(identifying(c.added), slices.DeleteFunc(c.before.Contacts(), func(had contact.Contact) bool {
		return c.Lead.owns(had) == c.before.owns(had) && c.Lead.shares(had) == c.before.shares(had)
	})...)
}

// applyTo returns the corrected lead, and the contacts that are new to it.
func (c Correction) applyTo(lead Lead, country string) (Lead, []sentContact, error) {
	var f faults
	if c.Name != nil {
		if name := strings.TrimSpace(singleLine(*c.Name)); name != lead.Name {
			lead.rename(name)
		}
		f.check("name", checkLength(lead.Name, MaxNameLength))
	}
	if c.Source != nil {
		lead.Source = strings.TrimSpace(singleLine(*c.Source))
		f.check("source", checkSource(lead.Source))
	}
	hadContacts := lead.hasContacts()
	added := append(replacement{kind: contact.Phone, first: c.Phone, all: c.Phones}.applyTo(&lead, country, &f),
		replacement{kind: contact.Email, first: c.Email, all: c.Emails}.applyTo(&lead, country, &f)...)
	if c.SharedContacts != nil {
		added = append(added, replaceShared(&lead, *c.SharedContacts, country, &f)...)
	}
	if hadContacts && len(f) == 0 && !lead.hasContacts() {
		f.check(
			"phones",
			errors.New("cannot be empty together with emails and shared_contacts; to erase the lead, use DELETE"),
		)
	}
	if len(f) > 0 {
		return Lead{}, nil, &InvalidError{Faults: f}
	}
	return lead, added, nil
}

// A replacement is the part of a Correction about one kind of contact.
type replacement struct {
	kind  contact.Kind
	first *string
	all   *[]string
}

func (r replacement) applyTo(lead *Lead, country string, f *faults) (added []sentContact) {
	field, old := string(r.kind), *lead.contacts(r.kind)
	var texts []string
	switch {
	case r.first != nil && r.all != nil:
		f.check(field, fmt.Errorf("cannot be sent together with %ss", field))
		return nil
	case r.first != nil:
		texts = append([]string{*r.first}, old[min(1, len(old)):]...)
	case r.all != nil:
		texts = *r.all
	default:
		return nil
	}
	*lead.contacts(r.kind) = nil
	for i, text := range texts {
		if strings.TrimSpace(text) == "" {
			continue
		}
		sent := sentContact{field: field}
		if r.all != nil {
			sent.field = fmt.Sprintf("%ss[%d]", field, i)
		}
		var err error
		if sent.Contact, err = readSent(r.kind, text, country, slices.Concat(old, lead.Shared)); err != nil {
			f.check(sent.field, err)
			continue
		}
		if lead.owns(sent.Contact) {
			continue
		}
		if !lead.own(sent.Contact) {
			f.check(field+"s", errTooManyEntries)
			break
		}
		if !slices.Contains(old, sent.Value) {
			added = append(added, sent)
		}
	}
	return added
}

var errTooManyEntries = fmt.Errorf("must have at most %d entries", MaxContacts)

// readSent lets a caller send back what the lead has, even if today's rules would change or refuse it.
func readSent(kind contact.Kind, text, country string, had []string) (contact.Contact, error) {
	if slices.Contains(had, text) {
		return contact.Stored(kind, text), nil
	}
	return contact.Parse(kind, text, country)
}

func replaceShared(lead *Lead, texts []string, country string, f *faults) (added []sentContact) {
	old := lead.Shared
	lead.Shared = nil
	for i, text := range texts {
		if strings.TrimSpace(text) == "" {
			continue
		}
		c, err := readSent(contact.KindOf(text), text, country, old)
		sent := sentContact{Contact: c, field: fmt.Sprintf("shared_contacts[%d]", i)}
		switch {
		case err != nil:
			f.check(sent.field, err)
		case lead.owns(c):
			f.check(sent.field, fmt.Errorf("is also among the lead's own %ss: send it in only one of the two", c.Kind))
		case lead.shares(c):
		case !lead.share(c):
			f.check("shared_contacts", errTooManyEntries)
		case !slices.Contains(old, c.Value):
			added = append(added, sent)
		}
	}
	return added
}

// Check fails if the lead would own another lead's contact, or gain a placeholder.
func (c Corrected) Check(d ContactIndex) error {
	for _, added := range c.added {
		for _, other := range d.Holders(added.Contact) {
			if other.ID != c.Lead.ID && other.owns(added.Contact) && c.Lead.owns(added.Contact) {
				return &ContactTakenError{Field: added.field, LeadID: other.ID}
			}
		}
		if !c.before.has(added.Contact) && d.isPlaceholder(added.Contact) {
			return invalidField(added.field, errPlaceholder)
		}
	}
	return nil
}
