package importer

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"letsrealty.io/api/internal/cli/importer/sheet"
	"letsrealty.io/api/internal/leads/contact"
	"letsrealty.io/api/pkg/client"
)

// A digest names a row or its content. Journals hold them, so their making must not change.
type digest [16]byte

func digestOf(values ...any) digest {
	encoded, _ := json.Marshal(values) // text, times and maps of text, which it sorts
	sum := sha256.Sum256(encoded)
	return digest(sum[:len(digest{})])
}

func (d digest) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, d[:]), nil }

func (d *digest) UnmarshalText(text []byte) error {
	if len(text) != 2*len(d) {
		return hex.ErrLength
	}
	_, err := hex.Decode(d[:], text)
	return err
}

// A record is a row made ready to send.
type record struct {
	event client.Event
	// key comes from the source and the record's id, or else its content.
	key     digest
	content digest
}

func (r record) idempotencyKey() string { return fmt.Sprintf("import-%x", r.key[:]) }

// A converter makes records by the rules that the API will apply to them.
type converter struct {
	mapping
	source string
	// country is empty in a dry run that does not know it; phones then go unchecked.
	country string
	order   dateOrder
	zone    *time.Location
}

// convert returns a record, or every reason why the row cannot be one.
func (c converter) convert(row sheet.Row) (record, string) {
	if fault := c.shapeFault(row); fault != "" {
		return record{}, fault
	}
	values, metadata := c.values(row.Cells)
	var reasons []string
	refuse := func(f field, err error) {
		if err != nil {
			reasons = append(reasons, fmt.Sprintf("%s: %v", f, err))
		}
	}
	id, err := restoreDigits(values[fieldID])
	refuse(fieldID, err)
	phone, phoneErr := restoreDigits(values[fieldPhone])
	refuse(fieldPhone, phoneErr)
	eventType, err := parseType(values[fieldType])
	refuse(fieldType, err)
	var when moment
	if values[fieldDate] != "" {
		when, _, err = parseMoment(values[fieldDate], c.order)
		refuse(fieldDate, err)
	}
	person := client.Person{Name: strings.TrimSpace(values[fieldName] + " " + values[fieldLastName]), Phone: phone, Email: values[fieldEmail]}
	event := client.Event{
		Source: c.source, Type: eventType, Person: person, Message: values[fieldMessage], OccurredAt: when.in(c.zone), Metadata: metadata,
	}

	if utf8.RuneCountInString(person.Name) > client.MaxNameLength {
		refuse(fieldName, fmt.Errorf("must have at most %d characters", client.MaxNameLength))
	}
	var number, email string
	if phone != "" && c.country != "" {
		number, err = contact.E164(phone, c.country)
		refuse(fieldPhone, err)
	}
	if person.Email != "" {
		_, err = contact.ParseEmail(person.Email)
		refuse(fieldEmail, err)
		email = strings.ToLower(person.Email)
	}
	if phone == "" && person.Email == "" && phoneErr == nil {
		refuse("person", errors.New("needs a phone or an email"))
	}
	if size := encodedSize(event); size > client.MaxBodyBytes {
		reasons = append(reasons, fmt.Sprintf("the row takes %d bytes, and the API accepts %d", size, client.MaxBodyBytes))
	}
	if len(reasons) > 0 {
		return record{}, strings.Join(reasons, "; ")
	}

	// By meaning and not by spelling, so that a file saved again or another --timezone gives the same keys.
	content := digestOf(person.Name, cmp.Or(number, phone), email, eventType, event.Message, when.Time, metadata)
	key := digestOf(c.source, "content", content)
	if id != "" {
		key = digestOf(c.source, "id", id)
	}
	return record{event: event, key: key, content: content}, ""
}

func (c converter) shapeFault(row sheet.Row) string {
	beyondHeader := row.Cells[min(len(c.columns), len(row.Cells)):]
	switch {
	case row.Fault != "":
		return row.Fault
	case strings.TrimSpace(strings.Join(beyondHeader, "")) != "":
		return fmt.Sprintf("the row has %d cells and the header %d, so its columns may have shifted", len(row.Cells), len(c.columns))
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
