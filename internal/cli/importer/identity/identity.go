// Package identity decides whether a row is one that has already been imported. It makes external ids, and compares
// rows with stored activities. Servers keep external ids for ever, so the way in which they are made must not change.
package identity

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"letsrealty.io/api/internal/cli/importer/cell"
	"letsrealty.io/api/internal/cli/importer/columns"
	"letsrealty.io/api/internal/cli/importer/convert"
	"letsrealty.io/api/internal/leads/contact"
	"letsrealty.io/api/pkg/client"
)

// A Digest is a 64-bit hash of some texts, which takes less memory than they do.
type Digest uint64

// Sum returns the SHA-256 of start and the texts. Each text is preceded by its length, so that different lists differ.
func Sum(start string, texts []string) [sha256.Size]byte {
	buffer := append(make([]byte, 0, 512), start...)
	for _, text := range texts {
		buffer = append(binary.AppendUvarint(buffer, uint64(len(text))), text...)
	}
	return sha256.Sum256(buffer)
}

// DigestOf returns the first 64 bits of the [Sum] of the texts.
func DigestOf(texts ...string) Digest {
	sum := Sum("", texts)
	return Digest(binary.BigEndian.Uint64(sum[:]))
}

const (
	rowPrefix          = "row-"
	updateSuffixLength = len("#0123456789abcdef")
)

// Cells returns a row's non-empty cells, each joined to its header and normalised by plain. They are sorted, so the
// order of the columns does not matter.
func Cells(m columns.Mapping, cells []string, plain func(c *columns.Column, text string) string) (texts []string) {
	for i, text := range cells[:min(len(cells), len(m.Columns))] {
		if c := &m.Columns[i]; m.Clean(text) != "" && !columns.IsRejectColumn(c.Header) {
			texts = append(texts, strings.ToLower(Plain(c.Name))+"\x00"+plain(c, m.Clean(text)))
		}
	}
	slices.Sort(texts)
	return texts
}

// OfID returns the external id of a row that has an id of its own.
func OfID(id string) string {
	// A long id would leave no room for the suffix of an update.
	if len(id) <= client.MaxExternalIDLength-updateSuffixLength && id == Plain(id) {
		return id
	}
	return fmt.Sprintf("id-%.16x", Sum("", []string{id}))
}

// OfCells returns the external id of a row that has no id. It is a hash of the cells, which no mapping changes.
func OfCells(m columns.Mapping, cells []string) string {
	return fmt.Sprintf("%s%.16x", rowPrefix, Sum("", Cells(m, cells, func(c *columns.Column, text string) string {
		if digits, isNumber := DigitsOf(text); isNumber && c.HeaderNamesPhones {
			return digits
		}
		return PlainValue(text)
	})))
}

// IsOfCells reports whether an external id is a hash of a row's cells, and so cannot be another person's.
func IsOfCells(externalID string) bool { return strings.HasPrefix(externalID, rowPrefix) }

// UpdateID returns the external id under which --update sends a row whose content has changed.
func UpdateID(externalID string, content Digest) string {
	return externalID + "#" + hex.EncodeToString(binary.BigEndian.AppendUint64(nil, uint64(content)))
}

// An Event is a row or an activity, in the form in which the two can be compared.
type Event struct {
	client.Event
	// Contacts has the phones and emails as the API stores them, sorted.
	Contacts []string
}

// OfRecord returns a row's event.
func OfRecord(r convert.Record) Event {
	e := Event{Event: r.Event}
	for _, c := range r.Contacts {
		e.Contacts = append(e.Contacts, c.Value)
	}
	slices.Sort(e.Contacts)
	return e
}

// OfActivity returns the event that made an activity. Its contacts are read as a row's cells are read today, with
// phones in the given country, so that they compare equal to those of the row that they came from.
func OfActivity(a client.Activity, country string) Event {
	e := Event{Event: a.Event}
	if a.OccurredAt.Equal(a.CreatedAt) {
		e.OccurredAt = time.Time{}
	}
	reader := columns.ContactReader(country)
	for kind, texts := range map[contact.Kind][]string{
		contact.Phone: append([]string{a.Person.Phone}, a.Person.Phones...),
		contact.Email: append([]string{a.Person.Email}, a.Person.Emails...),
	} {
		for _, text := range texts {
			for _, found := range reader.Read(text, kind).Found {
				e.Contacts = append(e.Contacts, found.Value)
			}
		}
	}
	slices.Sort(e.Contacts)
	return e
}

// Content returns a digest of everything in the event except its source. Saving the file in another format does not
// change it.
func (e Event) Content() Digest {
	var pairs []string
	for name, value := range e.Metadata {
		pairs = append(pairs, Plain(name)+"\x00"+PlainValue(value))
	}
	slices.Sort(pairs)
	start := []string{Plain(e.Person.Name), string(e.Type), Plain(e.Message), e.OccurredAt.UTC().Format(time.RFC3339Nano)}
	return DigestOf(slices.Concat(start, e.Contacts, pairs)...)
}

// Words returns the distinct words of all the event's texts, sorted. Moving a cell to another field does not change them.
func (e Event) Words() (words []string) {
	p := e.Person
	texts := slices.Concat([]string{p.Name, e.Message, p.Phone, p.Email}, p.Phones, p.Emails)
	for _, text := range slices.AppendSeq(texts, maps.Values(e.Metadata)) {
		words = append(words, cell.Words(text)...)
	}
	slices.Sort(words)
	return slices.Compact(words)
}
