package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"unique"

	"letsrealty.io/api/internal/cli/importer/cell"
	"letsrealty.io/api/internal/cli/importer/columns"
	"letsrealty.io/api/internal/cli/importer/earlier"
	"letsrealty.io/api/internal/cli/importer/identity"
	"letsrealty.io/api/internal/cli/importer/sheet"
	"letsrealty.io/api/pkg/client"
)

// A history is what the agency has already imported, as the server tells it. The zero value is an empty history.
type history struct {
	// byID is keyed by the source and the external id.
	byID map[identity.Digest]*importedRow
	// byContact is keyed by each phone and email.
	byContact map[identity.Digest][]*importedRow
	// contents has a digest of each row's source and content.
	contents map[identity.Digest]bool
	// sourceOf is keyed by personOf.
	sourceOf map[identity.Digest]unique.Handle[string]
	sources  map[string]bool
	// idColumns has, for each source, the names of the columns that its imports took for the id.
	idColumns map[string]map[string]bool

	// withoutIDs has, by line, the rows that a release without external ids may have imported.
	withoutIDs map[int]earlier.Verdict
	erasedIDs  erasedIDs
	// erasures has, by line, the rows that have an erased id in one of their cells.
	erasures    map[int]erasure
	misreadings []misreading
}

// An importedRow is what the history keeps of one activity.
type importedRow struct {
	source, importID unique.Handle[string]
	words            identity.Digest
	reading          identity.Reading
}

func newHistory() history {
	return history{
		byID:      map[identity.Digest]*importedRow{},
		byContact: map[identity.Digest][]*importedRow{},
		contents:  map[identity.Digest]bool{},
		sourceOf:  map[identity.Digest]unique.Handle[string]{},
		sources:   map[string]bool{},
		idColumns: map[string]map[string]bool{},
	}
}

func idKey(source, externalID string) identity.Digest {
	return identity.DigestOf(identity.Plain(source), externalID)
}

func contentKey(source string, content identity.Digest) identity.Digest {
	return identity.DigestOf(identity.Plain(source)) ^ content
}

// wordsOf stays the same when an event's cells go to other fields.
func wordsOf(e identity.Event) identity.Digest {
	return identity.DigestOf(append(e.Words(), e.OccurredAt.UTC().String(), string(e.Type))...)
}

// personOf tells a row from another source's row that merely has the same id.
func personOf(e identity.Event, externalID string) identity.Digest {
	if identity.IsOfCells(externalID) {
		return identity.DigestOf(externalID)
	}
	return identity.DigestOf(append([]string{externalID}, e.Contacts...)...)
}

func (h *history) add(e identity.Event) {
	row := &importedRow{
		source:   unique.Make(identity.Plain(e.Source)),
		importID: unique.Make(e.ImportID),
		words:    wordsOf(e),
		reading:  identity.ReadingOf(e),
	}
	h.byID[idKey(e.Source, e.ExternalID)] = row
	for _, contact := range e.Contacts {
		key := identity.DigestOf(contact)
		h.byContact[key] = append(h.byContact[key], row)
	}
	h.contents[contentKey(e.Source, e.Content())] = true
	h.sourceOf[personOf(e, e.ExternalID)] = row.source
	h.sources[e.Source] = true
	h.noteIDColumn(e)
}

// noteIDColumn relies on an import's keeping the id in metadata, under the name of its column.
func (h *history) noteIDColumn(e identity.Event) {
	var names []string
	for name, value := range e.Metadata {
		if externalIDIn(value) == e.ExternalID {
			names = append(names, name)
		}
	}
	if len(names) != 1 {
		return
	}
	if h.idColumns[e.Source] == nil {
		h.idColumns[e.Source] = map[string]bool{}
	}
	h.idColumns[e.Source][names[0]] = true
}

// externalIDIn returns the external id that a row has when this text is its id, or "" if the text cannot be an id.
func externalIDIn(text string) string {
	id, err := cell.RestoreDigits(text)
	if err != nil || id == "" || cell.IsPlaceholder(text) {
		return ""
	}
	return identity.OfID(id)
}

// readHistory asks the server what has been imported and erased, a hundred rows in each request.
func (im *Import) readHistory(ctx context.Context, opts Options, me *client.Me) error {
	withoutIDs, err := earlier.Open(earlier.Options{
		File: opts.File, Journal: opts.Journal, AgencyID: me.Agency.ID, Source: im.Source, Mapping: im.Mapping,
	})
	if err != nil {
		return err
	}
	im.cannotRead = me.Key.Scope == "ingest"
	if im.cannotRead && (opts.Update || !withoutIDs.IsEmpty()) {
		return errors.New("an ingest key cannot ask what was imported, which --update and a journal need: use a full key")
	}
	if im.cannotRead {
		return nil
	}
	if err := im.readActivities(ctx, opts.API, withoutIDs); err != nil {
		return fmt.Errorf("ask what has been imported: %w", err)
	}
	if err := im.findErasedRows(ctx, opts.API); err != nil {
		return err
	}
	if withoutIDs.IsEmpty() {
		return nil
	}
	return im.matchRowsWithoutIDs(ctx, withoutIDs, opts.EarlierRows)
}

