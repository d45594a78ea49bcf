package columns

import "testing"

func TestHeadersAreRecognisedByTheirWords(t *testing.T) {
	for want, headers := range map[Field][]string{
		Phone: {"Phone 1 - Value", "Teléfono móvil", "Telefone comercial", "mobilePhone", "WhatsApp", "Nº de contacto", "Tel2", "mob_no"},
		Email: {"Person - Email - Work", "Dirección de correo electrónico 2", "E-mail", "work_email", "Correio eletrônico"},
		Name:  {"Nombre y Apellido", "Nome do contato", "full_name", "¿Cuál es tu nombre?", "Given Name", "Cliente", "Nombre(s)"},
		Date:  {"Created Time", "Data de criação", "Marca temporal", "Fecha de alta"},
		Metadata: {
			"Owner Email", "Teléfono del asesor", "Nome do corretor", "Email del comercial", "Fax", "Campaign name", "ad_id",
			"Team Member Phone", "Email del anunciante", "Dt. Nasc.",
			"Phonetic First Name", "Name Prefix", "Fecha de nacimiento", "Birthday", "Tipo de propiedad", "Mailing Street",
		},
	} {
		for _, header := range headers {
			if got := guessFrom(header).Field; got != want {
				t.Errorf("%q is taken for %s, want %s", header, got, want)
			}
		}
	}
}
