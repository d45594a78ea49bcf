package columns

import (
	"fmt"
	"slices"

	"letsrealty.io/api/internal/cli/importer/cell"
)

// findNames looks for the person's name in a file that has no header such as "Name".
func (m *Mapping) findNames() {
	if m.isFlagged(Name) || m.uses(Name) {
		return
	}
	// The headers of the phones and emails can tell the file's own word for the person, as "Invitee Email" does.
	for reached := range m.where(Phone, Email) {
		if m.takeNames(m.namesOf(reached.words)) {
			return
		}
	}
	// A list or an object with the contacts can have the name too.
	for c := range m.where(Phone, Email) {
		c.HasName = c.sample.atLeastOneIn(2, hasNameInside)
		if c.HasName {
			return
		}
	}
	// The best sign that any column shows decides. The last is enough only for a warning.
	for _, isName := range []func(string) bool{cell.HasKnownGivenName, cell.HasKnownName, cell.HasShapeOfName} {
		var candidates []*Column
		for c := range m.where(Metadata) {
			if c.isFree() && !c.settled && m.holdsPeople(c, isName) {
				candidates = append(candidates, c)
			}
		}
		if len(candidates) > 0 {
			chooseName(candidates)
			return
		}
	}
}

func chooseName(candidates []*Column) {
	if c := candidates[0]; len(candidates) == 1 && c.sample.atLeastOneIn(2, cell.HasKnownName) {
		c.guess = guess{Field: Name, Rank: RankPerson}
		c.note = fmt.Sprintf("the column %q is taken for the person's name. If it is not, pass %s",
			c.Name, MapFlag(*c, Metadata))
		return
	}
	for _, c := range candidates {
		c.Lookalike = Name
	}
}

func hasNameInside(text string) bool {
	name, _ := cell.NameIn(text)
	return cell.CouldBeName(name) && hasLetters(name)
}

// holdsPeople reports whether a column's cells look like the names of the rows' own people.
func (m *Mapping) holdsPeople(c *Column, isName func(string) bool) bool {
	h := c.words
	if h.has(nameWords) && (h.has(leadRoles) || h.has(doubtfulRoles)) {
		isName = cell.CouldBeName
	}
	if h.has(thingWords) || !c.sample.atLeastOneIn(3, isName) || !c.sample.atLeastOneIn(2, cell.CouldBeName) {
		return false
	}
	for reached := range m.where(Phone, Email) {
		if c.sample.repetitionBeside(reached.sample).isMostly() {
			return false
		}
	}
	return true
}

// A partyName is a column with the name of a party, such as "Invitee First Name".
type partyName struct {
	*Column
	as guess
}

// namesOf returns the unused columns whose headers are those of a name, once the party's words are taken out.
func (m *Mapping) namesOf(party header) (names []partyName) {
	for c := range m.where(Metadata) {
		if !c.isFree() || c.settled || !slices.ContainsFunc(c.words, party.includes) {
			continue
		}
		rest := slices.DeleteFunc(slices.Clone(c.words), party.includes)
		g := rest.name()
		// The header can be the party alone, as "Tutor" is beside "Email del tutor".
		if len(rest) == 0 && c.sample.atLeastOneIn(2, cell.HasKnownGivenName) {
			g = guess{Field: Name, Rank: RankPerson}
		}
		if g.Field != Metadata && !g.unsure && len(c.sample) > 0 {
			names = append(names, partyName{Column: c, as: g})
		}
	}
	return names
}

func (m *Mapping) takeNames(names []partyName) (found bool) {
	for _, name := range names {
		name.guess = name.as
	}
	return len(names) > 0
}
