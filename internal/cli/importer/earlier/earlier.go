// Package earlier finds the rows of a file that were imported before imports had external ids.
//
// The source's activities show which rows arrived, although their columns may have been read in another way. The
// journal that such an import left beside the file also shows the rows of people who have been erased since.
package earlier

import (
	"iter"
	"slices"
	"time"

	"letsrealty.io/api/internal/cli/importer/cell"
	"letsrealty.io/api/internal/cli/importer/columns"
	"letsrealty.io/api/internal/cli/importer/identity"
)

// A Verdict says what became of a row.
type Verdict int

const (
	// NotImported means that no earlier import sent the row.
	NotImported Verdict = iota
	// Imported means that the server has the row's activity.
	Imported
	// Erased means that the row was imported, and that its person was erased later.
	Erased
	// Changed means that a row with the same id and other content was imported.
	Changed
	// Unknown means that the evidence does not show whether the row was imported.
	Unknown
)

// A Row is one record of the file.
type Row struct {
	identity.Event
	Line  int
	ID    string
	Cells []string
	// IsRefused marks a row that cannot be sent today. An earlier release may have sent it all the same.
	IsRefused bool
	// Gave reports whether an earlier reading is one of this row.
	Gave func(identity.Reading) bool
}

type activity struct {
	identity.Event
	reading   identity.Reading
	isClaimed bool
}

// Imports is what is known of one source's imports without external ids.
type Imports struct {
	columns.Mapping
	source  string
	journal journal
	count   int
	// The activities are indexed by what a row would have in common with its own activity.
	byContent       map[identity.Digest][]*activity
	byContact, byID map[string][]*activity
	// journalHasIDs is true once a row's id has been found in the journal. That import took the same column for the id.
	journalHasIDs bool
}

// Options say whose imports to look for, and how the file is read.
type Options struct {
	// File is the file to import. Journal is the path from --journal, or empty to look for a journal beside File.
	File, Journal    string
	AgencyID, Source string
	Mapping          columns.Mapping
}

// Open reads the journal, if there is one. The caller then adds the source's activities.
func Open(opts Options) (*Imports, error) {
	j, err := readJournal(opts)
	return &Imports{
		Mapping:   opts.Mapping,
		source:    opts.Source,
		journal:   j,
		byContent: map[identity.Digest][]*activity{},
		byContact: map[string][]*activity{},
		byID:      map[string][]*activity{},
	}, err
}

// IsEmpty reports that there is no trace of any such import.
func (im *Imports) IsEmpty() bool { return im.count+len(im.journal.keys) == 0 }

// Add takes an activity of the source that has no external id.
func (im *Imports) Add(e identity.Event) {
	a := &activity{Event: e, reading: identity.ReadingOf(e)}
	content := e.Content()
	id := im.idOf(e)
	im.count++
	im.byContent[content] = append(im.byContent[content], a)
	im.byID[id] = append(im.byID[id], a)
	for _, c := range e.Contacts {
		im.byContact[c] = append(im.byContact[c], a)
	}
}

// idOf reads an event's id from its metadata, where an import keeps it.
func (im *Imports) idOf(e identity.Event) (id string) {
	for _, c := range im.ByField[columns.ID] {
		id += identity.PlainValue(e.Metadata[c.Name]) + "\n"
	}
	return id
}

