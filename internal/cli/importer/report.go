package importer

import (
	"context"
	"fmt"
	"io"

	"letsrealty.io/api/pkg/client"
)

// DryRun writes how the file is read and what an import would do, and sends nothing. It returns an error if any row
// would be refused.
func (im *Import) DryRun(ctx context.Context, w io.Writer) error {
	im.Describe(w)
	fmt.Fprintln(w, "Rows that would be refused:")
	plan, err := im.Plan(ctx, w)
	if err != nil {
		return err
	}
	if plan.Refused == 0 {
		fmt.Fprintln(w, "  none")
	}
	im.writeFirstRows(w, plan)
	im.writePlan(w, plan)
	plan.WriteSummary(w)
	fmt.Fprintln(w, "Dry run: nothing was written.")
	if plan.Refused > 0 {
		return fmt.Errorf("%s would be refused", Counted(plan.Refused, "row"))
	}
	return nil
}

// Announce writes how the file is read and what [Import.Load] is about to do, and returns that plan.
func (im *Import) Announce(ctx context.Context, w io.Writer) (Plan, error) {
	im.Describe(w)
	plan, err := im.Plan(ctx, io.Discard)
	if err == nil {
		im.writePlan(w, plan)
	}
	return plan, err
}

func (im *Import) writePlan(w io.Writer, plan Plan) {
	for _, warning := range plan.Warnings {
		fmt.Fprintln(w, "Warning:", warning)
	}
	fmt.Fprintf(w, "%d to send (%s), %d already loaded, %d to refuse%s\n",
		plan.ToSend, im.TimeFor(plan.ToSend), plan.AlreadyLoaded, plan.Refused, plan.rare())
}

// Report writes what became of the file's rows. Scripts read its last line, which has the counts.
func (r Result) Report(w io.Writer, plan Plan) {
	plan.WriteSummary(w)
	if r.PossibleDuplicates > 0 {
		fmt.Fprintf(w, "%s with a contact that another lead has; GET /v1/duplicates lists them for review\n",
			Counted(r.PossibleDuplicates, "row"))
	}
	if r.ContactsLeftOut > 0 {
		fmt.Fprintf(w, "%s kept only in an activity, because a lead has at most %d phones and %[2]d emails\n",
			Counted(r.ContactsLeftOut, "contact"), client.MaxContacts)
	}
	fmt.Fprintf(w, "%d created, %d matched, %d already loaded, %d refused%s\n",
		r.Created, r.Matched, r.AlreadyLoaded, r.Refused, r.rare())
}

// TimeFor estimates how long this import takes to send a number of rows, such as "about 5 min".
func (im *Import) TimeFor(rows int) string { return TimeFor(rows, im.perMinute) }

// TimeFor estimates how long a number of rows take at a rate, such as "about 5 min".
func TimeFor(rows, perMinute int) string {
	minutes := (rows + perMinute - 1) / perMinute
	switch {
	case minutes <= 1:
		return "under a minute"
	case minutes < 60:
		return fmt.Sprintf("about %d min", minutes)
	}
	return fmt.Sprintf("about %d h %d min", minutes/60, minutes%60)
}

// WriteSummary accounts for every row of the file: records, headers, titles, empty rows and totals.
func (p Plan) WriteSummary(w io.Writer) {
	skipped := p.Skipped
	for _, row := range skipped.FirstSummaries {
		fmt.Fprintln(w, "A total or a footer, not loaded:", startOf(row))
	}
	records := p.ToSend + p.AlreadyLoaded + p.Repeated + p.Refused + p.Erased
	rows := records + skipped.Headers + skipped.AboveHeader + skipped.Empty + skipped.Summaries
	fmt.Fprintf(w, "The file has %s: %s, %s, %d above the header, %d empty",
		Counted(rows, "row"), Counted(records, "record"), Counted(skipped.Headers, "header"),
		skipped.AboveHeader, skipped.Empty)
	if skipped.Summaries > 0 {
		fmt.Fprintf(w, ", %d of totals or footer", skipped.Summaries)
	}
	fmt.Fprintln(w)
	if p.BadCells > 0 {
		fmt.Fprintf(w, "%s kept in metadata\n", Counted(p.BadCells, "bad cell"))
	}
}

// rare returns the counts that most imports do not have, such as ", 2 erased", to end a line of counts with.
func (c Counts) rare() (text string) {
	if c.Repeated > 0 {
		text += fmt.Sprintf(", %d repeated", c.Repeated)
	}
	if c.Erased > 0 {
		text += fmt.Sprintf(", %d erased", c.Erased)
	}
	if c.Accepted > 0 {
		text += fmt.Sprintf(", %d accepted", c.Accepted)
	}
	return text
}
