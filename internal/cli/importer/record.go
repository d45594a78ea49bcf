package importer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"letsrealty.io/api/internal/cli/importer/sheet"
	"letsrealty.io/api/internal/leads/contact"
	"letsrealty.io/api/pkg/client"
)

// A record is a row made ready to send.
type record struct {
	event client.Event
	// key comes from the source and the record's id, or else its content.
	key     digest
	content digest
	// contacts are the phones and then the emails.
	contacts []contactValue
	// badCells could not be read, and are kept in metadata.
	badCells []badCell
	// first is the same row as the first release read it, when a load resumes from that release's journal.
	first *record
}

type badCell struct {
	cell
	cause error
}

func (r record) idempotencyKey() string { return fmt.Sprintf("import-%x", r.key[:]) }

// A converter makes records by the rules that the API will apply to them.
type converter struct {
	mapping
	source string
	// country is empty in a dry run that does not know it. Phones then go unchecked.
	country string
	order   dateOrder
	zone    *time.Location
}

// A draft is a row on its way to becoming a record.
type draft struct {
	*converter
	record
	row     []string
	reasons []string
}

// convert returns a record, or every reason why the row cannot be one.
func (c *converter) convert(row sheet.Row) (record, string) {
	if fault := c.shapeFault(row); fault != "" {
		return record{}, fault
	}
	d := &draft{converter: c, row: row.Cells}
	d.event.Metadata = map[string]string{}
	d.keep(c.cells(d.row, fieldMetadata)...)
	id := d.readID()
	when, zone := d.readDate()
	d.event.OccurredAt, d.event.Type = when.in(zone), d.readType()
	d.event.Source = cmp.Or(d.single(fieldSource).text, c.source)
	d.event.Message = d.single(fieldMessage).text
	name, unused := joinName(c.cells(d.row, fieldName), c.cells(d.row, fieldLastName))
	d.keep(unused...)
	phones, emails := d.readContacts(fieldPhone), d.readContacts(fieldEmail)
	d.contacts = slices.Concat(phones, emails)
	d.event.Person = client.Person{Name: name}
	d.event.Person.Phone, d.event.Person.Phones = firstAndFurther(phones)
	d.event.Person.Email, d.event.Person.Emails = firstAndFurther(emails)
	if d.check(); len(d.reasons) > 0 {
		return record{}, strings.Join(d.reasons, "; ")
	}

	// Digests are of normalised values, so that a file saved again or another --timezone gives the same keys.
	var phoneValues, emailValues []string
	for _, phone := range phones {
		phoneValues = append(phoneValues, phone.value)
	}
	for _, email := range emails {
		emailValues = append(emailValues, strings.ToLower(email.text))
	}
	values := []any{
		name,
		strings.Join(phoneValues, " "),
		strings.Join(emailValues, " "),
		d.event.Type,
		d.event.Message,
		when.Time,
		d.event.Metadata,
	}
	if d.event.Source != c.source {
		values = append(values, d.event.Source)
	}
	d.content = digestOf(values...)
	d.key = digestOf(c.source, "content", d.content)
	if id != "" {
		d.key = digestOf(c.source, "id", id)
	}
	return d.record, ""
}

// keep puts cells in metadata, so that nothing of the row is dropped.
func (d *draft) keep(cells ...cell) {
	for _, c := range cells {
		d.event.Metadata[c.name] = c.text
	}
}

func (d *draft) keepBad(c cell, cause error) {
	d.keep(c)
	d.badCells = append(d.badCells, badCell{cell: c, cause: cause})
}

func (d *draft) refuse(f field, err error) {
	if err != nil {
		d.reasons = append(d.reasons, fmt.Sprintf("%s: %v", f, err))
	}
}

// single returns the best value of a field, and keeps the others. An id or a message that --map gives several
// columns is all of them, joined.
func (d *draft) single(f field) (best cell) {
	for i, c := range d.cells(d.row, f) {
		switch {
		case i == 0:
			best = c
		case c.chosen && (f == fieldID || f == fieldMessage):
			best.text += " " + c.text
		default:
			d.keep(c)
		}
	}
	return best
}

func (d *draft) readID() string {
	d.keep(d.cells(d.row, fieldID)...)
	id, err := restoreDigits(d.single(fieldID).text)
	d.refuse(fieldID, err)
	return id
}

