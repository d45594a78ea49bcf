package columns

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"letsrealty.io/api/internal/cli/importer/cell"
)

// A party is someone whom headers name, such as the guest in "Guest Email", and the columns about them.
type party struct {
	words    header
	contacts []*Column
	names    []partyName
}

// partyOf returns the words of a contact's header that say whose it is. "Work phone" has none.
func partyOf(c *Column) header {
	return slices.DeleteFunc(slices.Clone(c.words), func(word string) bool {
		return header{word}.hasOnly(phoneWords, emailWords, contactLabels, purposeWords)
	})
}

func (p party) isTheLead() bool {
	return p.words.has(leadRoles) || slices.ContainsFunc(p.contacts, func(c *Column) bool { return c.Chosen })
}

// leaveOutOthers moves other people's contacts to metadata. It fails if the file does not show which person is the lead.
func (m *Mapping) leaveOutOthers() error {
	if err := m.leaveOutRepeated(); err != nil {
		return err
	}
	parties, plain := m.parties()
	leads := slices.DeleteFunc(slices.Clone(parties), func(p party) bool { return !p.isTheLead() })
	if len(leads) > 0 {
		for _, p := range parties {
			if !p.isTheLead() {
				m.leaveOutParty(p)
			}
		}
		parties = leads
	}
	var kept []party
	for _, p := range parties {
		isSecondPerson := rivalOf(p, plain) != nil || (len(p.names) > 0 && m.uses(Name))
		if p.isTheLead() || len(plain) == 0 || !isSecondPerson {
			kept = append(kept, p)
		} else {
			m.leaveOutParty(p)
		}
	}
	kept = slices.DeleteFunc(kept, func(p party) bool { return p.contacts[0].Chosen })
	switch {
	case len(kept) == 0:
		return nil
	case len(kept) > 1:
		return unclearBetween(kept[0].contacts, kept[1].contacts)
	}
	p := kept[0]
	if rival := rivalOf(p, plain); rival != nil && len(p.names) > 0 {
		return unclearBetween(p.contacts, []*Column{rival})
	}
	if len(plain) > 0 && p.words.has(bystanderWords) && m.uses(Name) {
		return unclear(p.contacts[0], "names another person")
	}
	// When every contact is one party's, so is the name. A plain "Name" beside it is that of something else.
	if len(plain) == 0 && len(p.names) > 0 && !m.isFlagged(Name) {
		for c := range m.where(Name, LastName) {
			c.leaveOut()
		}
		m.takeNames(p.names)
	}
	return nil
}

// parties groups the contact columns by the person whom their headers name. Plain columns, such as "Phone", name nobody.
func (m *Mapping) parties() (parties []party, plain []*Column) {
	for c := range m.where(Phone, Email) {
		if len(c.sample) == 0 || c.isLeadsOwn {
			continue
		}
		p := party{words: partyOf(c), contacts: []*Column{c}}
		i := slices.IndexFunc(parties, func(other party) bool { return slices.Equal(other.words, p.words) })
		if i >= 0 {
			parties[i].contacts = append(parties[i].contacts, c)
			continue
		}
		p.names = m.namesOf(p.words)
		if len(p.names) > 0 || p.words.has(leadRoles) || p.words.has(doubtfulRoles) {
			parties = append(parties, p)
		} else {
			plain = append(plain, c)
		}
	}
	return parties, plain
}

// rivalOf returns a plain column with the same kind of contact as one of the party's.
func rivalOf(p party, plain []*Column) *Column {
	for _, c := range plain {
		if slices.ContainsFunc(p.contacts, func(own *Column) bool { return own.Field == c.Field }) {
			return c
		}
	}
	return nil
}

// possessive matches a header such as "Teléfono del albacea" or "Trustee's phone".
var possessive = regexp.MustCompile(`(?i)(?:^|[ _])(?:del|de[ _]l[ao]s?|d[oa]s?|of[ _]the)[ _]|['’]s\b`)

