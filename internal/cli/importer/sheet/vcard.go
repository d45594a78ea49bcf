package sheet

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime/quotedprintable"
	"regexp"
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
func openCards(file textFile, opts Options) (*Table, error) {
	others := map[string]bool{}
	count := 0
	for c, err := range cardsOf(file.lines()) {
		if err != nil {
			return nil, err
		}
		values, fault := cardValues(c.propertiesRead(asMeant), opts)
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
			if !yield(c.row(header, opts), err) {
				return
			}
		}
	}}, nil
}

// row returns the card's cells under the header.
func (c card) row(header []string, opts Options) Row {
	cellsOf := func(properties []string) ([]string, error) {
		values, err := cardValues(properties, opts)
		if err != nil {
			return nil, err
		}
		cells := make([]string, len(header))
		for i, name := range header {
			cells[i] = strings.Join(values[name], "\n")
		}
		return cells, nil
	}
	meant, literal := c.propertiesRead(asMeant), c.propertiesRead(literally)
	cells, err := cellsOf(meant)
	if err != nil {
		return Row{Line: c.line, Cells: []string{strings.Join(literal, "\n")}, Fault: err.Error()}
	}
	row := Row{Line: c.line, Cells: cells}
	if !slices.Equal(meant, literal) {
		row.FormerCells, _ = cellsOf(literal) // a card that could not be read that way was never imported
	}
	return row
}

func (c card) propertiesRead(read func(property string) string) []string {
	properties := make([]string, len(c.properties))
	for i, property := range c.properties {
		properties[i] = read(property)
	}
	return properties
}

// withNamedParameters turns vCard 2.1's TEL;CELL into TEL;TYPE=CELL. Phones still export that version, and the
// library would drop the number.
func withNamedParameters(property string) string {
	head, value, _ := strings.Cut(property, ":")
	if !strings.Contains(head, ";") {
		return head + ":" + value
	}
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

// cardValues returns the texts of a card's properties by column.
func cardValues(properties []string, opts Options) (map[string][]string, error) {
	var text strings.Builder
	for _, property := range properties {
		text.WriteString(withNamedParameters(property))
		text.WriteByte('\n')
	}
	parsed, err := vcard.NewDecoder(strings.NewReader(text.String())).Decode()
	if err != nil {
		return nil, errors.New("not a whole card from BEGIN:VCARD to END:VCARD")
	}
	labels := map[string]string{}
	for _, label := range parsed["X-ABLABEL"] {
		labels[strings.ToLower(label.Group)] = label.Value
	}
	values := map[string][]string{}
	read := 0
	for name, fields := range parsed {
		for _, field := range fields {
			read++
			if slices.Contains(droppedProperties, name) {
				continue
			}
			if field.Value, err = decoded(field); err != nil {
				return nil, fmt.Errorf("the card's %s cannot be decoded", name)
			}
			column := columnOf(name, field)
			if name == vcard.FieldTelephone && isFax(field, labels) {
				column = faxColumn
			} else if isOthers(name, field, labels, opts) {
				column = othersColumn
			}
			if column != "" {
				values[column] = append(values[column], otherEscapes.Replace(field.Value))
			}
		}
	}
	// The library passes over a line that it cannot read.
	if read != len(properties)-2 {
		return nil, errors.New("the card has a line that is not a property")
	}
	if name := parsed.Get(vcard.FieldName); name != nil {
		parts := strings.Split(strings.ReplaceAll(name.Value, `\;`, "\x00"), ";")
		for i, column := range []string{"Last name", "First name", "Middle name", "", "Suffix"} {
			if i < len(parts) && parts[i] != "" && column != "" {
				values[column] = []string{strings.ReplaceAll(otherEscapes.Replace(parts[i]), "\x00", ";")}
			}
		}
	}
	names := slices.Concat(values["Full name"], values["First name"], values["Last name"])
	if company := values["metadata.ORG"]; company != nil && strings.TrimSpace(strings.Join(names, "")) == "" {
		name, _, _ := strings.Cut(company[0], ";")
		values["Full name"] = []string{name}
	}
	return values, nil
}

// otherEscapes undoes the escapes that the vCard library leaves in a value.
var otherEscapes = strings.NewReplacer(`\;`, ";", `\:`, ":", `\N`, "\n", `\"`, `"`, `\'`, "'")

const (
	faxColumn    = "metadata.FAX"
	othersColumn = "metadata.Someone else's"
)

// labelsOf returns a contact's parameters, where Android puts a custom label, and the label of its group, where Apple
// and Google do.
func labelsOf(field *vcard.Field, byGroup map[string]string) (labels []string) {
	if field.Group != "" {
		labels = append(labels, byGroup[strings.ToLower(field.Group)])
	}
	for _, texts := range field.Params {
		for _, text := range texts {
			labels = append(labels, text)
			if decoded, err := io.ReadAll(quotedprintable.NewReader(strings.NewReader(text))); err == nil {
				labels = append(labels, string(decoded))
			}
		}
	}
	return labels
}

// isOthers reports whether a phone or an email is labelled as someone else's. Faxes are left to isFax.
func isOthers(property string, field *vcard.Field, labels map[string]string, opts Options) bool {
	if opts.IsOthersLabel == nil || (property != vcard.FieldTelephone && property != vcard.FieldEmail) {
		return false
	}
	return slices.ContainsFunc(labelsOf(field, labels), func(label string) bool {
		return !faxLabel.MatchString(label) && opts.IsOthersLabel(label)
	})
}

// faxLabel also matches a pager, which nobody answers either.
var faxLabel = regexp.MustCompile(`(?i)fax|facs[ií]mil|pager|buscapersonas`)

func isFax(phone *vcard.Field, labels map[string]string) bool {
	// A line can take both calls and faxes.
	takesCalls := phone.Params.HasType(vcard.TypeVoice) || phone.Params.HasType(vcard.TypeCell)
	if takesCalls && phone.Params.HasType(vcard.TypeFax) {
		return false
	}
	return slices.ContainsFunc(labelsOf(phone, labels), faxLabel.MatchString) ||
		strings.HasPrefix(strings.ToLower(phone.Value), "fax:")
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
