package columns

import (
	"fmt"
	"slices"
)

// A Use is what a load has taken a column for.
type Use struct {
	Field Field `json:"field"`
	// Flag is the position, from 1, of the --map that chose the field.
	Flag int `json:"flag,omitempty"`
}

// Use is zero for a column without values, since nothing has depended on it.
func (c Column) Use() Use {
	switch {
	case len(c.sample) == 0 || IsRejectColumn(c.Header):
		return Use{}
	case c.Chosen:
		return Use{Field: c.Field, Flag: c.Rank + 1}
	}
	return Use{Field: c.Field}
}

// Departs tells whether Keep would change anything.
func (m Mapping) Departs(earlier func(Column) Use) bool {
	return slices.ContainsFunc(m.Columns, func(c Column) bool { return m.departs(c, earlier(c)) })
}

// departs leaves to --map the columns and the fields that it names.
func (m Mapping) departs(c Column, earlier Use) bool {
	return earlier.Field != "" && earlier.Field != c.Field && !c.Chosen &&
		(earlier.Field == Metadata || !m.isFlagged(earlier.Field))
}

// Keep gives the columns the uses that they had when the file's load began, so that one load reads all its rows
// alike. It fails if a contact that was the lead's has since turned out to be someone else's.
func (m *Mapping) Keep(earlier func(Column) Use) error {
	for i := range m.Columns {
		c, use := &m.Columns[i], earlier(m.Columns[i])
		if !m.departs(*c, use) {
			continue
		}
		if c.othersBecause != "" && use.Flag == 0 {
			return fmt.Errorf(
				"earlier rows were loaded with the column %q as their %s, but it %s. To go on so, pass %s; to leave it out, %s",
				c.Name,
				use.Field,
				c.othersBecause,
				m.FlagsToAdd(*c, use.Field),
				MapFlag(*c, Metadata),
			)
		}
		c.note = fmt.Sprintf("the column %q stays %s, as when this load began. To read it as %s from now on, pass %s",
			c.Name, use.Field, c.Field, m.FlagsToAdd(*c, c.Field))
		g := guessFrom(c.Header)
		if g.Field != use.Field {
			g = guess{Field: use.Field, Rank: RankPerson}
		}
		if c.Chosen = use.Flag > 0; c.Chosen {
			g.Rank = use.Flag - 1
		}
		c.guess, c.Lookalike, c.othersBecause = g, "", ""
	}
	m.index()
	return nil
}
