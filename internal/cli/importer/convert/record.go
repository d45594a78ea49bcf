// Package convert turns a row and a mapping into an event, or into the reasons why the row cannot be one.
package convert

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"letsrealty.io/api/internal/cli/importer/cell"
	"letsrealty.io/api/internal/cli/importer/columns"
	"letsrealty.io/api/internal/cli/importer/sheet"
	"letsrealty.io/api/pkg/client"
)

// A Record is a row in the form in which it is sent. The record of a refused row has as much as could be read.
type Record struct {
	Event client.Event
	// Refusal lists every reason why the row cannot be sent. It is empty for a good row.
	Refusal string
	// ID is the row's own id, if it has one.
	ID string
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

// A BadCell is a cell that cannot be read as its column requires, such as "no tiene" among phones.
type BadCell struct {
	columns.Value
	Cause error
}

// A Converter turns rows into records. It applies the API's own rules, so that a dry run finds the same refusals.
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
	// keepsPlaceholders leaves NULL and the like in the name.
	keepsPlaceholders bool
}

// Convert reads a row.
func (c *Converter) Convert(row sheet.Row) Record {
	if fault := c.shapeFault(row); fault != "" {
		return Record{Refusal: fault}
	}
	d := &draft{Converter: c, row: row.Cells}
	d.Event.Metadata = map[string]string{}
	d.keep(c.Values(d.row, columns.Metadata)...)
	d.ID = d.readID()
	d.Event.OccurredAt = d.readDate()
	d.Event.Type = d.readType()
	d.Event.Source = cmp.Or(d.single(columns.Source).Text, c.Source)
	d.Event.Message = d.readMessage()
	name := d.readName()
	phones, emails := d.readContacts()
	d.Contacts = slices.Concat(phones, emails)
	d.Event.Person = client.Person{Name: name}
	d.Event.Person.Phone, d.Event.Person.Phones = firstAndFurther(phones)
	d.Event.Person.Email, d.Event.Person.Emails = firstAndFurther(emails)
	d.check()
	d.Refusal = strings.Join(d.reasons, "; ")
	return d.Record
}

// ConvertAs115fac2 returns a row's record as release 115fac2 made it, given today's. That release left placeholders
// in names, and some name and message columns in metadata. Only those fields are read again, because phones and dates
// take most of the time.
func (c *Converter) ConvertAs115fac2(row sheet.Row, today Record) Record {
	cells := row.IdentifyingCells()
	if row.FormerCells != nil {
		today = c.Convert(sheet.Row{Cells: cells})
	}
	texts := slices.Concat(
		c.Values(cells, columns.Name),
		c.Values(cells, columns.LastName),
		c.Values(cells, columns.Message),
	)
	// A cell with a placeholder is in today's metadata.
	mayDiffer := func(v columns.Value) bool { return v.WasMetadata || today.Event.Metadata[v.Name] != "" }
	if !slices.ContainsFunc(texts, mayDiffer) {
		return today
	}
	d := &draft{Converter: c, Record: today, row: slices.Clone(cells), keepsPlaceholders: true}
	d.Event.Metadata = map[string]string{}
	maps.Copy(d.Event.Metadata, today.Event.Metadata)
	for _, text := range texts {
		delete(d.Event.Metadata, text.Name)
		if text.WasMetadata {
			d.keep(text)
			d.row[text.Index] = ""
		}
	}
	d.Event.Message = d.single(columns.Message).Text
	d.Event.Person.Name = d.readName()
	return d.Record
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

func (d *draft) refuse(c columns.Value, cause error) {
	d.reasons = append(d.reasons, reason(c.Field, c, cause))
}

// reason words one cause of a refusal, with the cell at fault.
func reason(f columns.Field, c columns.Value, cause error) string {
	return fmt.Sprintf("%s: %v (%s)", f, cause, c.Describe())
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
	c := d.single(columns.ID)
	id, err := cell.RestoreDigits(c.Text)
	if err != nil {
		d.refuse(c, err)
	}
	return id
}

func (d *draft) readMessage() string {
	c := d.single(columns.Message)
	if cell.IsPlaceholder(c.Text) {
		d.keep(c)
		return ""
	}
	return c.Text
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
		d.reasons = append(d.reasons, fmt.Sprintf("name: %v (%.40q)", errLongName, d.Event.Person.Name))
	}
	if utf8.RuneCountInString(d.Event.Source) > client.MaxSourceLength {
		d.refuse(d.single(columns.Source), fmt.Errorf("must have at most %d characters", client.MaxSourceLength))
	}
	if len(d.Contacts) == 0 {
		explained := len(d.reasons)
		for _, bad := range d.BadCells {
			if bad.Field == columns.Phone || bad.Field == columns.Email {
				d.refuse(bad.Value, bad.Cause)
			}
		}
		if len(d.reasons) == explained {
			d.reasons = append(d.reasons, "person: needs a phone or an email"+d.contactColumnsTried())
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

// contactColumnsTried ends a refusal with the columns in which no contact was found.
func (d *draft) contactColumnsTried() string {
	var names []string
	for _, c := range slices.Concat(d.ByField[columns.Phone], d.ByField[columns.Email]) {
		names = append(names, c.Name)
	}
	return " (there is none in the columns " + columns.Listed(names) + ")"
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
	}
	for i, text := range row.Cells[:min(len(c.Columns), len(row.Cells))] {
		if strings.ContainsRune(text, utf8.RuneError) {
			damaged := columns.Value{Column: &c.Columns[i], Text: text}
			return "the row has a damaged character (\uFFFD), which a wrong encoding leaves (" + damaged.Describe() + ")"
		}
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
