package released

import (
	"cmp"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"letsrealty.io/api/internal/cli/importer/sheet"
	"letsrealty.io/api/internal/leads/contact"
	"letsrealty.io/api/pkg/client"
)

const maxFurtherContacts = 10

// A converter makes records by the rules that the API will apply to them.
type converter struct {
	mapping
	source  string
	country string
	order   dateOrder
	zone    *time.Location
}

// A draft is a row on its way to becoming a record.
type draft struct {
	*converter
	Reading
	row       []string
	isRefused bool
}

// convert returns what the second release made of a row, unless it refused the row for its id or its date.
func (c *converter) convert(row sheet.Row) (Reading, bool) {
	d := &draft{converter: c, row: row.Cells}
	d.Event.Metadata = map[string]string{}
	d.keep(c.cells(d.row, fieldMetadata)...)
	id := d.readID()
	when, zone := d.readDate()
	d.Event.OccurredAt, d.Event.Type = when.in(zone), d.readType()
	d.Event.Source = cmp.Or(d.single(fieldSource).text, c.source)
	d.Event.Message = d.single(fieldMessage).text
	names, surnames := c.cells(d.row, fieldName), c.cells(d.row, fieldLastName)
	// The release refused such a name too, but only after work that grew with the square of its length.
	if slices.ContainsFunc(slices.Concat(names, surnames), func(c cell) bool { return len(c.text) > 4000 }) {
		return Reading{}, false
	}
	name, unused := joinName(names, surnames)
	d.keep(unused...)
	phones, emails := d.readContacts(fieldPhone), d.readContacts(fieldEmail)
	d.Event.Person = client.Person{Name: name}
	d.Event.Person.Phone, d.Event.Person.Phones = firstAndFurther(phones)
	d.Event.Person.Email, d.Event.Person.Emails = firstAndFurther(emails)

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
		d.Event.Type,
		d.Event.Message,
		when.Time,
		d.Event.Metadata,
	}
	if d.Event.Source != c.source {
		values = append(values, d.Event.Source)
	}
	d.Content = digestOf(values...)
	d.Key = digestOf(c.source, "content", hex.EncodeToString(d.Content[:]))
	if id != "" {
		d.Key = digestOf(c.source, "id", id)
	}
	return d.Reading, !d.isRefused
}

// keep puts cells in metadata, so that nothing of the row is dropped.
func (d *draft) keep(cells ...cell) {
	for _, c := range cells {
		d.Event.Metadata[c.name] = c.text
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
	d.isRefused = d.isRefused || err != nil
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
		d.keep(c)
	} else {
		d.isRefused = d.isRefused || err != nil
	}
	return when, cmp.Or(c.zone, d.zone)
}

func (d *draft) readType() client.EventType {
	c := d.single(fieldType)
	eventType, err := parseType(c.text)
	if err != nil {
		d.keep(c)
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
		if in.fault != nil || in.annotated {
			d.keep(c)
		}
		for _, found := range in.found {
			if found.column = c.column; len(all) > maxFurtherContacts {
				d.keep(c)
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

func firstAndFurther(contacts []contactValue) (string, []string) {
	var texts []string
	for _, c := range contacts {
		texts = append(texts, c.text)
	}
	if len(texts) == 0 {
		return "", nil
	}
	return texts[0], texts[1:]
}

// joinName builds a name from the cells of a row's name columns and surname columns, each in order of rank.
// It also returns the cells that the name leaves out.
func joinName(names, surnames []cell) (name string, unused []cell) {
	var given, whole, title, middle, last string
	for _, c := range names {
		switch {
		case c.chosen:
			given = strings.TrimSpace(given + " " + c.text)
		case c.rank <= rankBareName && given == "":
			given = c.text
		case c.rank <= rankPerson:
			whole = cmp.Or(whole, c.text)
		case c.rank == rankLeadTitle:
			title = cmp.Or(title, c.text)
		default:
			middle = cmp.Or(middle, c.text)
		}
	}
	for i, c := range surnames {
		if i == 0 || c.chosen || c.rank != surnames[i-1].rank {
			last = strings.TrimSpace(last + " " + c.text)
		}
	}
	switch {
	case given != "" && last != "":
		name = given
	case whole != "" && hasWordsOf(whole, given):
		name = whole
	case given == "" && hasWordsOf(title, last):
		name = title
	default:
		name = given
	}
	// A first name of one word has no surname in it, so that Martín Martín keeps both.
	if name != given || len(strings.Fields(name)) > 1 {
		middle, last = notRepeating(name, middle), notRepeating(name, last)
	}
	name = strings.Join(strings.Fields(name+" "+middle+" "+last), " ")
	if len(names)+len(surnames) > 1 {
		unused = slices.DeleteFunc(slices.Concat(names, surnames), func(c cell) bool { return hasWordsOf(name, c.text) })
	}
	return name, unused
}

func hasWordsOf(text, part string) bool {
	all, wanted := words(norm.NFKC.String(text)), words(norm.NFKC.String(part))
	return !slices.ContainsFunc(wanted, func(word string) bool { return !slices.Contains(all, word) })
}

// notRepeating drops the start of a surname that the name has already.
func notRepeating(name, surname string) string {
	parts := strings.Fields(surname)
	for n := len(parts); n > 0; n-- {
		if start := strings.Join(parts[:n], " "); len(words(start)) > 0 && hasWordsOf(name, start) {
			return strings.Join(parts[n:], " ")
		}
	}
	return surname
}
