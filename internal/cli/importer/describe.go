package importer

import (
	"fmt"
	"io"
	"text/tabwriter"
)

// Describe tells how the file is being read.
func (im *Import) Describe(w io.Writer) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "Format: %s", im.table.Format)
	if im.table.Header.Line > 0 {
		fmt.Fprintf(table, ", header on line %d", im.table.Header.Line)
	}
	fmt.Fprintln(table, "\nColumns:")
	for _, c := range im.columns {
		fmt.Fprintf(table, "  %q\t-> %s\n", c.name, c.field)
	}
	_ = table.Flush() // only for people to read
	if !im.has(fieldID) {
		fmt.Fprintln(w, "There is no id column, so rows with the same content count as one.")
	}
	if im.has(fieldDate) {
		order := map[dateOrder]string{dayFirst: "day first, ", monthFirst: "month first, "}[im.order]
		fmt.Fprintf(w, "Dates: %sin %s unless they name a zone\n", order, im.zone)
	}
	if im.has(fieldPhone) && im.country == "" {
		fmt.Fprintln(w, "Phones: not checked; pass --country, or set LETSREALTY_API_URL and LETSREALTY_API_KEY")
	} else if im.has(fieldPhone) {
		fmt.Fprintf(w, "Phones: in %s unless they name a country\n", im.country)
	}
	if im.journal.path != "" {
		fmt.Fprintf(w, "Journal: %s\n", im.journal.path)
	}
}

// TimeFor is how long the ingest limit makes a number of rows take.
func (im *Import) TimeFor(rows int) string {
	minutes := (rows + im.perMinute - 1) / im.perMinute
	switch {
	case minutes <= 1:
		return "under a minute"
	case minutes < 60:
		return fmt.Sprintf("about %d min", minutes)
	}
	return fmt.Sprintf("about %d h %d min", minutes/60, minutes%60)
}
