package importer

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"letsrealty.io/api/internal/cli/importer/convert"
	"letsrealty.io/api/internal/cli/importer/journal"
	"letsrealty.io/api/internal/cli/importer/sheet"
)

// A record is a row made ready to send, and its name in the journal.
type record struct {
	convert.Record
	journal.Identity
}

// Counts are the outcomes of a file's rows.
type Counts struct {
	Created, Matched, AlreadyLoaded, Refused int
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
	return plan, err
}

const changedSinceLoaded = "id: this source already has a record with this id and other content; " +
	"to add this row too, give it another id, or none"

// walk counts the rows that need no request, and passes each other row to refuse or to send.
func (im *Import) walk(
	ctx context.Context, counts *Counts, refuse func(sheet.Row, string) error, send func(sheet.Row, record) error,
) error {
	type firstUse struct {
		content journal.Digest
		line    int
	}
	seen, identifier := map[journal.Digest]firstUse{}, journal.NewIdentifier(im.Source, im.Mapping)
	for row, err := range im.table.Rows() {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		r := record{Identity: identifier.OfCells(row.Cells)}
		var reason string
		if r.Record, reason = im.Convert(row); reason == "" {
			r.Identity = identifier.OfRecord(r.Identity, r.Record)
		}
		name := r.Key
		if r.ID == "" {
			name = r.Content
		}
		first, repeated := seen[name]
		earlier := im.journal.Last(r.Key)
		switch {
		case im.journal.HasLoaded(row.Line, r.Identity):
			counts.AlreadyLoaded++
			continue
		case reason != "":
		case repeated && first.content != r.Content:
			reason = fmt.Sprintf("id: line %d has the same id with other content; give this row an id of its own, or none",
				first.line)
		case earlier.State == journal.Loaded:
			reason = changedSinceLoaded
		case repeated && earlier.State != journal.Refused:
			counts.AlreadyLoaded++
			continue
		}
		if reason != "" {
			counts.Refused++
			err = refuse(row, reason)
		} else {
			seen[name] = firstUse{content: r.Content, line: row.Line}
			err = send(row, r)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
