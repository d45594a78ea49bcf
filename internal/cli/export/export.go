// Package export writes an agency's leads and activities as JSON Lines or as an Excel workbook.
//
// The agency keeps working while it is exported, and a merge or a split can move an activity from a lead that has not
// been read yet to a lead that has. So an export takes three steps, whether its [Source] is the table or the API:
//
//  1. List all the leads and all the activities into a temporary file.
//  2. Read again the leads that were merged, split or erased meanwhile, until no such move overlaps a reading.
//  3. Write the latest reading of each lead, followed by its activities.
//
// Every activity that exists throughout the export is therefore written exactly once. Memory use does not depend on
// the size of the agency.
package export

import (
	"context"
	"fmt"
	"io"
	"iter"
)

// Options say what to export, and in which format.
type Options struct {
	// Format is [JSONLines] by default.
	Format Format
	// LeadID, if it is not nil, limits the export to one lead.
	LeadID *string
}

// A Format writes records to a file. It receives each lead followed by that lead's activities, both newest first.
type Format func(w io.Writer, records iter.Seq2[Record, error]) error

// Run exports the source's data to w. It writes nothing until it has read everything.
func Run(ctx context.Context, w io.Writer, source Source, options Options) error {
	if err := run(ctx, w, source, options); err != nil {
		return fmt.Errorf("the export is incomplete: %w", err)
	}
	return nil
}

func run(ctx context.Context, w io.Writer, source Source, options Options) error {
	s, err := newSnapshot(ctx, source)
	if err != nil {
		return err
	}
	defer s.close()
	if options.LeadID == nil {
		err = s.readAll(ctx)
	} else {
		err = s.readOne(ctx, *options.LeadID)
	}
	if err != nil {
		return err
	}
	if options.Format == nil {
		return JSONLines(w, s.records())
	}
	return options.Format(w, s.records())
}
