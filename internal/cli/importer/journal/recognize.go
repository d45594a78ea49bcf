package journal

import (
	"context"

	"letsrealty.io/api/internal/cli/importer/journal/released"
	"letsrealty.io/api/pkg/client"
)

// Flags are those of the command that the released mappings depend on.
type Flags = released.Flags

// A releasedRow is a row that an earlier release loaded, or had in flight.
type releasedRow struct {
	Entry
	// events are what may have been sent, for a row in flight.
	events []client.Event
}

// Recognize finds the rows of a file that an earlier release has noted under its own mapping.
func (j *Journal) Recognize(ctx context.Context, flags Flags) error {
	if j.header.Format != firstFormat {
		return nil
	}
	j.released = map[int]releasedRow{}
	return released.Read(ctx, flags, func(line int, r released.Reading) {
		entry, known := j.entries[r.Key], j.released[line]
		switch {
		case entry.Content != r.Content || known.State == Loaded:
		case entry.State == Loaded:
			j.released[line] = releasedRow{Entry: entry}
		case entry.State == Sending:
			j.released[line] = releasedRow{Entry: entry, events: append(known.events, r.Event)}
		}
	})
}
