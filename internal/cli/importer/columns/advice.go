package columns

import (
	"fmt"
	"slices"
	"strings"

	"letsrealty.io/api/internal/cli/importer/cell"
)

// Advice suggests flags for a file in which no phone or email column was recognised, given its first rows.
func Advice(top [][]string, country string) string {
	e := Evidence{Country: country}
	hasContact := func(text string) bool { return len(text) <= maxHeaderBytes && (e.hasEmail(text) || e.hasPhone(text)) }
	first := slices.IndexFunc(top, func(row []string) bool { return slices.ContainsFunc(row, hasContact) })
	if first < 0 {
		return "no phone or email was found in its first rows"
	}
	records := top[first:]
	header := []string(nil)
	sampler := NewSampler(slices.MaxFunc(records, func(a, b []string) int { return len(a) - len(b) }))
	for _, row := range records {
		sampler.Add(row)
	}
	if first > 0 {
		header = top[first-1]
	}
	var byHeader, byNumber []string
	hasName := false
	hasContacts := false
	for i, s := range sampler.Samples {
		field := e.lookalike(s)
		if field == "" && !hasName && s.atLeastOneIn(2, cell.HasKnownName) {
			field = Name
			hasName = true
		}
		if field == "" || field == Date {
			continue
		}
		byNumber = append(byNumber, fmt.Sprintf("--map %d=%s", i+1, field))
		hasContacts = hasContacts || field != Name
		if i < len(header) && strings.TrimSpace(header[i]) != "" {
			byHeader = append(byHeader, MapFlag(Column{Header: strings.TrimSpace(header[i])}, field))
		}
	}
	switch {
	case !hasContacts:
		return "no column has mostly phones or emails"
	case first == 0:
		return "if it has no header, pass --no-header " + strings.Join(byNumber, " ")
	case len(byHeader) < len(byNumber):
		return "give the columns headers such as Name, Phone and Email"
	}
	return "if these are the leads' own, pass " + strings.Join(byHeader, " ")
}
