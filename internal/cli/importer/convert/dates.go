package convert

import (
	"cmp"
	"strings"
	"time"

	"letsrealty.io/api/internal/cli/importer/cell"
	"letsrealty.io/api/internal/cli/importer/columns"
)

// readDate returns the row's date, or the zero time if it has none. The other date cells go to metadata.
func (d *draft) readDate() time.Time {
	dates := d.Values(d.row, columns.Date)
	if len(dates) == 0 {
		return time.Time{}
	}
	best := dates[0]
	when, fault := d.momentOf(best)
	if fault.Cause != nil {
		d.reportDate(fault)
	}
	earliest := when.At(cmp.Or(best.Zone, d.Zone))
	for _, other := range dates[1:] {
		if other.IsFirstContactBeside(best.Column) {
			when, fault := d.momentOf(other)
			if at := when.At(cmp.Or(other.Zone, d.Zone)); fault.Cause == nil && at.Before(earliest) {
				best, other = other, best
				earliest = at
			}
		}
		d.keep(other)
	}
	return earliest
}

// momentOf reads a date cell and its time of day, which can be in another column. If either cannot be read, fault has
// that cell.
func (d *draft) momentOf(date columns.Value) (when cell.Moment, fault BadCell) {
	when, _, err := cell.ParseMoment(date.Text, d.Order)
	clock := d.companion(date.TimeOfDay)
	if err != nil || clock == "" || cell.IsPlaceholder(clock) {
		return when, BadCell{Value: date, Cause: err}
	}
	column := &d.Columns[date.TimeOfDay-1]
	when, err = when.WithTime(column.TimeIn(clock))
	return when, BadCell{Value: columns.Value{Column: column, Text: clock}, Cause: err}
}

// reportDate refuses a row whose date or time is wrong, because the user can correct it. A cell without a number, such
// as "sin fecha", only says that there is none, and is counted as a bad cell.
func (d *draft) reportDate(fault BadCell) {
	if !strings.ContainsAny(fault.Text, "123456789") {
		d.keepBad(fault.Value, fault.Cause)
		return
	}
	d.reasons = append(d.reasons, reason(columns.Date, fault.Value, fault.Cause))
}

// NeedsZone reports whether a row has a date for which neither the row nor the header names a time zone.
func (c *Converter) NeedsZone(cells []string) bool {
	d := &draft{Converter: &Converter{Mapping: c.Mapping, Order: cmp.Or(c.Order, cell.DayFirst)}, row: cells}
	dates := d.Values(cells, columns.Date)
	for i, date := range dates {
		if i > 0 && !date.IsFirstContactBeside(dates[0].Column) {
			continue
		}
		if when, _ := d.momentOf(date); when.IsLocal() && date.Zone == nil {
			return true
		}
	}
	return false
}
