package released

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// A wordSet holds words in Spanish, English and Portuguese, in lower case and without accents.
type wordSet map[string]bool

func newWordSet(lists ...string) wordSet {
	set := wordSet{}
	for word := range strings.FieldsSeq(strings.Join(lists, " ")) {
		set[word] = true
	}
	return set
}

const (
	mobiles = `mobile mob cell cellphone mobilephone cellular celular celulares cel movil moviles telemovel
		whatsapp whatsap whats wa wsp wpp zap sms iphone`
	// places label a phone in an address book, sometimes as the whole header.
	places = `home work office business particular casa hogar domicilio trabajo oficina laboral
		residencial residencia trabalho escritorio`
	people = `person persona pessoa contact contacto contato client cliente customer lead prospect prospecto
		interesado interessado buyer comprador subscriber suscriptor applicant solicitante`
	// fillers add nothing to a header's meaning, as in a form's question.
	fillers = `the of your my what is s a o e y and la el su tu mi cual es qual seu sua do da please enter por favor
		ingresa ingrese escribe escriba indique digite informe required field campo main principal primary value valor`
)

var (
	personWords = newWordSet(people)
	fillerWords = newWordSet(fillers, people)
	mobileWords = newWordSet(mobiles)
	placeWords  = newWordSet(places)
	numberWords = newWordSet(`number numero num nro no n`)
	phoneWords  = newWordSet(mobiles, `phone phones phonenumber telephone tel tels telf telef tlf tlfno tfno
		telefono telefonos telefone telefones fono fone landline`)
	// reachWords make a "number" a phone, as in a form's question.
	reachWords = newWordSet(`call reach text llamar llamarte llamarle llamamos contactar contactarte contactarle
		ligar contatar`)
	// codeWords head a column that has part of a phone. countryWords and areaWords say which part.
	codeWords    = newWordSet(`code codigo cod clave prefix prefijo prefixo indicativo ddi ddd lada caracteristica`)
	countryWords = newWordSet(`country pais dial dialing dialling calling international internacional ddi`)
	areaWords    = newWordSet(`area prefijo prefixo indicativo ddd lada caracteristica`)
	emailWords   = newWordSet(`email emails mail mails emailaddress correo correos correio`)
	// contactLabels say which of a person's phones or emails a column has.
	contactLabels = newWordSet(places, `number numero numeros num nro no n address addresses direccion endereco electronico
		eletronico other otro otra outro second secondary secundario segundo alternate alternative alternativo alterno
		additional adicional personal pessoal private privado comercial corporate corporativo direct directo direto
		fijo fixo day evening or ou`)

	// Someone else's name, phone or email is never the lead's. Nor is a fax.
	otherPartyWords = newWordSet(`owner agent agente asesor asesora assessor propietario proprietario dono responsible
		responsable responsavel assigned assignee asignado asignada atribuido vendedor vendedora seller salesperson rep
		corretor corretora corredor broker realtor ejecutivo ejecutiva consultor consultora gestor encargado manager
		gerente jefe supervisor assistant asistente assistente ayudante secretaria creator creador criador by lender
		referrer referente referidor spouse conyuge conjuge esposo esposa relationship relation emergency emergencia
		captador inmobiliaria imobiliaria agency agencia company empresa compania organization organisation organizacion
		organizacao account team equipo equipe advertiser anunciante fax pager`)

	nameWords       = newWordSet(`name names nombre nombres nome fullname`)
	fullWords       = newWordSet(`full fullname completo completos complete display mostrar`)
	firstWords      = newWordSet(`first given primer 1er 1o primeiro pila proprio firstname fname forename`)
	middleWords     = newWordSet(`middle middlename additional meio`)
	secondWords     = newWordSet(`second segundo 2do 2o materno 2`)
	surnameWords    = newWordSet(`surname lastname lname ap apellido apellidos sobrenome sobrenomes`)
	lastWords       = newWordSet(`last family ultimo paterno`)
	idWords         = newWordSet(`id`)
	idLabels        = newWordSet(`record registro external externo`)
	messageWords    = newWordSet(`message mensaje mensagem comment comments comentario comentarios`)
	typeWords       = newWordSet(`type tipo`)
	eventWords      = newWordSet(`event evento`)
	columnKindWords = newWordSet(`label type tipo etiqueta rotulo`)

	dateWords = newWordSet(`date datetime dt fecha data dia time hora`)
	// A header that ends in one of the datePrepositions, such as "Connected On", may have dates.
	datePrepositions = newWordSet(`at on el em`)
	dateLabels       = newWordSet(`at on en em el utc gmt marca tiempo`)
	creationWords    = newWordSet(`created create creation createdate creado creada creacion criado criada criacao
		registro registrado registered registration cadastro cadastrado alta added agregado anadido adicionado ingreso
		entrada captura captacion inscripcion inscricao signup optin subscribed submitted submission submit enviado envio
		received recibido recepcion recebido occurred timestamp temporal carimbo`)
	changeWords = newWordSet(`modified updated update changed edited last modificado modificacion modificacao
		actualizado actualizacion atualizado atualizacao ultima ultimo`)
	// These dates never say when a lead arrived.
	otherDateWords = newWordSet(`birth birthday birthdate bday dob born nacimiento nac cumpleanos cumple nascimento nasc
		anniversary aniversario wedding boda next proxima proximo due expiry expiration vencimiento vencimento validade
		close closed closing cierre fechamento move mudanza mudanca appointment cita visit visita follow seguimiento`)
)

// words returns the runs of letters and digits in text, in lower case, without accents and without "de" and "del".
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
