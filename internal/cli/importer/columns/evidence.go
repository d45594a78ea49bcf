package columns

import (
	"strings"
	"time"
	"unicode"

	"letsrealty.io/api/internal/cli/importer/cell"
	"letsrealty.io/api/internal/leads/contact"
)

// Evidence is what a [Mapping] is made from: the header, a sample of each column, and the user's --map flags.
type Evidence struct {
	Header    []string
	Samples   []Sample
	Overrides []Override
	// Country is where phones without a calling code are. It may be empty.
	Country string
	// Now decides which dates are in the future.
	Now time.Time
}

// confirm checks a header's guess against the column's cells. If they contradict it, it returns a better guess.
func (e Evidence) confirm(g guess, s Sample) guess {
	holds := true
	switch g.Field {
	case Phone, Email:
		return e.confirmContacts(g, s)
	case Date:
		holds = !g.unsure ||
			(s.atLeastOneIn(2, cell.IsDate) && (g.Rank <= rankBareDate || s.atLeastOneIn(2, cell.IsWrittenDate)))
		holds = holds && 2*s.count(e.isFuture) <= len(s)
	case Type:
		holds = len(s) == 0 || s.atLeastOneIn(2, func(text string) bool {
			_, err := cell.ParseType(text)
			return err == nil
		})
	case Message:
		// A survey's "Nota" is a score.
		holds = !g.unsure || len(s) == 0 || s.atLeastOneIn(2, hasLetters)
	case Name, LastName:
		// A shop's "Name" is the number of an order.
		isSure := !g.unsure && g.Rank != RankLeadTitle && (len(s) == 0 || s.atLeastOneIn(len(s), hasLetters))
		holds = isSure || s.atLeastOneIn(2, cell.CouldBeName)
	default:
	}
	if !holds {
		return guess{Field: Metadata}
	}
	return g
}

func hasLetters(text string) bool { return strings.ContainsFunc(text, unicode.IsLetter) }

func hasDigits(text string) bool { return strings.ContainsFunc(text, unicode.IsDigit) }

// confirmContacts gives the column to the kind of contact that most of its cells are.
func (e Evidence) confirmContacts(g guess, s Sample) guess {
	count := map[Field]int{Phone: s.count(e.hasPhone), Email: s.count(e.hasEmail)}
	either := count[Phone] + count[Email]
	if g.unsure && (3*either < len(s) || either == 0 || (count[g.Field] == 0 && !g.eitherKind)) {
		if g.otherwise != nil {
			return e.confirm(*g.otherwise, s)
		}
		return guess{Field: Metadata}
	}
	if 2*count[g.Field] < either {
		g.Field = map[Field]Field{Phone: Email, Email: Phone}[g.Field]
	}
	g.Mixed = count[Phone] > 0 && count[Email] > 0
	return g
}

// lookalike returns the field that most of the cells look like, if any.
func (e Evidence) lookalike(s Sample) Field {
	switch {
	case s.atLeastOneIn(2, e.hasEmail):
		return Email
	case s.atLeastOneIn(2, cell.IsWrittenDate):
		return Date
	case s.atLeastOneIn(2, func(text string) bool { return len(cell.Words(text)) <= 12 && e.hasPhone(text) }):
		return Phone
	}
	return ""
}

func (e Evidence) hasEmail(text string) bool {
	return strings.Contains(text, "@") && ContactReader(e.Country).Read(text, contact.Email).Has(contact.Email)
}

func (e Evidence) hasPhone(text string) bool {
	if !hasDigits(text) || cell.IsWrittenDate(text) {
		return false
	}
	return cell.IsRounded(text) || ContactReader(e.Country).Read(text, contact.Phone).Has(contact.Phone)
}

// earliestReading returns a text's date in the order that makes it earliest, or zero.
func earliestReading(text string) (earliest time.Time) {
	for _, order := range []cell.DateOrder{cell.DayFirst, cell.MonthFirst} {
		if m, _, err := cell.ParseMoment(text, order); err == nil && (earliest.IsZero() || m.Before(earliest)) {
			earliest = m.Time
		}
	}
	return earliest
}

// isFuture reports whether a text is a date after tomorrow. The extra day allows for time zones.
func (e Evidence) isFuture(text string) bool {
	return earliestReading(text).After(e.Now.Add(24 * time.Hour))
}
