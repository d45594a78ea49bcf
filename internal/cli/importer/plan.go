package importer

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"letsrealty.io/api/internal/cli/importer/sheet"
)

// Counts says how many of a file's rows had each outcome.
type Counts struct {
	// Created rows made a new lead, and Matched rows added an activity to a known person.
	Created, Matched int
	// AlreadyLoaded rows were sent by an earlier run.
	AlreadyLoaded int
	// Repeated rows are copies of a row higher up in the file, which this run sends.
	Repeated int
	// Refused rows go to the rejects file.
	Refused int
	// Erased rows are those of erased people.
	Erased int
	// Accepted rows were sent with an ingest key, which is not told what became of them.
	Accepted int
	// ToSend counts the rows that an import would send. Only a [Plan] has it.
	ToSend int
}

// A Plan is what an import would do.
type Plan struct {
	Counts
	// Skipped counts the rows that are not records, such as titles and totals.
	Skipped sheet.Skipped
	// BadCells counts the cells that cannot be read and go to metadata, in the rows to send.
	BadCells int
	Warnings []string
	// firstRows are the first rows to send.
	firstRows []record
}

// previewRows is how many rows a dry run shows.
const previewRows = 5

// Plan reads the whole file, and sends nothing. It lists on refusals the rows that would be refused. It fails if rows
// are already there under another source, which is usually a mistyped --source, so call it before [Import.Load].
func (im *Import) Plan(ctx context.Context, refusals io.Writer) (Plan, error) {
	var plan Plan
	var otherSource string
	var underOtherSource int
	found := newFindings(im.now)
	refuse := func(r record) error {
		fmt.Fprintf(refusals, "  line %d: %s\n", r.Line, r.Refusal)
		return nil
	}
	err := im.walk(ctx, &plan.Counts, refuse, func(r record) error {
		plan.ToSend++
		found.add(r)
		if source := im.otherSourceOf(r); source != "" {
			otherSource = source
			underOtherSource++
		}
		if len(plan.firstRows) < previewRows {
			plan.firstRows = append(plan.firstRows, r)
		}
		return nil
	})
	if err != nil {
		return Plan{}, fmt.Errorf("%s: %w", im.path, err)
	}
	if underOtherSource > 0 {
		return Plan{}, fmt.Errorf("%s: %s already loaded under another source, %q. If that was a mistake, undo it first: "+
			"see `letsrealty imports list`. To import them under this source too, pass --allow-other-source",
			im.path, Counted(underOtherSource, "row"), otherSource)
	}
	plan.Skipped = im.table.Skipped
	plan.BadCells = found.badCells()
	plan.Warnings = append(found.warnings(im.Mapping), im.historyWarnings()...)
	return plan, nil
}

func (im *Import) historyWarnings() (warnings []string) {
	if len(im.readDifferently) > 0 {
		ids := strings.Join(slices.Sorted(maps.Keys(im.readDifferently)), " ")
		warnings = append(warnings, "an earlier import read some rows in another way, and they stay as it read them. "+
			"To import them as they are read now, first run: letsrealty imports undo "+ids)
	}
	if im.cannotRead {
		warnings = append(warnings, "an ingest key cannot ask what has been imported or erased, so every row is sent. "+
			"The API recognises a row only by its id, even if its content differs. If an earlier import took another "+
			"column for the id, use a full key")
	}
	return warnings
}
