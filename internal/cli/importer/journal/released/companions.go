package released

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"letsrealty.io/api/internal/leads/contact"
)

// companions are the neighbouring columns that complete a phone or a date, by their positions from 1. They also go
// to metadata.
type companions struct {
	// label says what kind of phone it is, as "Phone 1 - Label" does for "Phone 1 - Value".
	label                 int
	callingCode, areaCode int
	timeOfDay             int
}

var (
	shortCode    = regexp.MustCompile(`^['(]*(?:\+|00)? ?(\d{1,4})\)?$`)
	clockTime    = regexp.MustCompile(`^\d{1,2}[:h]\d\d`)
	zoneInHeader = regexp.MustCompile(`(?i)(?:^|\PL)(?:utc|gmt)(?: ?([+-])(\d\d?)(?::?(\d\d))?|\PL|$)`)
)

func companionsOf(columns []column, samples []sample, i int) (found companions) {
	if columns[i].field == fieldDate {
		if next := i + 1; next < len(columns) && columns[next].isFree() && headerOf(columns[next].header).has(dateWords) &&
			samples[next].atLeastOneIn(2, clockTime.MatchString) {
			found.timeOfDay = next + 1
		}
		return found
	}
	isPhone := func(i int) bool { return i >= 0 && i < len(columns) && columns[i].field == fieldPhone }
	takeCode := func(at int) bool {
		if at < 0 || at >= len(columns) || !columns[at].isFree() || !samples[at].atLeastOneIn(2, shortCode.MatchString) {
			return false
		}
		h := headerOf(columns[at].header)
		hasPlus := samples[at].atLeastOneIn(2, func(text string) bool { return strings.Contains(text, "+") })
		switch {
		case h.has(codeWords) && (h.has(countryWords) || hasPlus):
			found.callingCode = at + 1
		case h.has(codeWords) && h.has(areaWords):
			found.areaCode = at + 1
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
	found.label = labelBeside(columns, i)
	return found
}

// isFree tells that neither its header nor --map has given the column a use.
func (c column) isFree() bool { return c.field == fieldMetadata && !c.chosen }

func labelBeside(columns []column, phone int) int {
	essence := func(h header) header {
		return slices.DeleteFunc(h, func(word string) bool { return columnKindWords[word] || fillerWords[word] })
	}
	for _, i := range []int{phone - 1, phone + 1} {
		if i < 0 || i >= len(columns) {
			continue
		}
		if h := headerOf(columns[i].header); h.has(columnKindWords) &&
			slices.Equal(essence(h), essence(headerOf(columns[phone].header))) {
			return i + 1
		}
	}
	return 0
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

// companion returns the row's text at a position from 1.
func (d *draft) companion(position int) string {
	if position == 0 || position > len(d.row) {
		return ""
	}
	return d.clean(d.row[position-1])
}

func (d *draft) companionCode(position int) string {
	if parts := shortCode.FindStringSubmatch(d.companion(position)); parts != nil {
		return parts[1]
	}
	return ""
}

// phonesWithCodes finds the phones of a cell, which can have their calling code and area code in other columns.
func (d *draft) phonesWithCodes(c cell) cellContacts {
	country := d.country
	if named := contact.CountryOfCallingCode(d.companionCode(c.callingCode)); named != "" {
		country = named
	}
	in := phonesIn(c.text, country)
	if area := d.companionCode(c.areaCode); area != "" && len(in.found) == 0 {
		if number, err := restoreDigits(c.text); err == nil {
			in = phonesIn(area+" "+number, country)
		}
	}
	if country != d.country {
		// The API would read the text in the agency's country.
		for i, phone := range in.found {
			in.found[i].text = phone.value
		}
	}
	return in
}