// readActivities reads every imported activity, and the other activities of this source.
func (im *Import) readActivities(ctx context.Context, api *client.Client, withoutIDs *earlier.Imports) error {
	im.history = newHistory()
	im.history.misreadings = misreadingsOf(im.table)
	others := client.ActivityFilter{Imported: new(false), Source: im.Source}
	if im.Has(columns.Source) {
		others.Source = ""
	}
	for _, filter := range []client.ActivityFilter{{Imported: new(true)}, others} {
		for a, err := range api.AllActivities(ctx, filter) {
			switch {
			case err != nil:
				return err
			case a.ExternalID != "":
				im.history.add(identity.OfActivity(a, im.Country))
			case a.Type != client.Note:
				withoutIDs.Add(identity.OfActivity(a, im.Country))
			}
		}
	}
	return nil
}

// findImported returns the activity that this very row gave in an import that read it in another way, or took another
// column for its id. It returns nil if there is none under the row's source.
func (im *Import) findImported(r record) *importedRow {
	h := &im.history
	source := r.Event.Source
	if len(h.byID) == 0 || r.externalID == "" {
		return nil
	}
	for _, id := range r.cellsIDs() {
		if row := h.byID[idKey(source, id)]; row != nil {
			return row
		}
	}
	ids := []string{r.externalID}
	for i, text := range r.Cells[:min(len(r.Cells), len(im.Columns))] {
		if h.idColumns[source][im.Columns[i].Name] {
			ids = append(ids, externalIDIn(im.Clean(text)))
		}
	}
	var candidates []*importedRow
	for _, id := range ids {
		row := h.byID[idKey(source, id)]
		if row == nil {
			continue
		}
		// Equal words are enough for any --map. They would hide a small edit, so --update does not go by them.
		if !im.update && r.Refusal == "" && row.words == wordsOf(identity.OfRecord(r.Record)) {
			return row
		}
		candidates = append(candidates, row)
	}
	gave := im.gave(r)
	sourceHandle := unique.Make(identity.Plain(source))
	for _, row := range append(candidates, h.withRarestContact(r)...) {
		if row.source == sourceHandle && gave(row.reading) {
			return row
		}
	}
	return nil
}

// withRarestContact returns the imported rows that have the record's least shared contact. Any contact would find the
// record's own activity, but a placeholder would find thousands of others too.
func (h *history) withRarestContact(r record) (rows []*importedRow) {
	for _, contact := range r.Contacts {
		found := h.byContact[identity.DigestOf(contact.Value)]
		if len(found) > 0 && (rows == nil || len(found) < len(rows)) {
			rows = found
		}
	}
	return rows
}

// gave returns a test of whether an earlier reading is one of this row.
func (im *Import) gave(r record) func(identity.Reading) bool {
	row := identity.NewRow(&im.Converter, r.Cells, r.Record)
	if r.FormerCells == nil {
		return row.Gave
	}
	former := identity.NewRow(&im.Converter, r.FormerCells, im.Convert(sheet.Row{Cells: r.FormerCells}))
	return func(reading identity.Reading) bool { return row.Gave(reading) || former.Gave(reading) }
}

// matchRowsWithoutIDs finds the rows that were imported before imports had external ids. Where it cannot tell, ifUnknown
// is the user's decision, from --earlier-rows.
func (im *Import) matchRowsWithoutIDs(ctx context.Context, imports *earlier.Imports, ifUnknown string) error {
	verdicts, err := imports.Match(func(yield func(earlier.Row, error) bool) {
		for tableRow, err := range im.table.Rows(ctx) {
			if err != nil {
				yield(earlier.Row{}, err)
				return
			}
			r := im.recordOf(tableRow)
			if r.externalID == "" || im.history.byID[idKey(r.Event.Source, r.externalID)] != nil {
				continue
			}
			row := earlier.Row{
				Event: identity.OfRecord(r.Record), Line: r.Line, ID: r.ID, Cells: r.IdentifyingCells(),
				IsRefused: r.Refusal != "", Gave: im.gave(r),
			}
			if !yield(row, nil) {
				return
			}
		}
	})
	if err != nil {
		return err
	}
	var unknown []int
	for _, line := range slices.Sorted(maps.Keys(verdicts)) {
		if verdicts[line] != earlier.Unknown {
			continue
		}
		unknown = append(unknown, line)
		verdicts[line] = earlier.NotImported
		if ifUnknown == "skip" {
			verdicts[line] = earlier.Imported
		}
	}
	if len(unknown) > 0 && ifUnknown == "" {
		return fmt.Errorf("cannot tell whether an earlier import of this source sent %s, or whether their people were "+
			"erased since. Look at the lines %v, and pass --earlier-rows skip or --earlier-rows send",
			Counted(len(unknown), "row"), unknown[:min(len(unknown), 20)])
	}
	im.history.withoutIDs = verdicts
	return nil
}

// otherSourceOf returns a source other than the row's own under which the row was imported. It returns "" if there is
// none, or if the user allows it.
func (im *Import) otherSourceOf(r record) string {
	h := &im.history
	isOnlySource := len(h.sources) == 1 && h.sources[r.Event.Source]
	if im.allowOtherSource || len(h.sources) == 0 || isOnlySource {
		return ""
	}
	own := unique.Make(identity.Plain(r.Event.Source))
	source := cmp.Or(h.sourceOf[personOf(identity.OfRecord(r.Record), r.externalID)], own)
	if source != own {
		return source.Value()
	}
	gave := im.gave(r)
	for _, row := range h.withRarestContact(r) {
		if row.source != own && gave(row.reading) {
			return row.source.Value()
		}
	}
	return ""
}
