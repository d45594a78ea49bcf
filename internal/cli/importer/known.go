package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"unique"

	"letsrealty.io/api/internal/cli/importer/columns"
	"letsrealty.io/api/internal/cli/importer/earlier"
	"letsrealty.io/api/internal/cli/importer/identity"
	"letsrealty.io/api/internal/cli/importer/sheet"
	"letsrealty.io/api/pkg/client"
)

// known is what the server has. Its zero value has nothing.
type known struct {
	// byID is by source and external id, and contents by source and content.
	byID     map[identity.Digest]loadedRow
	contents map[sourced]bool
	// sourceOf has the source of each loaded row, by its content and by its person.
	sourceOf map[identity.Digest]unique.Handle[string]
	sources  map[string]bool
	// erased has the hashes of the ids of erased people, by the hash of the id alone.
	erased map[string][]string
	// earlier is by line.
	earlier map[int]earlier.Verdict
}

type sourced struct {
	source  unique.Handle[string]
	content identity.Digest
}

type loadedRow struct {
	content, words identity.Digest
	importID       unique.Handle[string]
}

func wordsOf(e identity.Event) identity.Digest {
	return identity.DigestOf(append(e.Words(), e.OccurredAt.UTC().String(), string(e.Type))...)
}

// personOf tells a row from another source's that merely has its id.
func personOf(e identity.Event, externalID string) identity.Digest {
	if identity.IsOfCells(externalID) {
		return identity.DigestOf(externalID)
	}
	return identity.DigestOf(append([]string{externalID}, e.Contacts...)...)
}

func (k *known) add(e identity.Event) {
	source, content := unique.Make(identity.Plain(e.Source)), e.Content()
	k.byID[identity.DigestOf(source.Value(), e.ExternalID)] = loadedRow{
		content:  content,
		words:    wordsOf(e),
		importID: unique.Make(e.ImportID),
	}
	k.contents[sourced{source, content}], k.sources[e.Source] = true, true
	k.sourceOf[content], k.sourceOf[personOf(e, e.ExternalID)] = source, source
}

// ask learns what has been loaded, a hundred rows for each request.
func (im *Import) ask(ctx context.Context, opts Options, me *client.Me) error {
	path := cmp.Or(opts.Journal, earlier.JournalBeside(opts.File, me.Agency.ID, im.Source))
	before, err := earlier.Open(path, me.Agency.ID, im.Source, im.Mapping)
	if im.isBlind = me.Key.Scope == "ingest"; err == nil && im.isBlind && (opts.Update || !before.IsEmpty()) {
		err = errors.New("an ingest key cannot ask what was loaded, which --update and a journal need: use a full key")
	}
	if err != nil || im.isBlind {
		return err
	}
	im.known = known{
		byID: map[identity.Digest]loadedRow{}, contents: map[sourced]bool{}, sources: map[string]bool{},
		sourceOf: map[identity.Digest]unique.Handle[string]{}, erased: map[string][]string{},
	}
	others := client.ActivityFilter{Imported: new(false), Source: im.Source}
	if im.Has(columns.Source) {
		others.Source = ""
	}
	for _, filter := range []client.ActivityFilter{{Imported: new(true)}, others} {
		for a, err := range opts.API.AllActivities(ctx, filter) {
			if err != nil {
				return fmt.Errorf("ask what has been loaded: %w", err)
			}
			if e := identity.OfActivity(a, im.Country); a.ExternalID != "" {
				im.known.add(e)
			} else if a.Type != client.Note {
				before.Add(e)
			}
		}
	}
	for id, err := range opts.API.ErasedIDs(ctx) {
		if err != nil {
			return fmt.Errorf("ask who has been erased: %w", err)
		}
		im.known.erased[id.IDHash] = append(im.known.erased[id.IDHash], id.Hash)
	}
	if !before.IsEmpty() {
		if err := im.matchEarlier(ctx, before, opts.EarlierRows); err != nil {
			return err
		}
	}
	return im.checkOtherSources(ctx)
}

func (im *Import) matchEarlier(ctx context.Context, before *earlier.Load, ifUnknown string) (err error) {
	im.known.earlier, err = before.Match(func(yield func(earlier.Row, error) bool) {
		for row, err := range im.table.Rows() {
			r, reason := im.read(row)
			_, hasExternalID := im.known.byID[r.idKey()]
			if err = cmp.Or(err, ctx.Err()); (err != nil || (reason == "" && !hasExternalID)) &&
				!yield(earlier.Row{Event: identity.OfRecord(r.Record), Line: row.Line, ID: r.ID, Cells: row.Cells}, err) {
				return
			}
		}
	})
	unknown := slices.DeleteFunc(
		slices.Sorted(maps.Keys(im.known.earlier)),
		func(line int) bool { return im.known.earlier[line] != earlier.Unknown },
	)
	if len(unknown) > 0 && ifUnknown == "" {
		return fmt.Errorf(
			"cannot tell whether an earlier load of this source sent %s, or whether their people were erased since. "+
				"Look at the lines %v, and pass --earlier-rows skip or --earlier-rows send",
			Counted(len(unknown), "row"),
			unknown[:min(len(unknown), 20)],
		)
	}
	for _, line := range unknown {
		im.known.earlier[line] = map[string]earlier.Verdict{"skip": earlier.Loaded}[ifUnknown]
	}
	return err
}

func (im *Import) checkOtherSources(ctx context.Context) error {
	if im.allowOtherSource || len(im.known.sources) == 0 ||
		(len(im.known.sources) == 1 && im.known.sources[im.Source] && !im.Has(columns.Source)) {
		return nil
	}
	count, other := 0, ""
	err := im.walk(ctx, &Counts{}, func(sheet.Row, string) error { return nil }, func(_ sheet.Row, r record) error {
		source := cmp.Or(im.known.sourceOf[r.content], im.known.sourceOf[personOf(identity.OfRecord(r.Record), r.externalID)])
		if source != (unique.Handle[string]{}) && source.Value() != identity.Plain(r.Event.Source) {
			count, other = count+1, source.Value()
		}
		return nil
	})
	if err == nil && count > 0 {
		err = fmt.Errorf(
			"%s already loaded under another source, %q. If that was a mistake, undo it first: see `letsrealty imports list`. "+
				"To load them under this one too, pass --allow-other-source",
			Counted(count, "row"),
			other,
		)
	}
	return err
}

// erasure tells whether a row is an erased person's, or gives the reason why that cannot be ruled out. An id that was
// erased under a source which still has other rows is another person's. Any other source can have been a mistyped one.
func (im *Import) erasure(r record) (isErased bool, doubt string) {
	if len(im.known.erased) == 0 {
		return false, ""
	}
	for _, hash := range im.known.erased[client.ExternalIDHash("", r.externalID)] {
		isUnder := func(source string) bool { return client.ExternalIDHash(source, r.externalID) == hash }
		if isUnder(r.Event.Source) || r.ID == "" {
			return true, ""
		}
		if im.allowOtherSource || !slices.ContainsFunc(slices.Collect(maps.Keys(im.known.sources)), isUnder) {
			doubt = "id: someone with this id was loaded under another source, and erased; if this is someone else, give the row another id"
		}
	}
	return false, doubt
}
