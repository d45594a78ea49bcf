package columns

import (
	"strings"

	"letsrealty.io/api/internal/cli/importer/cell"
)

const (
	sampleSize = 200
	// Longer cells are prose, and their start is enough to show it.
	maxSampledLength = 200
)

// A Sample is the first cells of a column that are not empty, wherever in the file they are.
type Sample []string

// atLeastOneIn tells whether one in every n cells passes the test.
func (s Sample) atLeastOneIn(n int, test func(string) bool) bool {
	passed := 0
	for _, text := range s {
		if test(text) {
			passed++
		}
	}
	return passed > 0 && passed*n >= len(s)
}

// confirm returns the guess if the cells bear it out, and otherwise makes the column metadata.
func (s Sample) confirm(g guess, country string) guess {
	holds := true
	switch g.Field {
	case Phone:
		holds = s.atLeastOneIn(3, cell.PhoneTest(country)) || (!g.unsure && !s.atLeastOneIn(2, hasEmail))
	case Email:
		holds = s.atLeastOneIn(3, hasEmail) || (!g.unsure && !s.atLeastOneIn(2, cell.PhoneTest(country)))
	case Date:
		holds = !g.unsure || (s.atLeastOneIn(2, cell.IsDate) && (g.Rank <= rankBareDate || s.atLeastOneIn(2, cell.IsWrittenDate)))
	case Type:
		holds = len(s) == 0 || s.atLeastOneIn(2, func(text string) bool {
			_, err := cell.ParseType(text)
			return err == nil
		})
	case Name, LastName:
		holds = (!g.unsure && g.Rank != RankLeadTitle) || s.atLeastOneIn(2, cell.CouldBeName)
	default:
	}
	if !holds {
		return guess{Field: Metadata}
	}
	return g
}

// lookalike returns the field that most of the cells look like, if any.
func (s Sample) lookalike(country string) Field {
	isPhone := cell.PhoneTest(country)
	switch {
	case s.atLeastOneIn(2, hasEmail):
		return Email
	case s.atLeastOneIn(2, cell.IsWrittenDate):
		return Date
	case s.atLeastOneIn(2, func(text string) bool { return len(cell.Words(text)) <= 12 && isPhone(text) }):
		return Phone
	}
	return ""
}

func hasEmail(text string) bool { return len(cell.Emails(text, IsEmailLabel).Found) > 0 }

// A Sampler collects a sample of each column.
type Sampler struct {
	Samples []Sample
	clean   func(string) string
	full    int
}

// NewSampler returns a Sampler for the rows under a header.
func NewSampler(header []string) *Sampler {
	return &Sampler{Samples: make([]Sample, len(header)), clean: cleanerOf(header)}
}

// Add takes a row's cells, and tells whether further rows can add anything.
func (s *Sampler) Add(cells []string) (wantsMore bool) {
	for i, text := range cells[:min(len(cells), len(s.Samples))] {
		if len(s.Samples[i]) == sampleSize {
			continue
		}
		if text = s.clean(text); text == "" || cell.IsPlaceholder(text) {
			continue
		}
		s.Samples[i] = append(s.Samples[i], strings.Clone(text[:min(len(text), maxSampledLength)]))
		if len(s.Samples[i]) == sampleSize {
			s.full++
		}
	}
	return s.full < len(s.Samples)
}
