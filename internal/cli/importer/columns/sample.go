package columns

import (
	"strings"

	"letsrealty.io/api/internal/cli/importer/cell"
)

const (
	sampleSize = 200
	// Longer cells are prose, and their start is enough to show it.
	maxSampledLength = 200
	// A file with thousands of columns must not fill the memory with its sample.
	maxSampledBytes = 16 << 20
)

// A Sample is the first cells of a column that are not empty, wherever in the file they are.
type Sample []sampled

type sampled struct {
	row  int
	text string
}

func (s Sample) count(test func(string) bool) (passed int) {
	for _, c := range s {
		if test(c.text) {
			passed++
		}
	}
	return passed
}

// atLeastOneIn reports whether at least one in every n cells passes the test.
func (s Sample) atLeastOneIn(n int, test func(string) bool) bool {
	passed := s.count(test)
	return passed > 0 && passed*n >= len(s)
}

// A repetition measures how often a column has the same value in the rows of different people.
type repetition struct {
	// cells counts those that could be compared, and repeated those whose value is beside several people.
	cells, repeated int
	// commonest is the value that is beside the most people.
	commonest string
	people    int
}

// repetitionBeside measures a column's repetition. Rows count as different people if they differ in the other column.
func (s Sample) repetitionBeside(other Sample) (r repetition) {
	beside := map[int]string{}
	for _, c := range other {
		beside[c.row] = cell.Fold(c.text)
	}
	people := map[string]map[string]bool{}
	uses := map[string]int{}
	for _, c := range s {
		person, found := beside[c.row]
		if !found {
			continue
		}
		value := cell.Fold(c.text)
		if people[value] == nil {
			people[value] = map[string]bool{}
		}
		people[value][person] = true
		r.cells++
		uses[value]++
		if len(people[value]) > r.people {
			r.commonest = c.text
			r.people = len(people[value])
		}
	}
	for value, count := range uses {
		if len(people[value]) > 1 {
			r.repeated += count
		}
	}
	return r
}

// isMostly tells that the column repeats more than a few households would make it.
func (r repetition) isMostly() bool { return r.repeated > 0 && 3*r.repeated >= 2*r.cells }

// A Sampler collects a sample of each column.
type Sampler struct {
	Samples          []Sample
	clean            func(string) string
	rows, full, size int
}

// NewSampler returns a Sampler for the rows under a header.
func NewSampler(header []string) *Sampler {
	return &Sampler{Samples: make([]Sample, len(header)), clean: cleanerOf(header)}
}

// Add samples a row's cells. It returns false once the samples are full.
func (s *Sampler) Add(cells []string) (wantsMore bool) {
	s.rows++
	for i, text := range cells[:min(len(cells), len(s.Samples))] {
		if len(s.Samples[i]) == sampleSize {
			continue
		}
		text = s.clean(text)
		if text == "" || cell.IsPlaceholder(text) {
			continue
		}
		if !cell.IsStructured(text) || len(text) > cell.MaxContactsBytes {
			text = text[:min(len(text), maxSampledLength)]
		}
		s.Samples[i] = append(s.Samples[i], sampled{row: s.rows, text: strings.Clone(text)})
		s.size += len(text)
		if len(s.Samples[i]) == sampleSize {
			s.full++
		}
	}
	return s.full < len(s.Samples) && s.size < maxSampledBytes
}
