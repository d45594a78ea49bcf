package importer

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// A field is where a column's values go.
type field string

const (
	fieldID       field = "id"
	fieldName     field = "name"
	fieldLastName field = "last_name"
	fieldPhone    field = "phone"
	fieldEmail    field = "email"
	fieldMessage  field = "message"
	fieldDate     field = "date"
	fieldType     field = "type"
	fieldMetadata field = "metadata"
	fieldIgnore   field = "ignore"
)

var fields = []field{fieldID, fieldName, fieldLastName, fieldPhone, fieldEmail, fieldMessage, fieldDate, fieldType, fieldMetadata, fieldIgnore}

// knownHeaders are folded, and in order of preference within a field.
var knownHeaders = map[field][]string{
	fieldID:       {"id", "recordid", "externalid", "idregistro", "idcontacto", "idcliente", "idlead", "leadid", "contactid"},
	fieldName:     {"nombre", "nombres", "primernombre", "firstname", "givenname", "name", "nombrecompleto", "nombreyapellido", "nombreyapellidos", "fullname", "nombrecliente", "nombrecontacto", "contactname"},
	fieldLastName: {"apellido", "apellidos", "primerapellido", "apellidopaterno", "apellido1", "lastname", "surname", "familyname"},
	fieldPhone: {
		"telefono", "phone", "numerotelefono", "phonenumber", "telephone", "tel", "telf", "tfno", "telefono1", "phone1",
		"celular", "cel", "telefonocelular", "numerocelular", "movil", "telefonomovil", "mobile", "mobilephone", "mobilenumber", "cell", "cellphone",
		"whatsapp", "telefono2", "phone2", "telefonofijo", "homephone", "workphone",
	},
	fieldEmail:   {"correo", "email", "correoelectronico", "emailaddress", "mail", "correoe", "correo1", "email1", "correo2", "email2"},
	fieldMessage: {"mensaje", "message", "comentario", "comentarios", "comment", "comments"},
	fieldDate:    {"fecha", "date", "occurredat", "fecharegistro", "fechacreacion", "fechaalta", "fechayhora", "createdat", "createdate", "createddate", "datecreated", "created", "timestamp"},
	fieldType:    {"tipo", "type", "tipoevento", "eventtype"},
}

// secondSurnames follow the first in a name.
var secondSurnames = []string{"segundoapellido", "apellidomaterno", "apellido2"}

// words returns the letters and digits of text in lower case without accents, less "de" and "del".
func words(text string) []string {
	var kept []string
	plain := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFD.String(text))
	for _, word := range strings.FieldsFunc(plain, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if word != "de" && word != "del" {
			kept = append(kept, word)
		}
	}
	return kept
}

// fold makes "Número de Teléfono" equal "numero_telefono".
func fold(text string) string { return strings.Join(words(text), "") }