// Match returns the verdicts by line. It reads the rows several times, for the surest matches first, and each activity
// accounts for one row.
func (im *Imports) Match(rows iter.Seq2[Row, error]) (map[int]Verdict, error) {
	verdicts := map[int]Verdict{}
	lastImported := 0
	// If the journal has more rows than the server, some people were erased. An import sends its rows in order, so
	// theirs are the first rows that nothing else accounts for.
	missing := im.journal.withoutCells - im.count
	mayLackSome := missing > 0 || (missing == 0 && im.journal.isCutShort)
	byItsPosition := func(r Row) Verdict {
		if r.IsRefused {
			return NotImported
		}
		missing--
		journalWouldNameIt := r.ID != "" && im.journalHasIDs
		if !journalWouldNameIt && (missing >= 0 || (mayLackSome && r.Line < lastImported)) {
			return Unknown
		}
		return NotImported
	}
	for _, judge := range []func(Row) Verdict{im.byItsContent, im.byItsCells, im.byItsTraces, byItsPosition} {
		for r, err := range rows {
			if err != nil {
				return nil, err
			}
			if verdicts[r.Line] != NotImported {
				continue
			}
			im.journalHasIDs = im.journalHasIDs || im.journalHasID(r)
			verdict := judge(r)
			verdicts[r.Line] = verdict
			if verdict == Imported || verdict == Erased {
				delete(im.journal.rows, rowDigest(im.source, im.Mapping, r.Cells))
				lastImported = max(lastImported, r.Line)
			}
		}
	}
	return verdicts, nil
}

func (im *Imports) journalHasID(r Row) bool {
	return r.ID != "" && im.journal.keys[digestOf(im.source, "id", r.ID)]
}

func (im *Imports) byItsContent(r Row) (v Verdict) {
	if r.IsRefused {
		return NotImported
	}
	for _, a := range im.byContent[r.Content()] {
		a.isClaimed = true
		v = Imported
	}
	return v
}

// candidates are the activities with the row's id, or else with one of its contacts.
func (im *Imports) candidates(r Row) (found []*activity) {
	if r.ID != "" {
		return im.byID[im.idOf(r.Event)]
	}
	for _, c := range r.Contacts {
		found = append(found, im.byContact[c]...)
	}
	return found
}

func (im *Imports) byItsCells(r Row) Verdict {
	said := identity.Event{}
	said.Message = r.Message
	said.Metadata = r.Metadata
	for _, a := range im.candidates(r) {
		// The date can have been read in another zone, or not at all.
		gap := r.OccurredAt.Sub(a.OccurredAt).Abs()
		isSameDate := a.OccurredAt.IsZero() || (gap <= 14*time.Hour && gap%(15*time.Minute) == 0)
		if a.isClaimed {
			continue
		}
		if r.Gave(a.reading) || (!r.IsRefused && isSameDate && im.comesFrom(a, r) && isWithin(said.Words(), a.Words())) {
			a.isClaimed = true
			return Imported
		}
	}
	return NotImported
}

func (im *Imports) byItsTraces(r Row) Verdict {
	candidates := im.candidates(r)
	isInJournal := im.journal.rows[rowDigest(im.source, im.Mapping, r.Cells)]
	isDoubtful := func(a *activity) bool {
		return !a.isClaimed && (a.OccurredAt.Equal(r.OccurredAt) || im.comesFrom(a, r))
	}
	switch {
	case r.IsRefused && len(r.Contacts) == 0 && !isInJournal:
		return NotImported
	case len(candidates) == 0 && (isInJournal || im.journalHasID(r)):
		return Erased
	case isInJournal:
		return Imported
	case r.ID != "" && len(candidates) > 0:
		return Changed
	case !r.IsRefused && slices.ContainsFunc(candidates, isDoubtful):
		return Unknown
	}
	return NotImported
}

// comesFrom reports whether the row has all that the activity says.
func (im *Imports) comesFrom(a *activity, r Row) bool {
	words := r.Words()
	for i, text := range r.Cells[:min(len(r.Cells), len(im.Columns))] {
		if value, has := a.Metadata[im.Columns[i].Name]; has &&
			identity.PlainValue(value) != identity.PlainValue(im.Clean(text)) {
			return false
		}
		words = append(words, cell.Words(text)...)
	}
	return isWithin(a.Words(), words)
}

func isWithin(words, all []string) bool {
	return !slices.ContainsFunc(words, func(w string) bool { return !slices.Contains(all, w) })
}
