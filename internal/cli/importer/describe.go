package importer

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"letsrealty.io/api/internal/cli/importer/cell"
	"letsrealty.io/api/internal/cli/importer/columns"
	"letsrealty.io/api/internal/cli/importer/sheet"
)

// Describe writes how the file is read: its format, what each column becomes, and the rules for dates and phones.
func (im *Import) Describe(w io.Writer) {
	fmt.Fprintf(w, "Format: %s", im.table.Format)
	if im.table.Header.Line > 0 {
		fmt.Fprintf(w, ", header on line %d", im.table.Header.Line)
	}
	fmt.Fprintln(w)
	for _, row := range im.table.Top {
		if row.Line < im.table.Header.Line {
			fmt.Fprintln(w, "Above the header, not loaded:", startOf(row))
		}
	}
	fmt.Fprintln(w, "Columns:")
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, c := range im.Columns {
		fmt.Fprintf(table, "  %.100q\t-> %s\n", c.Name, im.useOf(c))
	}
	_ = table.Flush() // only for people to read
	if !im.Has(columns.ID) {
		fmt.Fprintln(w, "There is no id column, so rows with the same content count as one.")
	}
	im.describeDates(w)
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

func startOf(row sheet.Row) string {
	return fmt.Sprintf("line %d: %.70q", row.Line, strings.TrimSpace(strings.Join(row.Cells, " ")))
}

func (im *Import) useOf(c columns.Column) string {
	if whole, completes := im.CompletedBy(c); completes {
		return fmt.Sprintf("%s, and part of %q", columns.Metadata, whole.Name)
	}
	if c.Mixed {
		return "phone or email"
	}
	if c.Field != columns.Date {
		return string(c.Field)
	}
	switch best := &im.ByField[columns.Date][0]; {
	case c.Index == best.Index:
		return string(columns.Date)
	case c.IsFirstContactBeside(best):
		return fmt.Sprintf("%s, where it is earlier than %q", columns.Date, best.Name)
	default:
		return fmt.Sprintf("%s, and the date of rows without %q", columns.Metadata, best.Name)
	}
}

func (im *Import) describeDates(w io.Writer) {
	if !im.Has(columns.Date) {
		fmt.Fprintln(w, "There is no date column, so each row is dated at the time of the import.")
		return
	}
	order := map[cell.DateOrder]string{cell.DayFirst: "day first, ", cell.MonthFirst: "month first, "}[im.Order]
	fmt.Fprintf(w, "Dates: %sin %s unless they or their header name a zone\n", order, im.Zone)
	if im.zoneIsGuessed {
		fmt.Fprintf(w, "  That is the main time zone of %s; --timezone chooses another.\n", im.Country)
	}
}

// writeFirstRows shows the first rows of a plan as they would be sent, so that a misread cell can be seen before it is
// imported. Phones and emails are shown as the API would store them, and dates in the file's time zone.
func (im *Import) writeFirstRows(w io.Writer, plan Plan) {
	if len(plan.firstRows) > 0 {
		fmt.Fprintln(w, "The first rows, as they would be sent:")
	}
	for _, r := range plan.firstRows {
		fmt.Fprintf(w, "  line %d\n", r.Line)
		show := func(field, value string) { fmt.Fprintf(w, "    %-8s  %s\n", field, value) }
		showText := func(field, text string) {
			if text != "" {
				show(field, quoted(text))
			}
		}
		showText("id", r.ID)
		showText("name", r.Event.Person.Name)
		for _, c := range r.Contacts {
			show(string(c.Kind), c.Value)
		}
		if when := r.Event.OccurredAt; !when.IsZero() {
			show("date", when.In(im.Zone).Format("2006-01-02 15:04:05 -07:00"))
		}
		show("type", string(r.Event.Type))
		if im.Has(columns.Source) {
			showText("source", r.Event.Source)
		}
		showText("message", r.Event.Message)
		var pairs []string
		for _, name := range slices.Sorted(maps.Keys(r.Event.Metadata)) {
			pairs = append(pairs, quoted(name)+": "+quoted(r.Event.Metadata[name]))
		}
		const mostPairs = 8
		if more := len(pairs) - mostPairs; more > 0 {
			pairs = append(pairs[:mostPairs], fmt.Sprintf("and %d more", more))
		}
		if pairs != nil {
			show("metadata", strings.Join(pairs, ", "))
		}
	}
}

// quoted makes a cell safe to print on a terminal, and shortens a long one.
func quoted(text string) string {
	const most = 80
	if len([]rune(text)) > most {
		return fmt.Sprintf("%.*q...", most, text)
	}
	return fmt.Sprintf("%q", text)
}
