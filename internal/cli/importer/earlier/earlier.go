// Package earlier finds the rows of a file that were loaded without external ids. The source's activities say which rows
// arrived, though their columns may have been read in another way. A journal adds the rows whose people have been erased.
package earlier

import (
	"iter"
	"slices"
	"time"

	"letsrealty.io/api/internal/cli/importer/cell"
	"letsrealty.io/api/internal/cli/importer/columns"
	"letsrealty.io/api/internal/cli/importer/identity"
)

// A Verdict is what became of a row.
type Verdict int

// A Changed row has the id of a loaded one. Of an Unknown one, it cannot be told whether it was loaded.
const (
	NotLoaded Verdict = iota
	Loaded
	Erased
	Changed
	Unknown
)

// A Row is a record of the file.
type Row struct {
	identity.Event
	Line  int
	ID    string
	Cells []string
}

type activity struct {
	identity.Event
	isClaimed bool
}

// A Load is what is known of the earlier loads of one source.
type Load struct {
	columns.Mapping
	source  string
	journal journal
	count   int
	// The activities are indexed by what a row would have in common with its own.
	byContent       map[identity.Digest][]*activity
	byContact, byID map[string][]*activity
}

// Open reads the journal at path, if there is one.
func Open(path, agencyID, source string, m columns.Mapping) (*Load, error) {
	j, err := readJournal(path, agencyID, source)
	return &Load{
		Mapping: m, source: source, journal: j,
		byContent: map[identity.Digest][]*activity{}, byContact: map[string][]*activity{}, byID: map[string][]*activity{},
	}, err
}

// IsEmpty tells that nothing can have been loaded.
func (l *Load) IsEmpty() bool { return l.count+len(l.journal.keys) == 0 }

// Add takes an activity of the source that has no external id.
func (l *Load) Add(e identity.Event) {
	a, content := &activity{Event: e}, e.Content()
	l.count, l.byContent[content], l.byID[l.idOf(e)] = l.count+1, append(
		l.byContent[content],
		a,
	), append(
		l.byID[l.idOf(e)],
		a,
	)
	for _, c := range e.Contacts {
		l.byContact[c] = append(l.byContact[c], a)
	}
}

// idOf reads an event's id from its metadata, where a load keeps it.
func (l *Load) idOf(e identity.Event) (id string) {
	for _, c := range l.ByField[columns.ID] {
		id += identity.PlainValue(e.Metadata[c.Name]) + "\n"
	}
	return id
}

// Match returns the verdicts by line. The surest matches come first, and each activity answers for one row.
func (l *Load) Match(rows iter.Seq2[Row, error]) (map[int]Verdict, error) {
	verdicts, unexplained := map[int]Verdict{}, l.journal.withoutCells-l.count
	lastLoaded, mayLackSome := 0, unexplained > 0 || (unexplained == 0 && l.journal.isCutShort)
	for _, judge := range []func(Row) Verdict{l.byItsContent, l.byItsCells, l.byItsTraces, func(r Row) Verdict {
		// The journal has more rows than the server, so some people were erased. A load goes in order.
		if unexplained--; r.ID == "" && (unexplained >= 0 || (mayLackSome && r.Line < lastLoaded)) {
			return Unknown
		}
		return NotLoaded
	}} {
		for r, err := range rows {
			if err != nil {
				return nil, err
			}
			if verdicts[r.Line] != NotLoaded {
				continue
			}
			if verdicts[r.Line] = judge(r); verdicts[r.Line] == Loaded || verdicts[r.Line] == Erased {
				delete(l.journal.rows, rowDigest(l.source, l.Mapping, r.Cells))
				lastLoaded = max(lastLoaded, r.Line)
			}
		}
	}
	return verdicts, nil
}

func (l *Load) byItsContent(r Row) (v Verdict) {
	for _, a := range l.byContent[r.Content()] {
		a.isClaimed, v = true, Loaded
	}
	return v
}

// candidates are the activities with the row's id, or else with one of its contacts.
func (l *Load) candidates(r Row) (found []*activity) {
	if r.ID != "" {
		return l.byID[l.idOf(r.Event)]
	}
	for _, c := range r.Contacts {
		found = append(found, l.byContact[c]...)
	}
	return found
}

func (l *Load) byItsCells(r Row) Verdict {
	said := identity.Event{}
	said.Message, said.Metadata = r.Message, r.Metadata
	for _, a := range l.candidates(r) {
		// The date can have been read in another zone, or not at all.
		gap := r.OccurredAt.Sub(a.OccurredAt).Abs()
		isSameDate := a.OccurredAt.IsZero() || (gap <= 14*time.Hour && gap%(15*time.Minute) == 0)
		if !a.isClaimed && isSameDate && l.comesFrom(a, r) && isWithin(said.Words(), a.Words()) {
			a.isClaimed = true
			return Loaded
		}
	}
	return NotLoaded
}

func (l *Load) byItsTraces(r Row) Verdict {
	candidates, isInJournal := l.candidates(r), l.journal.rows[rowDigest(l.source, l.Mapping, r.Cells)]
	isDoubtful := func(a *activity) bool { return !a.isClaimed && (a.OccurredAt.Equal(r.OccurredAt) || l.comesFrom(a, r)) }
	switch {
	case len(candidates) == 0 && (isInJournal || l.journal.keys[digestOf(l.source, "id", r.ID)]):
		return Erased
	case isInJournal:
		return Loaded
	case r.ID != "" && len(candidates) > 0:
		return Changed
	case slices.ContainsFunc(candidates, isDoubtful):
		return Unknown
	}
	return NotLoaded
}

// comesFrom tells whether the row has all that the activity says.
func (l *Load) comesFrom(a *activity, r Row) bool {
	words := r.Words()
	for i, text := range r.Cells[:min(len(r.Cells), len(l.Columns))] {
		if value, has := a.Metadata[l.Columns[i].Name]; has &&
			identity.PlainValue(value) != identity.PlainValue(l.Clean(text)) {
			return false
		}
		words = append(words, cell.Words(text)...)
	}
	return isWithin(a.Words(), words)
}

func isWithin(words, all []string) bool {
	return !slices.ContainsFunc(words, func(w string) bool { return !slices.Contains(all, w) })
}
