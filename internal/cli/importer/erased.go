package importer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"letsrealty.io/api/internal/cli/importer/columns"
	"letsrealty.io/api/internal/cli/importer/identity"
	"letsrealty.io/api/pkg/client"
)

// After an erasure, the server has only a hash of the external id under which each of the person's rows was imported.
// It does not know which column that id came from. So this file tries every external id that a row can have had.

// An erasure says that a row is, or may be, that of an erased person. Either way the row is not sent.
type erasure struct {
	isCertain bool
	// doubt is the reason for refusing a row that may be someone else's.
	doubt string
}

// erasedIDs has the hashes of the source and the id, keyed by the hash of the id alone.
type erasedIDs map[string][]string

func (e erasedIDs) of(externalID string) []string { return e[client.ExternalIDHash("", externalID)] }

// A suspect is a row that has an erased person's id in one of its cells.
type suspect struct {
	line   int
	person identity.Digest
	cell   columns.Value
	// isIDColumn is true if this import takes the column for the id, or an import that is still there did.
	isIDColumn bool
	// isSameSource is false if the id was erased under another source, which can have been a mistyped one.
	isSameSource bool
	// hasOtherIDColumn is true if the source's imports took some other column for the id.
	hasOtherIDColumn bool
}

// findErasedRows reads the file once to fill in im.history.erasures.
func (im *Import) findErasedRows(ctx context.Context, api *client.Client) error {
	known := erasedIDs{}
	for id, err := range api.ErasedIDs(ctx) {
		if err != nil {
			return fmt.Errorf("ask who has been erased: %w", err)
		}
		known[id.IDHash] = append(known[id.IDHash], id.Hash)
	}
	if len(known) == 0 {
		return nil
	}
	im.history.erasedIDs = known
	suspects := map[string][]suspect{}
	for row, err := range im.table.Rows(ctx) {
		if err != nil {
			return err
		}
		cells := row.IdentifyingCells()
		ids := im.singleIDs(cells)
		if own := im.Values(cells, columns.ID); len(own) > 1 && own[0].Chosen {
			ids = append(ids, joinedID(own))
		}
		for _, id := range ids {
			if known.of(id.externalID) == nil {
				continue
			}
			if s, isSuspect := im.suspectOf(im.recordOf(row), id); isSuspect {
				suspects[id.externalID] = append(suspects[id.externalID], s)
			}
		}
	}
	found := map[int]erasure{}
	for _, rows := range suspects {
		weigh(rows, found)
	}
	im.history.erasures = found
	return nil
}

// A possibleID is an external id that a row has, or would have under another --map.
type possibleID struct {
	externalID string
	// cell is where the id is. For an id of several columns it is the first column, with the text of all.
	cell     columns.Value
	isJoined bool
}

// singleIDs returns the id that each cell of a row would be.
func (im *Import) singleIDs(cells []string) []possibleID {
	ids := make([]possibleID, 0, len(cells)+1)
	for i, text := range cells[:min(len(cells), len(im.Columns))] {
		c := columns.Value{Column: &im.Columns[i], Text: im.Clean(text)}
		if id := externalIDIn(c.Text); id != "" && !columns.IsRejectColumn(c.Header) {
			ids = append(ids, possibleID{externalID: id, cell: c})
		}
	}
	return ids
}

// joinedID returns the id that --map makes of several columns.
func joinedID(parts []columns.Value) possibleID {
	whole := parts[0]
	for _, part := range parts[1:] {
		whole.Text += " " + part.Text
	}
	return possibleID{externalID: identity.OfID(whole.Text), cell: whole, isJoined: true}
}

// These bound the search for an id of several columns to about 13,000 hashes for a row.
const (
	maxJoinedCells = 24
	maxIDColumns   = 3
)

// doubtAboutJoinedIDs returns the reason for refusing a row of which several cells, in any order, make an erased id.
// The search is quick beside a request but too slow for a whole file, so it is made only before a row is sent.
func (im *Import) doubtAboutJoinedIDs(r record) string {
	if len(im.history.erasedIDs) == 0 {
		return ""
	}
	singles := im.singleIDs(r.IdentifyingCells())
	singles = singles[:min(len(singles), maxJoinedCells)]
	var search func(parts []columns.Value) string
	search = func(parts []columns.Value) string {
		if len(parts) > 1 {
			if s, isSuspect := im.suspectOf(r, joinedID(parts)); isSuspect {
				return s.doubt()
			}
		}
		if len(parts) == maxIDColumns {
			return ""
		}
		for _, next := range singles {
			if slices.Contains(parts, next.cell) {
				continue
			}
			if doubt := search(append(parts, next.cell)); doubt != "" {
				return doubt
			}
		}
		return ""
	}
	return search(nil)
}

