package released

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"letsrealty.io/api/internal/cli/importer/sheet"
	"letsrealty.io/api/internal/leads/contact"
	"letsrealty.io/api/pkg/client"
)

// firstHeaders are folded, and in order of preference within a field.
var firstHeaders = map[field][]string{
	fieldID: strings.Fields("id recordid externalid idregistro idcontacto idcliente idlead leadid contactid"),
	fieldName: strings.Fields(`nombre nombres primernombre firstname givenname name nombrecompleto nombreyapellido
		nombreyapellidos fullname nombrecliente nombrecontacto contactname`),
	fieldLastName: strings.Fields(
		"apellido apellidos primerapellido apellidopaterno apellido1 lastname surname familyname",
	),
	fieldPhone: strings.Fields(`telefono phone numerotelefono phonenumber telephone tel telf tfno telefono1 phone1
		celular cel telefonocelular numerocelular movil telefonomovil mobile mobilephone mobilenumber cell cellphone
		whatsapp telefono2 phone2 telefonofijo homephone workphone`),
	fieldEmail:   strings.Fields("correo email correoelectronico emailaddress mail correoe correo1 email1 correo2 email2"),
	fieldMessage: strings.Fields("mensaje message comentario comentarios comment comments"),
	fieldDate: strings.Fields(`fecha date occurredat fecharegistro fechacreacion fechaalta fechayhora createdat
		createdate createddate datecreated created timestamp`),
	fieldType: strings.Fields("tipo type tipoevento eventtype"),
}

var firstSecondSurnames = strings.Fields("segundoapellido apellidomaterno apellido2")

var contactLike = regexp.MustCompile(`^\s*(\+?(\d[ ()-]*){8,}|\S+@\S+\.\S+)\s*$`)

type firstColumn struct {
	index, rank int
	name        string
	field       field
	// appended columns add to their field's value. Of the others, the lowest rank that has a value wins.
	appended bool
}

// A firstMapping reads rows as the first release did.
type firstMapping struct {
	header  sheet.Row
	columns []firstColumn // by rank
	order   dateOrder
}

// newFirstMapping takes the row that the first release took for the header, which is not always today's.
func newFirstMapping(top []sheet.Row, overrides []override) *firstMapping {
	best, bestScore := &firstMapping{}, 0
	for _, row := range top {
		m := &firstMapping{header: row, columns: firstColumns(row.Cells, overrides)}
		if score := m.score(); score > bestScore && row.Fault == "" {
			best, bestScore = m, score
		}
	}
	return best
}

func (m *firstMapping) score() int {
	points, hasContact := 0, false
	for _, c := range m.columns {
		if c.field != fieldMetadata {
			points += 2
		}
		hasContact = hasContact || c.field == fieldPhone || c.field == fieldEmail
	}
	if !hasContact {
		return 0
	}
	if slices.ContainsFunc(m.header.Cells, contactLike.MatchString) {
		points--
	}
	return points
}

func firstColumns(header []string, overrides []override) []firstColumn {
	var columns []firstColumn
	clean := cleanerOf(header)
	for i, name := range metadataNames(header) {
		c := firstClassify(clean(header[i]), overrides)
		c.index, c.name = i, name
		columns = append(columns, c)
	}
	slices.SortStableFunc(columns, func(a, b firstColumn) int { return a.rank - b.rank })
	return columns
}

func firstClassify(header string, overrides []override) firstColumn {
	if i := slices.IndexFunc(overrides, func(o override) bool { return o.matches(header) }); i >= 0 {
		to := overrides[i].field
		if to == fieldSource {
			to = fieldMetadata
		}
		return firstColumn{
			field:    to,
			rank:     i,
			appended: slices.Contains([]field{fieldID, fieldName, fieldLastName, fieldMessage}, to),
		}
	}
	if isRejectColumn(header) {
		return firstColumn{field: fieldIgnore}
	}
	folded := fold(strings.TrimPrefix(header, "person."))
	known := firstColumn{field: fieldMetadata}
	for f, headers := range firstHeaders {
		if rank := slices.Index(headers, folded); rank >= 0 {
			known = firstColumn{field: f, rank: rank}
		}
	}
	if slices.Contains(firstSecondSurnames, folded) {
		known = firstColumn{field: fieldLastName, rank: len(firstHeaders[fieldLastName]), appended: true}
	}
	if slices.ContainsFunc(overrides, func(o override) bool { return o.field == known.field }) {
		return firstColumn{field: fieldMetadata}
	}
	return known
}

func (m *firstMapping) values(row sheet.Row) (values map[field]string, metadata map[string]string) {
	values, metadata = map[field]string{}, map[string]string{}
	clean := cleanerOf(m.header.Cells)
	for _, c := range m.columns {
		if c.index >= len(row.Cells) || c.field == fieldIgnore {
			continue
		}
		value := clean(cmp.Or(row.BareNumbers[c.index], row.Cells[c.index]))
		isText := c.field == fieldName || c.field == fieldLastName || c.field == fieldMessage
		switch {
		case value == "":
		case c.field == fieldMetadata || (values[c.field] != "" && !c.appended):
			metadata[c.name] = value
		case !isText && isPlaceholder(value):
		default:
			values[c.field] = strings.TrimSpace(values[c.field] + " " + value)
			if c.field == fieldID {
				metadata[c.name] = value
			}
		}
	}
	return values, metadata
}

func (m *firstMapping) dateCell(row sheet.Row) string {
	values, _ := m.values(row)
	return values[fieldDate]
}

// record returns what the first release made of a row. It checks nothing, because a row that the release
// refused is not in its journal.
func (m *firstMapping) record(row sheet.Row, source, country string, zone *time.Location) Reading {
	values, metadata := m.values(row)
	id, _ := restoreDigits(values[fieldID])
	phone, _ := restoreDigits(values[fieldPhone])
	eventType, _ := parseType(values[fieldType])
	when, _, _ := parseMoment(values[fieldDate], m.order)
	person := client.Person{
		Name:  strings.TrimSpace(fmt.Sprint(values[fieldName], " ", values[fieldLastName])),
		Phone: phone,
		Email: values[fieldEmail],
	}
	if parsed, _ := contact.ParsePhoneAsWritten(phone, country); len(parsed.Spellings) > 0 {
		phone = parsed.Spellings[0]
	}
	content := digestOf(person.Name, phone, strings.ToLower(person.Email), eventType, values[fieldMessage], when.Time,
		metadata)
	key := digestOf(source, "content", hex.EncodeToString(content[:]))
	if id != "" {
		key = digestOf(source, "id", id)
	}
	return Reading{Key: key, Content: content, Event: client.Event{
		Source:     source,
		Type:       eventType,
		Person:     person,
		Message:    values[fieldMessage],
		OccurredAt: when.in(zone),
		Metadata:   metadata,
	}}
}
