package importer

import (
	"slices"
	"strings"

	"letsrealty.io/api/internal/cli/importer/columns"
	"letsrealty.io/api/internal/cli/importer/identity"
	"letsrealty.io/api/internal/cli/importer/sheet"
)

// In a file with no header, release 115fac2 could take a person's row for the header. The external id of a row with
// no id depends on the header, so the rows of such an import have other ids than they get today.

// A misreading returns the external id that a row had under a header that was really a person's row.
type misreading func(cells []string) (externalID string)

// misreadingsOf returns the ways in which 115fac2 can have misread a table: with its cells split, or with each line
// as one cell.
func misreadingsOf(table *sheet.Table) (found []misreading) {
	split := func(cells []string) []string { return cells }
	joined := func(cells []string) []string { return []string{strings.Join(cells, table.Delimiter)} }
	for _, read := range []func([]string) []string{split, joined} {
		at := slices.IndexFunc(table.Top, func(row sheet.Row) bool { return columns.PassedForHeader(read(row.Cells)) })
		if at < 0 {
			continue
		}
		header := read(table.Top[at].Cells)
		// A mapping fails only because of flags or cells, and this one has neither.
		mapping, _ := columns.NewMapping(columns.Evidence{Header: header, Samples: make([]columns.Sample, len(header))})
		found = append(found, func(cells []string) string { return identity.OfCells(mapping, read(cells)) })
	}
	return found
}

// cellsIDsOf returns the external ids that a row can have had without an id of its own. The first is today's.
func (im *Import) cellsIDsOf(row sheet.Row) []string {
	ids := []string{identity.OfCells(im.Mapping, row.IdentifyingCells())}
	for _, misread := range im.history.misreadings {
		ids = append(ids, misread(row.Cells))
	}
	return ids
}
