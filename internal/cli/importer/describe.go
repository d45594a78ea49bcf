package importer

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"letsrealty.io/api/internal/cli/importer/cell"
	"letsrealty.io/api/internal/cli/importer/columns"
	"letsrealty.io/api/pkg/client"
)

// Describe tells how the file is being read.
func (im *Import) Describe(w io.Writer) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "Format: %s", im.table.Format)
	if im.table.Header.Line > 0 {
		fmt.Fprintf(table, ", header on line %d", im.table.Header.Line)
	}
	fmt.Fprintln(table)
	for _, row := range im.table.Top {
		if row.Line < im.table.Header.Line {
			fmt.Fprintf(table, "Above the header, not loaded: line %d: %.70q\n",
				row.Line, strings.TrimSpace(strings.Join(row.Cells, " ")))
		}
	}
	fmt.Fprintln(table, "Columns:")
	for _, c := range im.Columns {
		fmt.Fprintf(table, "  %.100q\t-> ", c.Name)
		switch whole, completes := im.CompletedBy(c); {
		case completes:
			fmt.Fprintf(table, "%s, and part of %q\n", columns.Metadata, whole.Name)
		case c.Field == columns.Date && c.Index != im.ByField[columns.Date][0].Index:
			fmt.Fprintf(table, "%s, and the date of rows without %q\n", columns.Metadata, im.ByField[columns.Date][0].Name)
		case c.Mixed:
			fmt.Fprintln(table, "phone or email")
		default:
			fmt.Fprintln(table, c.Field)
		}
	}
	_ = table.Flush() // only for people to read
	if !im.Has(columns.ID) {
		fmt.Fprintln(w, "There is no id column, so rows with the same content count as one.")
	}
	if im.Has(columns.Date) {
		order := map[cell.DateOrder]string{cell.DayFirst: "day first, ", cell.MonthFirst: "month first, "}[im.Order]
		fmt.Fprintf(w, "Dates: %sin %s unless they or their header name a zone\n", order, im.Zone)
		if im.zoneIsGuessed {
			fmt.Fprintf(w, "  That is the main time zone of %s; --timezone chooses another.\n", im.Country)
		}
	} else {
		fmt.Fprintln(w, "There is no date column, so each row is dated when it is loaded.")
	}
	givesName := func(c columns.Column) bool {
		return c.HasName || c.Field == columns.Name || c.Field == columns.LastName
	}
	if !slices.ContainsFunc(im.Columns, givesName) {
		fmt.Fprintln(w, "There is no name column; --map COLUMN=name chooses one.")
	}
	if im.Has(columns.Phone) && im.Country == "" {
		fmt.Fprintln(w, "Phones: not checked; pass --country, or set LETSREALTY_API_URL and LETSREALTY_API_KEY")
	} else if im.Has(columns.Phone) {
		fmt.Fprintf(w, "Phones: in %s unless they name a country\n", im.Country)
	}
}

// TimeFor is how long the ingest limit makes a number of rows take.
func (im *Import) TimeFor(rows int) string { return TimeFor(rows, im.perMinute) }

// TimeFor is how long rows take at a rate.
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

// WriteSummary accounts for every row of the file.
func (p Plan) WriteSummary(w io.Writer) {
	records, skipped := p.ToSend+p.AlreadyLoaded+p.Refused+p.Erased, p.Skipped
	summaries := ""
	if skipped.Summaries > 0 {
		summaries = fmt.Sprintf(", %d of totals or footer", skipped.Summaries)
	}
	for _, row := range skipped.FirstSummaries {
		fmt.Fprintf(
			w,
			"A total or a footer, not loaded: line %d: %.70q\n",
			row.Line,
			strings.TrimSpace(strings.Join(row.Cells, " ")),
		)
	}
	fmt.Fprintf(w, "The file has %s: %s, %s, %d above the header, %d empty%s\n",
		Counted(records+skipped.Headers+skipped.AboveHeader+skipped.Empty+skipped.Summaries, "row"),
		Counted(records, "record"), Counted(skipped.Headers, "header"), skipped.AboveHeader, skipped.Empty, summaries)
	if p.BadCells > 0 {
		fmt.Fprintf(w, "%s kept in metadata\n", Counted(p.BadCells, "bad cell"))
	}
}

// WriteSummary tells what the API said of the rows that it accepted.
func (r Result) WriteSummary(w io.Writer) {
	if r.PossibleDuplicates > 0 {
		fmt.Fprintf(w, "%s with a contact that another lead has; GET /v1/duplicates lists them for review\n",
			Counted(r.PossibleDuplicates, "row"))
	}
	if r.ContactsLeftOut > 0 {
		fmt.Fprintf(w, "%s kept only in an activity, because a lead has at most %d phones and %[2]d emails\n",
			Counted(r.ContactsLeftOut, "contact"), client.MaxContacts)
	}
}

// Rare lists the counts that most loads do not have, for the end of a line.
func (c Counts) Rare() (text string) {
	if c.Erased > 0 {
		text += fmt.Sprintf(", %d erased", c.Erased)
	}
	if c.Accepted > 0 {
		text += fmt.Sprintf(", %d accepted", c.Accepted)
	}
	return text
}
