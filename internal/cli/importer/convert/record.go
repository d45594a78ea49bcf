// Package convert turns a row and a mapping into an event, or into the reasons why the row cannot be one.
package convert

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"letsrealty.io/api/internal/cli/importer/cell"
	"letsrealty.io/api/internal/cli/importer/columns"
	"letsrealty.io/api/internal/cli/importer/sheet"
	"letsrealty.io/api/pkg/client"
)

// A Record is a row made ready to send.
type Record struct {
	Event client.Event
	// ID is the row's own id, if it has one.
	ID string
	// WrittenAt is the row's date, held in UTC if it named no zone.
	WrittenAt time.Time
	// Contacts are the phones and then the emails.
	Contacts []Contact
	// BadCells could not be read, and are kept in metadata.
	BadCells []BadCell
}

// A Contact is one phone or email of a row.
type Contact struct {
	cell.Contact
	Column *columns.Column
}

// A BadCell is not what its column should hold.
type BadCell struct {
	columns.Value
	Cause error
}

// A Converter makes records by the rules that the API will apply to them.
type Converter struct {
	columns.Mapping
	Source string
	// Country is empty in a dry run that does not know it. Phones then go unchecked.
	Country string
	Order   cell.DateOrder
	Zone    *time.Location
}

// A draft is a row on its way to becoming a record.
type draft struct {
	*Converter
	Record
	row     []string
	reasons []string
	// emailsBesideName count only in a row that has no others.
	emailsBesideName []Contact
}

// Convert returns a record, or every reason why the row cannot be one.
func (c *Converter) Convert(row sheet.Row) (Record, string) {
	if fault := c.shapeFault(row); fault != "" {
		return Record{}, fault
	}
	d := &draft{Converter: c, row: row.Cells}
	d.Event.Metadata = map[string]string{}
	d.keep(c.Values(d.row, columns.Metadata)...)
	id := d.readID()
	when, zone := d.readDate()
	d.Event.OccurredAt, d.Event.Type = when.At(zone), d.readType()
	d.Event.Source = cmp.Or(d.single(columns.Source).Text, c.Source)
	d.Event.Message = d.single(columns.Message).Text
	name := d.readName()
	phones, emails := d.readContacts()
	d.Contacts = slices.Concat(phones, emails)
	d.Event.Person = client.Person{Name: name}
	d.Event.Person.Phone, d.Event.Person.Phones = firstAndFurther(phones)
	d.Event.Person.Email, d.Event.Person.Emails = firstAndFurther(emails)
	if d.check(); len(d.reasons) > 0 {
		return Record{}, strings.Join(d.reasons, "; ")
	}
	d.ID, d.WrittenAt = id, when.Time
	return d.Record, ""
}

// keep puts cells in metadata, so that nothing of the row is dropped.
func (d *draft) keep(cells ...columns.Value) {
	for _, c := range cells {
		d.Event.Metadata[c.Name] = c.Text
	}
}

func (d *draft) keepBad(c columns.Value, cause error) {
	d.keep(c)
	d.BadCells = append(d.BadCells, BadCell{Value: c, Cause: cause})
}

func (d *draft) refuse(f columns.Field, err error) {
	if err != nil {
		d.reasons = append(d.reasons, fmt.Sprintf("%s: %v", f, err))
	}
}

// single returns the best value of a field, and keeps the others. An id or a message that --map gives several
// columns is all of them, joined.
func (d *draft) single(f columns.Field) (best columns.Value) {
	for i, c := range d.Values(d.row, f) {
		switch {
		case i == 0:
			best = c
		case c.Chosen && (f == columns.ID || f == columns.Message):
			best.Text += " " + c.Text
		default:
			d.keep(c)
		}
	}
	return best
}

func (d *draft) readID() string {
	d.keep(d.Values(d.row, columns.ID)...)
	id, err := cell.RestoreDigits(d.single(columns.ID).Text)
	d.refuse(columns.ID, err)
	return id
}

