package journal

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"letsrealty.io/api/internal/cli/importer/columns"
	"letsrealty.io/api/internal/cli/importer/convert"
)

// An Identity is what a journal knows a row by. A row has been loaded if either its Row or its Content has.
type Identity struct {
	// Key comes from the source and the row's id, or else from Row.
	Key Digest
	// Row is what the file says, which no mapping changes.
	Row Digest
	// Content is the event, which stays the same when the file is saved in another way. It is zero for a row that
	// could not be converted.
	Content Digest
}

// IdempotencyKey is the key of the row's request.
func (id Identity) IdempotencyKey() string { return fmt.Sprintf("import-%x", id.Key[:]) }

// An Identifier gives the rows under one header their identities. Journals hold its digests, so the way they are
// made must not change.
type Identifier struct {
	source string
	// headers has each column's header, or nothing for those that a rejects file adds.
	headers []string
	clean   func(string) string
	texts   []string
	buffer  []byte
}

// NewIdentifier takes only the headers from the mapping, and how to undo a rejects file's escaping.
func NewIdentifier(source string, m columns.Mapping) *Identifier {
	in := &Identifier{source: source, clean: m.Clean, headers: make([]string, len(m.Columns))}
	for i, c := range m.Columns {
		if !columns.IsRejectColumn(c.Header) {
			in.headers[i] = strings.ToLower(plainText(c.Name)) + "\x00"
		}
	}
	return in
}

// OfCells identifies a row without reading it. The order of the columns and their empty cells do not count.
func (in *Identifier) OfCells(cells []string) Identity {
	in.texts = in.texts[:0]
	for i, text := range cells {
		header := "\x00"
		if i < len(in.headers) {
			header = in.headers[i]
		}
		if text = in.clean(text); text != "" && header != "" {
			in.texts = append(in.texts, header+plainValue(plainText(text)))
		}
	}
	slices.Sort(in.texts)
	row := in.digest("row", in.texts)
	return Identity{Key: row, Row: row}
}

// OfRecord completes the identity of a row that has been converted.
func (in *Identifier) OfRecord(id Identity, r convert.Record) Identity {
	e := r.Event
	in.texts = append(
		in.texts[:0],
		e.Source,
		e.Person.Name,
		string(e.Type),
		e.Message,
		r.WrittenAt.Format(time.RFC3339Nano),
		strconv.Itoa(len(r.Contacts)),
	)
	for _, c := range r.Contacts {
		in.texts = append(in.texts, c.Value)
	}
	for _, name := range slices.Sorted(maps.Keys(e.Metadata)) {
		in.texts = append(in.texts, name, plainValue(e.Metadata[name]))
	}
	if id.Content = in.digest("event", in.texts); r.ID != "" {
		id.Key = digestOf(in.source, "id", r.ID)
	}
	return id
}

func (in *Identifier) digest(kind string, texts []string) Digest {
	in.buffer = append(append(append(in.buffer[:0], kind...), in.source...), 0)
	for _, text := range texts {
		in.buffer = append(binary.AppendUvarint(in.buffer, uint64(len(text))), text...)
	}
	sum := sha256.Sum256(in.buffer)
	return Digest(sum[:len(Digest{})])
}

// plainText drops the differences of white space and of Unicode form.
func plainText(text string) string { return strings.Join(strings.Fields(norm.NFC.String(text)), " ") }

var (
	numericDate = regexp.MustCompile(`^(\d{1,4})[/.-](\d\d?)[/.-](\d{1,4})( |$)`)
	longNumber  = regexp.MustCompile(`^'?\+?((?:[ ()-]*\d){7,})(?:\.0)?$`)
)

// plainValue undoes what saving in a spreadsheet does to long numbers and to dates. It is not the reading of
// package cell, which may improve.
func plainValue(text string) string {
	if len(text) < 7 || len(text) > 40 || !strings.ContainsAny(text[:1], "0123456789'+(") {
		return text
	}
	if strings.Trim(text, "0123456789") == "" {
		return text
	}
	if parts := numericDate.FindStringSubmatch(text); parts != nil {
		first, _ := strconv.Atoi(parts[1])
		second, _ := strconv.Atoi(parts[2])
		third, _ := strconv.Atoi(parts[3])
		switch rest := text[len(parts[0]):]; {
		case first > 31:
			return fmt.Sprint(first, second, third, " ", rest)
		case first > 12 || first == second:
			return fmt.Sprint(third, second, first, " ", rest)
		case second > 12:
			return fmt.Sprint(third, first, second, " ", rest)
		}
		return text
	}
	if parts := longNumber.FindStringSubmatch(text); parts != nil {
		return strings.Join(strings.FieldsFunc(parts[1], func(r rune) bool { return r < '0' }), "")
	}
	return text
}
