package sheet

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"mime/quotedprintable"
	"slices"
	"strings"

	"github.com/emersion/go-vcard"
	"golang.org/x/text/encoding/htmlindex"
)

// cardColumns are the columns of every vCard file. Each other property follows as a metadata column.
var cardColumns = []string{"Full name", "First name", "Middle name", "Last name", "Mobile", "Phone", "Email"}

// droppedProperties are a card's pictures and sounds, and what only describes the file.
var droppedProperties = []string{"PHOTO", "LOGO", "SOUND", "KEY", "VERSION", "PRODID"}

// openCards reads the file once for its header, and gives one row for each card.
func openCards(file textFile) (*Table, error) {
	others, count := map[string]bool{}, 0
	for c, err := range cardsOf(file.lines()) {
		if err != nil {
			return nil, err
		}
		values, fault := c.values()
		if fault == nil {
			count++
		}
		for name := range values {
			if !slices.Contains(cardColumns, name) {
				others[name] = true
			}
		}
		if len(others) > maxColumns {
			return nil, fmt.Errorf("by line %d the cards have more than %d different properties", c.line, maxColumns)
		}
	}
	if count == 0 {
		return nil, errors.New("no whole card from BEGIN:VCARD to END:VCARD was found")
	}
	header := slices.Concat(cardColumns, slices.Sorted(maps.Keys(others)))
	return &Table{Format: "vCard", Header: Row{Cells: header}, rows: func(yield func(Row, error) bool) {
		for c, err := range cardsOf(file.lines()) {
			values, fault := c.values()
			row := Row{Line: c.line, Cells: make([]string, len(header))}
			for i, name := range header {
				row.Cells[i] = strings.Join(values[name], "\n")
			}
			if fault != nil {
				row.Cells, row.Fault = []string{strings.Join(c.properties, "\n")}, fault.Error()
			}
			if !yield(row, err) {
				return
			}
		}
	}}, nil
}

// A card is the unfolded lines from one BEGIN:VCARD to its END, or the text between two cards.
type card struct {
	line       int
	properties []string
}

// cardsOf cuts the file into cards itself, so that a damaged card spoils no other and has a line number.
func cardsOf(lines iter.Seq2[line, error]) iter.Seq2[card, error] {
	return func(yield func(card, error) bool) {
		var c card
		for l, err := range unfolded(lines) {
			if err != nil {
				yield(card{}, err)
				return
			}
			marker := strings.ToUpper(strings.Trim(l.text, " \t\uFEFF"))
			if marker == "BEGIN:VCARD" || marker == "END:VCARD" {
				l.text = marker
			}
			if marker == "BEGIN:VCARD" && c.properties != nil {
				if !yield(c, nil) {
					return
				}
				c = card{}
			}
			if c.properties == nil {
				c.line = l.number
			}
			if c.properties = append(c.properties, l.text); marker == "END:VCARD" {
				if !yield(c, nil) {
					return
				}
				c = card{}
			}
		}
		if c.properties != nil {
			yield(c, nil)
		}
	}
}

// unfolded joins the lines of one property. A line goes on if the next starts with a space or, in the
// quoted-printable text of vCard 2.1, if it ends with "=".
func unfolded(lines iter.Seq2[line, error]) iter.Seq2[line, error] {
	return func(yield func(line, error) bool) {
		var property []byte
		start, isQuotedPrintable := 0, false
		flush := func() bool {
			return strings.TrimSpace(string(property)) == "" || yield(line{number: start, text: string(property)}, nil)
		}
		for l, err := range lines {
			switch {
			case err != nil:
				yield(line{}, err)
				return
			case isQuotedPrintable && property[len(property)-1] == '=' && !strings.EqualFold(l.text, "END:VCARD"):
				property = append(property[:len(property)-1], l.text...)
			case len(property) > 0 && (strings.HasPrefix(l.text, " ") || strings.HasPrefix(l.text, "\t")):
				property = append(property, l.text[1:]...)
			default:
				if !flush() {
					return
				}
				head, _, _ := strings.Cut(l.text, ":")
				property, start = append(property[:0], l.text...), l.number
				isQuotedPrintable = strings.Contains(strings.ToUpper(head), "QUOTED-PRINTABLE")
			}
		}
		flush()
	}
}

// withNamedParameters turns vCard 2.1's TEL;CELL into TEL;TYPE=CELL. Phones still export that version, and the
// library would drop the number.
func withNamedParameters(property string) string {
	head, value, _ := strings.Cut(property, ":")
	parts := strings.Split(head, ";")
	for i := 1; i < len(parts) && !strings.Contains(head, `"`); i++ {
		if strings.EqualFold(parts[i], "QUOTED-PRINTABLE") {
			parts[i] = "ENCODING=" + parts[i]
		} else if !strings.Contains(parts[i], "=") {
			parts[i] = "TYPE=" + parts[i]
		}
	}
	return strings.Join(parts, ";") + ":" + value
}

// values returns the card's texts by column.
func (c card) values() (map[string][]string, error) {
	var text strings.Builder
	for _, property := range c.properties {
		text.WriteString(withNamedParameters(property) + "\n")
	}
	parsed, err := vcard.NewDecoder(strings.NewReader(text.String())).Decode()
	if err != nil {
		return nil, errors.New("not a whole card from BEGIN:VCARD to END:VCARD")
	}
	values, read := map[string][]string{}, 0
	for name, fields := range parsed {
		for _, field := range fields {
			if read++; slices.Contains(droppedProperties, name) {
				continue
			}
			if field.Value, err = decoded(field); err != nil {
				return nil, fmt.Errorf("the card's %s cannot be decoded", name)
			}
			if column := columnOf(name, field); column != "" {
				values[column] = append(values[column], strings.ReplaceAll(field.Value, `\;`, ";"))
			}
		}
	}
	// The library passes over a line that it cannot read.
	if read != len(c.properties)-2 {
		return nil, errors.New("the card has a line that is not a property")
	}
	if name := parsed.Name(); name != nil {
		values["First name"], values["Middle name"] = []string{name.GivenName}, []string{name.AdditionalName}
		values["Last name"] = []string{name.FamilyName}
	}
	return values, nil
}

func columnOf(property string, field *vcard.Field) string {
	switch property {
	case vcard.FieldName:
		return ""
	case vcard.FieldFormattedName:
		return "Full name"
	case vcard.FieldEmail:
		return "Email"
	case vcard.FieldTelephone:
		if field.Params.HasType(vcard.TypeCell) {
			return "Mobile"
		}
		if field.Params.HasType(vcard.TypeFax) && !field.Params.HasType(vcard.TypeVoice) {
			return "metadata.FAX"
		}
		return "Phone"
	}
	return "metadata." + property
}

func decoded(field *vcard.Field) (string, error) {
	if !strings.EqualFold(field.Params.Get("ENCODING"), "QUOTED-PRINTABLE") {
		return field.Value, nil
	}
	charset, err := htmlindex.Get(cmp.Or(field.Params.Get("CHARSET"), "utf-8"))
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(charset.NewDecoder().Reader(quotedprintable.NewReader(strings.NewReader(field.Value))))
	return string(text), err
}
