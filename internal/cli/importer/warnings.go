package importer

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"
	"strings"
	"time"

	"letsrealty.io/api/internal/cli/importer/cell"
	"letsrealty.io/api/internal/cli/importer/columns"
	"letsrealty.io/api/internal/cli/importer/convert"
)

const (
	// manyRows is how many rows must share a contact for a warning.
	manyRows          = 3
	maxSharedWarnings = 10
)

// findings collects the facts behind the warnings: problems that refuse no row, but that the user should know of.
type findings struct {
	seed maphash.Seed
	// uses is keyed by a hash of each contact, to stay small on a file of a million rows.
	uses   map[uint64]contactUse
	shared map[uint64]convert.Contact
	bad    map[int]*badColumn
	// undated counts the rows with no date.
	undated int
	// future counts the rows that are dated after tomorrow, of which the first is on firstFutureLine.
	future, firstFutureLine int
	tomorrow                time.Time
}

type contactUse struct {
	rows uint32
	// firstName is a hash of the first word of the name in the first row.
	firstName uint32
}

type badColumn struct {
	first       convert.BadCell
	line, count int
}

func newFindings(now time.Time) *findings {
	return &findings{
		tomorrow: now.Add(24 * time.Hour),
		seed:     maphash.MakeSeed(),
		uses:     map[uint64]contactUse{},
		shared:   map[uint64]convert.Contact{},
		bad:      map[int]*badColumn{},
	}
}

func (f *findings) add(r record) {
	firstWord, _, _ := strings.Cut(r.Event.Person.Name, " ")
	firstName := uint32(maphash.String(f.seed, cell.Fold(firstWord)))
	for _, c := range r.Contacts {
		id := maphash.String(f.seed, c.Value)
		use := cmp.Or(f.uses[id], contactUse{firstName: firstName})
		use.rows++
		f.uses[id] = use
		// Many rows with one name are one person's history.
		isShared := use.firstName != firstName || (firstWord == "" && use.rows >= manyRows)
		if _, isKnown := f.shared[id]; isShared && !isKnown {
			f.shared[id] = convert.Contact{Contact: cell.Contact{Text: strings.Clone(c.Text)}, Column: c.Column}
		}
	}
	if r.Event.OccurredAt.IsZero() {
		f.undated++
	}
	if r.Event.OccurredAt.After(f.tomorrow) {
		f.future++
		f.firstFutureLine = cmp.Or(f.firstFutureLine, r.Line)
	}
	for _, bad := range r.BadCells {
		if f.bad[bad.Index] == nil {
			f.bad[bad.Index] = &badColumn{first: bad, line: r.Line}
		}
		f.bad[bad.Index].count++
	}
}

func (f *findings) badCells() (count int) {
	for _, column := range f.bad {
		count += column.count
	}
	return count
}

func (f *findings) warnings(m columns.Mapping) (warnings []string) {
	warnings = m.Warnings()
	ids := slices.DeleteFunc(slices.Collect(maps.Keys(f.shared)),
		func(id uint64) bool { return f.uses[id].rows < manyRows })
	slices.SortFunc(ids, func(a, b uint64) int {
		return cmp.Or(cmp.Compare(f.uses[b].rows, f.uses[a].rows), cmp.Compare(f.shared[a].Text, f.shared[b].Text))
	})
	for _, id := range ids[:min(len(ids), maxSharedWarnings)] {
		c := f.shared[id]
		warnings = append(warnings, fmt.Sprintf("%d rows share %q in the column %q. Those with no name, or names that "+
			"agree, can become one lead. If it is not theirs, clear those cells or pass %s",
			f.uses[id].rows, c.Text, c.Column.Name, columns.MapFlag(*c.Column, columns.Metadata)))
	}
	if more := len(ids) - maxSharedWarnings; more > 0 {
		warnings = append(warnings, fmt.Sprintf("%d more contacts are each shared by %d rows or more", more, manyRows))
	}
	if f.undated > 0 && m.Has(columns.Date) {
		warnings = append(warnings, Counted(f.undated, "row")+" with no date will be dated at the time of the import")
	}
	if f.future > 0 {
		warnings = append(warnings, fmt.Sprintf("%s will be imported with a date in the future, the first on line %d",
			Counted(f.future, "row"), f.firstFutureLine))
	}
	for _, index := range slices.Sorted(maps.Keys(f.bad)) {
		bad := f.bad[index]
		warnings = append(warnings,
			fmt.Sprintf("the column %q has %s that will be kept in metadata, such as %.40q on line %d, which %v",
				bad.first.Name, Counted(bad.count, "bad cell"), bad.first.Text, bad.line, bad.first.Cause))
	}
	return warnings
}

// Counted writes a number and its noun, such as "1 row" or "2 rows".
func Counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprint(n, " ", noun, "s")
}