// readDate refuses a date that is wrong, because it can be corrected, but not a cell that says there is none.
// It also returns the zone of a date that names none.
func (d *draft) readDate() (moment, *time.Location) {
	c := d.single(fieldDate)
	if c.text == "" {
		return moment{}, d.zone
	}
	when, _, err := parseMoment(c.text, d.order)
	if clock := d.companion(c.timeOfDay); clock != "" {
		if timed, _, err := parseMoment(c.text+" "+clock, d.order); err == nil {
			when = timed
		}
	}
	if err != nil && !strings.ContainsAny(c.text, "123456789") {
		d.keepBad(c, err)
	} else {
		d.refuse(fieldDate, err)
	}
	return when, cmp.Or(c.zone, d.zone)
}

func (d *draft) readType() client.EventType {
	c := d.single(fieldType)
	eventType, err := parseType(c.text)
	if err != nil {
		d.keepBad(c, err)
	}
	return eventType
}

// readContacts returns a row's phones, mobiles first, or its emails.
func (d *draft) readContacts(f field) (all []contactValue) {
	for _, c := range d.cells(d.row, f) {
		if slices.Contains(words(d.companion(c.label)), "fax") {
			d.keep(c)
			continue
		}
		var in cellContacts
		if f == fieldPhone {
			in = d.phonesWithCodes(c)
		} else {
			in = emailsIn(c.text)
		}
		if in.fault != nil {
			d.keepBad(c, in.fault)
		} else if in.annotated {
			d.keep(c)
		}
		for _, found := range in.found {
			if found.column = c.column; len(all) > client.MaxFurtherContacts {
				d.keepBad(c, fmt.Errorf("does not fit: an event has at most %d", client.MaxFurtherContacts+1))
				break
			}
			if !slices.ContainsFunc(all, func(other contactValue) bool { return other.value == found.value }) {
				all = append(all, found)
			}
		}
	}
	if f == fieldEmail || len(all) < 2 {
		return all
	}
	var mobiles, others []contactValue
	for _, phone := range all {
		if phone.column.mobile || header(words(d.companion(phone.column.label))).has(mobileWords) ||
			contact.IsMobile(phone.value) {
			mobiles = append(mobiles, phone)
		} else {
			others = append(others, phone)
		}
	}
	return append(mobiles, others...)
}

func firstAndFurther(contacts []contactValue) (string, client.Contacts) {
	var texts []string
	for _, c := range contacts {
		texts = append(texts, c.text)
	}
	if len(texts) == 0 {
		return "", client.Contacts{}
	}
	return texts[0], client.NewContacts(texts[1:]...)
}

// check applies the API's limits.
func (d *draft) check() {
	if utf8.RuneCountInString(d.event.Person.Name) > client.MaxNameLength {
		d.refuse(fieldName, fmt.Errorf("must have at most %d characters", client.MaxNameLength))
	}
	if utf8.RuneCountInString(d.event.Source) > client.MaxSourceLength {
		d.refuse(fieldSource, fmt.Errorf("must have at most %d characters", client.MaxSourceLength))
	}
	if len(d.contacts) == 0 {
		explained := len(d.reasons)
		for _, bad := range d.badCells {
			if bad.field == fieldPhone || bad.field == fieldEmail {
				d.refuse(bad.field, bad.cause)
			}
		}
		if len(d.reasons) == explained {
			d.reasons = append(d.reasons, "person: needs a phone or an email")
		}
	}
	if size := encodedSize(d.event); size > client.MaxBodyBytes {
		d.reasons = append(d.reasons,
			fmt.Sprintf("the row takes %d bytes, and the API accepts %d", size, client.MaxBodyBytes))
	}
}

func (c *converter) shapeFault(row sheet.Row) string {
	beyondHeader := row.Cells[min(len(c.columns), len(row.Cells)):]
	switch {
	case row.Fault != "":
		return row.Fault
	case strings.TrimSpace(strings.Join(beyondHeader, "")) != "":
		return fmt.Sprintf("the row has %d cells and the header %d, so its columns may have shifted",
			len(row.Cells), len(c.columns))
	case slices.ContainsFunc(row.Cells, func(cell string) bool { return strings.ContainsRune(cell, utf8.RuneError) }):
		return "the row has a damaged character (\uFFFD): correct it, or check --encoding"
	}
	return ""
}

// encodedSize is the size of the body that the client would send.
func encodedSize(event client.Event) int {
	var body strings.Builder
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(event) // text, and a time that parseMoment has bounded
	return body.Len()
}