// readDate refuses a date that is wrong, because it can be corrected, but not a cell that says there is none.
// It also returns the zone of a date that names none.
func (d *draft) readDate() (cell.Moment, *time.Location) {
	c := d.single(columns.Date)
	if c.Text == "" {
		return cell.Moment{}, d.Zone
	}
	when, _, err := cell.ParseMoment(c.Text, d.Order)
	if clock := d.companion(c.TimeOfDay); clock != "" {
		if timed, _, err := cell.ParseMoment(c.Text+" "+clock, d.Order); err == nil {
			when = timed
		}
	}
	if err != nil && !strings.ContainsAny(c.Text, "123456789") {
		d.keepBad(c, err)
	} else {
		d.refuse(columns.Date, err)
	}
	return when, cmp.Or(c.Zone, d.Zone)
}

// NeedsZone tells whether a row has a date for which neither the row nor the header names a zone.
func (c *Converter) NeedsZone(cells []string) bool {
	d := &draft{Converter: &Converter{Mapping: c.Mapping, Order: cmp.Or(c.Order, cell.DayFirst)}, row: cells}
	d.Event.Metadata = map[string]string{}
	when, zone := d.readDate()
	return when.IsLocal() && zone == nil
}

func (d *draft) readType() client.EventType {
	c := d.single(columns.Type)
	eventType, err := cell.ParseType(c.Text)
	if err != nil {
		d.keepBad(c, err)
	}
	return eventType
}

// check applies the API's limits.
func (d *draft) check() {
	if utf8.RuneCountInString(d.Event.Person.Name) > client.MaxNameLength {
		d.refuse(columns.Name, errLongName)
	}
	if utf8.RuneCountInString(d.Event.Source) > client.MaxSourceLength {
		d.refuse(columns.Source, fmt.Errorf("must have at most %d characters", client.MaxSourceLength))
	}
	if len(d.Contacts) == 0 {
		explained := len(d.reasons)
		for _, bad := range d.BadCells {
			if bad.Field == columns.Phone || bad.Field == columns.Email {
				d.refuse(bad.Field, bad.Cause)
			}
		}
		if len(d.reasons) == explained {
			d.reasons = append(d.reasons, "person: needs a phone or an email")
		}
	}
	// Escaping makes a byte six at most, so few rows have to be measured.
	if 6*d.rowBytes() < client.MaxBodyBytes/2 {
		return
	}
	if size := encodedSize(d.Event); size > client.MaxBodyBytes {
		d.reasons = append(d.reasons,
			fmt.Sprintf("the row takes %d bytes, and the API accepts %d", size, client.MaxBodyBytes))
	}
}

// rowBytes counts each cell with its header, twice, since it can be in metadata too.
func (d *draft) rowBytes() (size int) {
	for i, text := range d.row[:min(len(d.row), len(d.Columns))] {
		if text != "" {
			size += 2*len(text) + len(d.Columns[i].Name) + 1
		}
	}
	return size
}

func (c *Converter) shapeFault(row sheet.Row) string {
	beyondHeader := row.Cells[min(len(c.Columns), len(row.Cells)):]
	for _, i := range row.Uncalculated {
		if i >= len(c.Columns) || c.Columns[i].Field != columns.Ignore {
			return fmt.Sprintf(
				"the cell %s has a formula that was never calculated: open the file in a spreadsheet, and save it",
				row.CellName(i),
			)
		}
	}
	switch {
	case row.Fault != "":
		return row.Fault
	case strings.TrimSpace(strings.Join(beyondHeader, "")) != "":
		return fmt.Sprintf("the row has %d cells and the header %d, so its columns may have shifted",
			len(row.Cells), len(c.Columns))
	case row.IsInOneCell(len(c.Columns)):
		return "the whole row is in one cell: give each value a column of its own"
	case slices.ContainsFunc(row.Cells, func(text string) bool { return strings.ContainsRune(text, utf8.RuneError) }):
		return "the row has a damaged character (\uFFFD), which a wrong encoding leaves: correct it"
	}
	return ""
}

// encodedSize is the size of the body that the client would send.
func encodedSize(event client.Event) int {
	var body strings.Builder
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(event) // text, and a time that cell.ParseMoment has bounded
	return body.Len()
}
