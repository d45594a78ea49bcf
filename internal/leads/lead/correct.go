package lead

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"letsrealty.io/api/internal/leads/contact"
)

// A Correction is a request to change a lead. Each field that is not nil replaces the lead's value, and a blank field
// removes the value.
type Correction struct {
	Name, Source *string
	// Phone and Email replace only the first phone or email.
	Phone, Email                   *string
	Phones, Emails, SharedContacts *[]string
}

// maxCorrections is how many corrections a lead keeps before those that no longer have an effect are dropped.
const maxCorrections = 30

// A CorrectionPlan is a correction that has been applied to a lead, but not yet checked against the other leads.
// [CorrectionPlan.Decide] completes it.
type CorrectionPlan struct {
	before, after Lead
	// added are the contacts that are new to the lead, or that it now has in another way.
	added []sentContact
}

// PlanCorrection applies a correction to the lead. It parses phones in the country, and fails with an *[InvalidError].
func (l Lead) PlanCorrection(c Correction, country string) (CorrectionPlan, error) {
	after, added, err := c.applyTo(l, country)
	if err != nil {
		return CorrectionPlan{}, err
	}
	after.noteCorrections(l.values())
	return CorrectionPlan{before: l, after: after, added: added}, nil
}

// IsEmpty reports whether the correction leaves the lead as it is.
func (p CorrectionPlan) IsEmpty() bool { return p.after.SameValues(p.before) }

// Contacts lists the contacts to look up before calling [CorrectionPlan.Decide].
func (p CorrectionPlan) Contacts() []contact.Contact {
	isUnchanged := func(c contact.Contact) bool {
		return p.after.owns(c) == p.before.owns(c) && p.after.shares(c) == p.before.shares(c)
	}
	return append(identifying(p.added), slices.DeleteFunc(p.before.Contacts(), isUnchanged)...)
}

// NeedsHistory reports whether [CorrectionPlan.Decide] needs the lead's history. That is so when the lead has collected
// many corrections, because only the history shows which of them can be dropped.
func (p CorrectionPlan) NeedsHistory() bool { return len(p.after.Corrections) > maxCorrections }

// Decide completes the correction. It fails with a *[ContactTakenError] if the lead would own another lead's contact,
// and with an *[InvalidError] if the lead would gain a placeholder.
func (p CorrectionPlan) Decide(r Request, known ContactIndex, h History) (Change, error) {
	for _, added := range p.added {
		for _, other := range known.LeadsWith(added.Contact) {
			if other.ID != p.after.ID && other.owns(added.Contact) && p.after.owns(added.Contact) {
				return Change{}, &ContactTakenError{Field: added.field, LeadID: other.ID}
			}
		}
		if !p.before.has(added.Contact) && known.isPlaceholder(added.Contact) {
			return Change{}, invalidField(added.field, errPlaceholder)
		}
	}
	after := p.after
	if p.NeedsHistory() {
		after, _ = h.Explain(after)
	}
	edit := r.Revise(p.before, after)
	return Change{
		Request:     r,
		Leads:       []Edit{edit},
		Feed:        []FeedEntry{{Type: LeadUpdated, LeadID: after.ID}},
		Result:      *edit.After,
		UsesHistory: p.NeedsHistory(),
	}, nil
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
	phones := replacement{kind: contact.Phone, first: c.Phone, all: c.Phones}
	emails := replacement{kind: contact.Email, first: c.Email, all: c.Emails}
	added := phones.applyTo(&lead, country, &f)
	added = append(added, emails.applyTo(&lead, country, &f)...)
	if c.SharedContacts != nil {
		added = append(added, replaceShared(&lead, *c.SharedContacts, country, &f)...)
	}
	if hadContacts && len(f) == 0 && !lead.hasContacts() {
		f.check("phones", errNoContactLeft)
	}
	if len(f) > 0 {
		return Lead{}, nil, &InvalidError{Faults: f}
	}
	return lead, added, nil
}

var errNoContactLeft = errors.New(
	"cannot be empty together with emails and shared_contacts; to erase the lead, use DELETE",
)

// A replacement is the part of a Correction about one kind of contact.
type replacement struct {
	kind  contact.Kind
	first *string
	all   *[]string
}

func (r replacement) applyTo(lead *Lead, country string, f *faults) (added []sentContact) {
	field := string(r.kind)
	old := *lead.contacts(r.kind)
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
		sent.Contact, err = readSent(r.kind, text, country, slices.Concat(old, lead.Shared))
		if err != nil {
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

// readSent parses a contact. A caller can always send back a contact that the lead has, even if the current rules would
// change or refuse it.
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