// questionUnknownContacts deals with a contact whose header has words that no list knows, beside one of its kind
// that names nobody. Those words can name another person, so the column is never used in silence.
func (m *Mapping) questionUnknownContacts() {
	_, plain := m.parties()
	unnamed := slices.DeleteFunc(slices.Clone(plain), func(c *Column) bool { return len(partyOf(c)) > 0 })
	for _, c := range plain {
		isAskedOfTheLead := c.words.has(reachWords) || strings.Contains(c.Header, "?")
		switch {
		case c.Chosen || isAskedOfTheLead || len(partyOf(c)) == 0 || rivalOf(party{contacts: []*Column{c}}, unnamed) == nil:
		case possessive.MatchString(c.Header):
			m.leaveOutContact(c, "seems to be about someone else")
		default:
			c.note = fmt.Sprintf("the column %q is taken for the lead's own %s. If it is someone else's, pass %s",
				c.Name, c.Field, MapFlag(*c, Metadata))
		}
	}
}

func (m *Mapping) leaveOutParty(p party) {
	for _, c := range p.contacts {
		m.leaveOutContact(c, "seems to be about someone else")
	}
	for _, name := range p.names {
		name.leaveOut()
	}
}

func (m *Mapping) leaveOutContact(c *Column, why string) {
	c.othersBecause = why
	c.Lookalike = c.Field
	c.leaveOut()
}

// leaveOutRepeated finds the columns whose values stand beside many different people, as an agent's do.
func (m *Mapping) leaveOutRepeated() error {
	// Files with more contact columns than this have the person's among the first.
	const maxCompared = 20
	reached := slices.DeleteFunc(slices.Collect(m.where(Phone, Email)), func(c *Column) bool { return len(c.sample) == 0 })
	for _, c := range reached {
		if c.Chosen || c.isLeadsOwn || c.words.has(leadRoles) {
			continue
		}
		for _, other := range reached[:min(len(reached), maxCompared)] {
			r := c.sample.repetitionBeside(other.sample)
			if other.Field != Metadata && isSomeoneElses(c, other, r) {
				m.leaveOutContact(c, r.describe())
				break
			}
		}
	}
	for name := range m.where(Name) {
		for c := range m.where(Phone, Email) {
			r := c.sample.repetitionBeside(name.sample)
			isKnownToBeTheLeads := c.Chosen || c.isLeadsOwn || c.words.has(leadRoles)
			if !isKnownToBeTheLeads && len(partyOf(c)) > 0 && r.isMostly() && r.people >= manyPeople {
				return unclear(c, r.describe())
			}
		}
	}
	return nil
}

// manyPeople is how many rows with one contact are more than a coincidence.
const manyPeople = 3

func (r repetition) describe() string {
	return fmt.Sprintf("repeats: at least %d rows share %.60q", r.people, r.commonest)
}

// isSomeoneElses reports whether a column's repeated values show that it is not the lead's. A header that names nobody
// needs more proof, because a household or an office does share a phone, and a row must not lose its only contact.
func isSomeoneElses(c, other *Column, r repetition) bool {
	if len(partyOf(c)) > 0 {
		return r.isMostly()
	}
	isOutranked := other.Field == c.Field && other.words.has(personWords) && !c.words.has(personWords)
	return (c.Field == Email || isOutranked) && r.people >= manyPeople && r.repeated == len(c.sample) &&
		10*other.sample.count(cell.IsContact) >= 9*len(other.sample)
}

func unclear(c *Column, why string) error {
	return fmt.Errorf("the column %q %s, so it may not be the lead's. To use it, pass %s; to leave it, %s",
		c.Name, why, MapFlag(*c, c.Field), MapFlag(*c, Metadata))
}

func unclearBetween(one, other []*Column) error {
	leaving := func(columns []*Column) string {
		var flags []string
		for _, c := range columns {
			flags = append(flags, MapFlag(*c, Metadata))
		}
		return strings.Join(flags, " ")
	}
	return fmt.Errorf(
		"the columns %q and %q seem to be about two people. If the lead is the first, pass %s; if the second, %s",
		one[0].Name,
		other[0].Name,
		leaving(other),
		leaving(one),
	)
}
