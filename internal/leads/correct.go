package leads

import (
	"context"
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
	Phone, Email   *string
	Phones, Emails *[]string
}

// Correct changes a lead, reading phones in the country. It fails with ErrNotFound, ErrStale, an *InvalidError or
// a *ContactTakenError.
func (b Book) Correct(
	ctx context.Context,
	id string,
	c Correction,
	country string,
	ok Precondition,
) (Lead, Writes, error) {
	before, err := b.Get(ctx, id)
	if err != nil {
		return Lead{}, nil, err
	}
	if !ok(before) {
		return Lead{}, nil, ErrStale
	}
	lead, added, err := c.applyTo(before, country)
	if err != nil || lead.sameValues(before) {
		return before, nil, err
	}
	if err := b.checkFree(ctx, added, lead.ID); err != nil {
		return Lead{}, nil, err
	}
	t := b.begin()
	lead.lastChange = t.announce(before.lastChange, changeItem{Type: LeadUpdated, LeadID: lead.ID})
	t.save(before, &lead, before.contactKeys())
	return lead, t.writes, t.err
}

// applyTo returns the corrected lead, and the contacts that are new to it.
func (c Correction) applyTo(lead Lead, country string) (Lead, []sentContact, error) {
	var f faults
	if c.Name != nil {
		lead.Name = strings.TrimSpace(*c.Name)
		f.check("name", checkLength(lead.Name, MaxNameLength))
	}
	if c.Source != nil {
		lead.Source = strings.TrimSpace(*c.Source)
		f.check("source", checkSource(lead.Source))
	}
	hadContacts := len(lead.contactKeys()) > 0
	added := append(replacement{kind: contact.Phone, first: c.Phone, all: c.Phones}.applyTo(&lead, country, &f),
		replacement{kind: contact.Email, first: c.Email, all: c.Emails}.applyTo(&lead, country, &f)...)
	if hadContacts && len(f) == 0 && len(lead.contactKeys()) == 0 {
		f.check("phones", errors.New("cannot be empty together with emails; to erase the lead, use DELETE"))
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
		_, rest := firstAndRest(old)
		texts = append([]string{*r.first}, rest...)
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
		// A caller can always send back what the lead has, even if today's rules would change or refuse it.
		var err error
		if slices.Contains(old, text) {
			sent.Contact = contact.Stored(r.kind, text)
		} else if sent.Contact, err = contact.Parse(r.kind, text, country); err != nil {
			f.check(sent.field, err)
			continue
		}
		if lead.has(sent.Contact) {
			continue
		}
		if !lead.add(sent.Contact) {
			f.check(field+"s", fmt.Errorf("must have at most %d entries", MaxContacts))
			break
		}
		if !slices.Contains(old, sent.Value) {
			added = append(added, sent)
		}
	}
	return added
}

// checkFree fails if a lead other than leadID has one of the contacts.
func (b Book) checkFree(ctx context.Context, sent []sentContact, leadID string) error {
	var contacts []contact.Contact
	for _, c := range sent {
		contacts = append(contacts, c.Contact)
	}
	owners, err := b.owners(ctx, contacts, false)
	for _, c := range sent {
		for _, owner := range owners {
			if owner.ID != leadID && owner.has(c.Contact) {
				return &ContactTakenError{Field: c.field, LeadID: owner.ID}
			}
		}
	}
	return err
}