// isErasedByContent tries the external ids that are made from the whole row, and so cannot be another person's: that
// of a row with no id, and those of updates.
func (im *Import) isErasedByContent(r record) bool {
	known := im.history.erasedIDs
	if len(known) == 0 || r.externalID == "" {
		return false
	}
	if slices.ContainsFunc(r.cellsIDs(), func(id string) bool { return known.of(id) != nil }) {
		return true
	}
	ids := append(im.singleIDs(r.IdentifyingCells()), possibleID{externalID: r.externalID})
	for _, content := range im.contentsOf(r) {
		for _, id := range ids {
			if known.of(identity.UpdateID(id.externalID, content)) != nil {
				return true
			}
		}
	}
	return false
}

// contentsOf returns the row's content as it reads today, and as release 115fac2 read it.
func (im *Import) contentsOf(r record) []identity.Digest {
	former := identity.OfRecord(im.ConvertAs115fac2(r.Row, r.Record)).Content()
	return slices.Compact([]identity.Digest{r.content, former})
}

// suspectOf checks one possible id. An id that was erased under another source which still has rows belongs to that
// source, and so to someone else.
func (im *Import) suspectOf(r record, id possibleID) (s suspect, isSuspect bool) {
	for _, hash := range im.history.erasedIDs.of(id.externalID) {
		isUnder := func(source string) bool { return client.ExternalIDHash(source, id.externalID) == hash }
		s.isSameSource = s.isSameSource || isUnder(r.Event.Source)
		isElsewhere := false
		for source := range im.history.sources {
			isElsewhere = isElsewhere || isUnder(source)
		}
		isSuspect = isSuspect || s.isSameSource || !isElsewhere || im.allowOtherSource
	}
	if !isSuspect || r.externalID == "" {
		return s, false
	}
	idColumns := im.history.idColumns[r.Event.Source]
	s.line = r.Line
	s.person = identity.DigestOf(append(identity.OfRecord(r.Record).Contacts, r.Event.Person.Name)...)
	s.cell = columns.Value{Column: id.cell.Column, Text: strings.Clone(id.cell.Text)}
	s.isIDColumn = id.externalID == r.externalID || (!id.isJoined && idColumns[id.cell.Name])
	s.hasOtherIDColumn = len(idColumns) > 0
	return s, true
}

// weigh decides about the rows that have one erased id, which are in the order of the file. A short id such as 3 can
// also be someone's number of bedrooms, so a row counts as erased only on good evidence, and is otherwise refused.
func weigh(suspects []suspect, found map[int]erasure) {
	isExplained := slices.ContainsFunc(suspects, func(s suspect) bool { return s.isIDColumn })
	isOnePerson := !slices.ContainsFunc(suspects, func(s suspect) bool { return s.person != suspects[0].person })
	firstInColumn := map[int]identity.Digest{}
	for _, s := range suspects {
		if _, isSeen := firstInColumn[s.cell.Index]; !isSeen {
			firstInColumn[s.cell.Index] = s.person
		}
		// Had an import taken a column of repeated values for the id, it would have sent only the first row with each.
		canHaveBeenSent := s.cell.CouldBeID || (!isExplained && firstInColumn[s.cell.Index] == s.person)
		switch {
		case s.isSameSource && (s.isIDColumn || (isOnePerson && s.isDistinctive())):
			found[s.line] = erasure{isCertain: true}
		case (s.isIDColumn || canHaveBeenSent) && !found[s.line].isCertain:
			found[s.line] = erasure{doubt: s.doubt()}
		}
	}
}

// isDistinctive reports whether the cell is unlikely to equal an erased id by chance.
func (s suspect) isDistinctive() bool {
	const longID = 7
	return len(s.cell.Text) >= longID || (s.cell.HeaderSuggestsID() && !s.hasOtherIDColumn)
}

func (s suspect) doubt() string {
	where := ""
	if !s.isSameSource {
		where = " under another source"
	}
	return fmt.Sprintf("id: someone was imported with this id%s, and later erased (%s); if this row is someone else, "+
		"change that cell", where, s.cell.Describe())
}
