package main

import (
	"fmt"
	"io"
	"time"

	"letsrealty.io/api/internal/cli/importer"
	"letsrealty.io/api/internal/cli/imports"
)

// describeUndo tells a person what the undo will do, so that they can decide whether to run it.
func describeUndo(w io.Writer, u *imports.Undo, work imports.LaterWork) {
	fmt.Fprintf(w, "This removes %s from %s", importer.Counted(u.Rows, "row"), importer.Counted(u.Leads, "lead"))
	if len(u.Names) > 0 {
		fmt.Fprintf(w, ", such as %.60q", u.Names)
	}
	fmt.Fprintln(w, ".")
	fmt.Fprintln(w, "A lead with no other activity is deleted. Other leads stay, but lose the names and contacts")
	fmt.Fprintln(w, "that came only from these rows.")

	if work.Leads == 0 {
		fmt.Fprintln(w, "No notes, corrections, merges or splits were found on these leads since the import.")
	} else {
		fmt.Fprintf(w, "People have worked on %d of these leads since the import:\n", work.Leads)
	}
	for _, kind := range []struct {
		leads int
		text  string
	}{
		{work.Noted, "with notes: the lead and its notes stay. If only notes are left, it keeps its name and contacts."},
		{work.Corrected, "corrected: the corrections stay if the lead has another activity, and are deleted with it if not."},
		{work.Merged, "merged: the merge is not undone. The rows are removed from the merged lead."},
		{work.Split, "split: the split is not undone. The rows are removed from whichever lead has them now."},
	} {
		if kind.leads > 0 {
			fmt.Fprintf(w, "  %d %s\n", kind.leads, kind.text)
		}
	}
	if !work.KnownSince.IsZero() {
		fmt.Fprintf(w, "Corrections, merges and splits before %s are not counted: the API keeps changes for 30 days.\n",
			work.KnownSince.UTC().Format(time.DateOnly))
	}
}
