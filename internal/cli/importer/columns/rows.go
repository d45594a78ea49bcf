package columns

import (
	"slices"
	"strings"

	"letsrealty.io/api/internal/cli/importer/cell"
)

// ScoreHeader tells how much a row looks like the header. A header must have a phone or an email column, and a
// row that holds an actual phone or email is a person or a letterhead.
func ScoreHeader(cells []string, overrides []Override) int {
	points, hasContact := 0, false
	clean := cleanerOf(cells)
	for _, raw := range cells {
		text := clean(raw)
		g, overridden := overrideFor(text, overrides)
		if !overridden {
			if cell.IsContact(text) {
				return 0
			}
			g = guessFrom(text)
		}
		hasContact = hasContact || g.Field == Phone || g.Field == Email
		if g.Field != Metadata {
			points += 2
		}
		if g.unsure {
			points--
		}
	}
	if !hasContact {
		return 0
	}
	return points
}

// IsRecordUnder tells whether cells have a phone or an email in a column that the header says has one.
func IsRecordUnder(header []string, overrides []Override) func(cells []string) bool {
	var contactColumns []int
	for i, text := range header {
		g, overridden := overrideFor(text, overrides)
		if !overridden {
			g = guessFrom(text)
		}
		if g.Field == Phone || g.Field == Email {
			contactColumns = append(contactColumns, i)
		}
	}
	return func(cells []string) bool {
		return slices.ContainsFunc(contactColumns, func(i int) bool {
			return i < len(cells) && cell.IsContact(strings.Trim(cells[i], `" `))
		})
	}
}
