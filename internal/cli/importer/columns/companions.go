package columns

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// companions are the neighbouring columns that complete a phone or a date, by their positions from 1. They also go
// to metadata.
type companions struct {
	// Label says what kind of phone or email it is, as "Phone 1 - Label" does for "Phone 1 - Value".
	Label                 int
	CallingCode, AreaCode int
	// Country has the person's, by its name or its ISO code.
	Country   int
	TimeOfDay int
}

var (
	shortCode    = regexp.MustCompile(`^['(]*(?:\+|00)? ?(\d{1,4})\)?$`)
	clockTime    = regexp.MustCompile(`(?i)^\d{1,2}(?:[:h.]\d\d| ?(?:[ap]\.? ?m|h))`)
	zoneInHeader = regexp.MustCompile(`(?i)(?:^|\PL)(?:utc|gmt)(?: ?([+-])(\d\d?)(?::?(\d\d))?|\PL|$)`)
)

func companionsOf(columns []Column, i int) (found companions) {
	if columns[i].Field == Date {
		return companions{TimeOfDay: timeBeside(columns, i)}
	}
	isPhone := func(i int) bool { return i >= 0 && i < len(columns) && columns[i].Field == Phone }
	takeCode := func(at int) bool {
		if at < 0 || at >= len(columns) || !columns[at].isFree() ||
			!columns[at].sample.atLeastOneIn(2, shortCode.MatchString) {
			return false
		}
		h := columns[at].words
		hasPlus := columns[at].sample.atLeastOneIn(2, func(text string) bool { return strings.Contains(text, "+") })
		switch {
		case h.has(codeWords) && (h.has(countryWords) || hasPlus):
			found.CallingCode = at + 1
		case h.has(codeWords) && h.has(areaWords):
			found.AreaCode = at + 1
		default:
			return false
		}
		return true
	}
	// Codes come before their number, as in "DDI, DDD, Telefone". One that follows it is its own only if no other
	// number follows the code.
	if takeCode(i - 1) {
		takeCode(i - 2)
	} else if !isPhone(i+2) && !isPhone(i+3) {
		takeCode(i + 1)
	}
	found.Label = labelBeside(columns, i)
	found.Country = countryNearest(columns, i)
	return found
}

// timeBeside returns the position of the column that has the time of day for a date column, or 0.
func timeBeside(columns []Column, date int) (position int) {
	isTime := func(c Column) bool {
		return c.isFree() && c.words.has(timeWords) && c.words.hasOnly(timeWords, dateLabels, columns[date].words.set()) &&
			c.sample.atLeastOneIn(2, hasDigits)
	}
	if next := date + 1; next < len(columns) {
		c := columns[next]
		if isTime(c) || (c.isFree() && c.words.has(dateWords) && c.sample.atLeastOneIn(2, clockTime.MatchString)) {
			return next + 1
		}
	}
	// Anywhere else, the time could belong to another date, such as that of an appointment.
	hasOtherDate := slices.ContainsFunc(columns, func(c Column) bool {
		return c.Index != date && (c.words.has(dateWords) || c.words.has(otherDateWords)) && !isTime(c)
	})
	if hasOtherDate {
		return 0
	}
	return slices.IndexFunc(columns, isTime) + 1
}

// dottedTime is a time such as 14.30. One such as 0.30 can also be a spreadsheet's fraction of a day.
var dottedTime = regexp.MustCompile(`^(\d\d?)[.,](\d\d)$`)

// TimeIn returns a cell of a column of times, with a colon in the place of its dot if the column writes times that way.
func (c *Column) TimeIn(text string) string {
	cannotBeFraction := func(s sampled) bool { return dottedTime.MatchString(s.text) && s.text[0] != '0' }
	if dottedTime.MatchString(text) && slices.ContainsFunc(c.sample, cannotBeFraction) {
		return dottedTime.ReplaceAllString(text, "$1:$2")
	}
	return text
}

// countryNearest returns the position of the person's country that is nearest to a phone column, or 0. A country of
// birth, of a company or of a property does not count.
func countryNearest(columns []Column, phone int) (position int) {
	distance := func(i int) int { return max(i-phone, phone-i) }
	for i, c := range columns {
		if c.isFree() && len(c.sample) > 0 && c.words.has(countryNames) &&
			(position == 0 || distance(i) < distance(position-1)) &&
			c.words.hasOnly(countryNames, residenceWords, codeWords, contactLabels, purposeWords, phoneWords) {
			position = i + 1
		}
	}
	return position
}

// isFree reports that neither its header nor --map has given the column a use.
func (c Column) isFree() bool { return c.Field == Metadata && !c.Chosen }

func labelBeside(columns []Column, phone int) int {
	essence := func(h header) header {
		return slices.DeleteFunc(slices.Clone(h), func(word string) bool {
			return columnKindWords[word] || fillerWords[word]
		})
	}
	for _, i := range []int{phone - 1, phone + 1} {
		if i < 0 || i >= len(columns) {
			continue
		}
		if h := columns[i].words; h.has(columnKindWords) &&
			slices.Equal(essence(h), essence(columns[phone].words)) {
			return i + 1
		}
	}
	return 0
}

// CompletedBy returns the phone or date column that c is a part of, as a calling code or a time of day is.
func (m Mapping) CompletedBy(c Column) (Column, bool) {
	i := slices.IndexFunc(m.Columns, func(other Column) bool {
		return slices.Contains([]int{other.CallingCode, other.AreaCode, other.Country, other.TimeOfDay}, c.Index+1)
	})
	if i < 0 {
		return Column{}, false
	}
	return m.Columns[i], true
}

// zoneNamedIn returns the zone of a header such as "Submit Date (UTC)", or nil.
func zoneNamedIn(header string) *time.Location {
	parts := zoneInHeader.FindStringSubmatch(header)
	if parts == nil {
		return nil
	}
	hours, _ := strconv.Atoi(parts[1] + parts[2])
	minutes, _ := strconv.Atoi(parts[1] + parts[3])
	return time.FixedZone("", hours*3600+minutes*60)
}

// CodeIn returns the digits of a calling code or an area code, or "" if the text is not one.
func CodeIn(text string) string {
	if parts := shortCode.FindStringSubmatch(text); parts != nil {
		return parts[1]
	}
	return ""
}
