package importer

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"unique"

	"letsrealty.io/api/internal/cli/importer/convert"
	"letsrealty.io/api/internal/cli/importer/earlier"
	"letsrealty.io/api/internal/cli/importer/identity"
	"letsrealty.io/api/internal/cli/importer/sheet"
)

// A record is a row made ready to send, and its identity.
type record struct {
	convert.Record
	externalID string
	content    identity.Digest
}

func (r record) idKey() identity.Digest {
	return identity.DigestOf(identity.Plain(r.Event.Source), r.externalID)
}

// read returns a row's record, or the reason why it has none.
func (im *Import) read(row sheet.Row) (r record, reason string) {
	if r.Record, reason = im.Convert(row); reason == "" {
		r.externalID, r.content = identity.ExternalID(im.Mapping, row.Cells, r.ID), identity.OfRecord(r.Record).Content()
	}
	return r, reason
}

// Counts are the outcomes of a file's rows.
type Counts struct {
	Created, Matched, AlreadyLoaded, Refused int
	// Erased are the rows of erased people, and Accepted those of which an ingest key learnt no more.
	Erased, Accepted int
	// ToSend are the rows that a load has yet to send.
	ToSend int
}

// A Plan is what a load would do.
type Plan struct {
	Counts
	// Skipped are the rows that are not records.
	Skipped sheet.Skipped
	// BadCells counts the cells of the rows to send that cannot be read, and go to metadata.
	BadCells int
	Warnings []string
}

// Plan reads the whole file. It writes the rows that would be refused to refusals, and nothing anywhere else.
func (im *Import) Plan(ctx context.Context, refusals io.Writer) (plan Plan, err error) {
	found := newFindings(im.now)
	err = im.walk(ctx, &plan.Counts, func(row sheet.Row, reason string) error {
		fmt.Fprintf(refusals, "  line %d: %s\n", row.Line, reason)
		return nil
	}, func(row sheet.Row, r record) error {
		plan.ToSend++
		found.add(row, r)
		return nil
	})
	plan.Skipped, plan.BadCells, plan.Warnings = im.table.Skipped, found.badCells(), found.warnings(im.Mapping)
	if len(im.misread) > 0 {
		plan.Warnings = append(
			plan.Warnings,
			"some rows were loaded with their columns read in another way, and stay so. To load them "+
				"as they are read now, first run: letsrealty imports undo "+strings.Join(slices.Sorted(maps.Keys(im.misread)), " "),
		)
	}
	if im.isBlind {
		plan.Warnings = append(
			plan.Warnings,
			"an ingest key cannot ask what is loaded, so every row is sent. One whose id is there "+
				"already changes nothing, even if its content differs",
		)
	}
	return plan, err
}

const changedSinceLoaded = "id: this source already has a record with this id and other content; " +
	"to add this row as a further event, pass --update"

// judge returns the count of a row that needs no request, or the reason to refuse it, or neither for one to send.
func (im *Import) judge(line int, r *record, counts *Counts) (count *int, reason string) {
	isErased, doubt := im.erasure(*r)
	before := im.known.earlier[line]
	var loaded loadedRow
	var hasID, hasContent bool
	if len(im.known.byID) > 0 {
		loaded, hasID = im.known.byID[r.idKey()]
		hasContent = im.known.contents[sourced{unique.Make(identity.Plain(r.Event.Source)), r.content}]
	}
	switch {
	case hasContent || before == earlier.Loaded:
		return &counts.AlreadyLoaded, ""
	case isErased || before == earlier.Erased:
		return &counts.Erased, ""
	case hasID && (r.ID == "" || (!im.update && loaded.words == wordsOf(identity.OfRecord(r.Record)))):
		if id := loaded.importID.Value(); id != "" {
			im.misread[id] = true
		}
		return &counts.AlreadyLoaded, ""
	case !hasID && before != earlier.Changed:
		return nil, doubt
	case !im.update:
		return nil, changedSinceLoaded
	}
	r.externalID = identity.UpdateID(r.externalID, r.content)
	if isErased, _ = im.erasure(*r); isErased {
		return &counts.Erased, ""
	}
	return nil, ""
}

// walk counts the rows that need no request, and passes each other row to refuse or to send.
func (im *Import) walk(
	ctx context.Context, counts *Counts, refuse func(sheet.Row, string) error, send func(sheet.Row, record) error,
) error {
	type firstUse struct {
		content identity.Digest
		line    int
	}
	seen := map[identity.Digest]firstUse{}
	for row, err := range im.table.Rows() {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		r, reason := im.read(row)
		name := identity.DigestOf(r.ID)
		if r.ID == "" {
			name = r.content ^ identity.DigestOf(r.Event.Source)
		}
		var count *int
		first, isRepeat := seen[name]
		switch {
		case reason != "":
		case isRepeat && first.content == r.content:
			count = &counts.AlreadyLoaded
		default:
			if count, reason = im.judge(row.Line, &r, counts); isRepeat && count == nil {
				reason = fmt.Sprintf(
					"id: line %d has the same id with other content; give this row an id of its own, or none",
					first.line,
				)
			}
		}
		refusedBefore := counts.Refused
		switch {
		case count != nil:
			*count++
		case reason != "":
			counts.Refused++
			err = refuse(row, reason)
		default:
			err = send(row, r)
		}
		if err != nil {
			return err
		}
		if !isRepeat && counts.Refused == refusedBefore {
			seen[name] = firstUse{content: r.content, line: row.Line}
		}
	}
	return nil
}
