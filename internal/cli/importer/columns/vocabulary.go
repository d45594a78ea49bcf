package columns

import (
	"letsrealty.io/api/internal/cli/importer/cell"
)

const (
	mobiles = `mobile mob cell cellphone mobilephone cellular celular celulares cel movil moviles telemovel
		whatsapp whatsap whats wa wsp wpp zap sms iphone msisdn handy mobil mobilnummer cellulare portable`
	// places label a phone in an address book, sometimes as the whole header.
	places = `home work office business particular casa hogar domicilio trabajo oficina laboral
		residencial residencia trabalho escritorio`
	people = `person persona pessoa contact contacto contato client cliente customer lead prospect prospecto
		interesado interessado buyer comprador subscriber suscriptor applicant solicitante`
	guests = `guest guests invitado invitados invitada huesped convidado convidados hospede`
	// bystanders are usually someone beside the lead. But a file can be a list of them, as a school's is of parents.
	bystanders = guests + ` ` + relatives + ` recado reference referencia bank banco branch sucursal filial`
	relatives  = `parent mother father mom dad madre padre mama papa mae pai tutor guardian apoderado relative familiar
		pariente parente kin daughter brother sister hijo hija hermano hermana filho filha irmao
		roommate neighbor neighbour vecino vecina vizinho vizinha`
	// standIns answer a contact in the person's place.
	standIns = `agent agente asesor asesora assessor corretor corretora broker realtor assistant asistente assistente
		asst ayudante secretaria secretary spouse conyuge conjuge esposo esposa wife husband marido partner pareja
		emergency emergencia`
	// Nobody answers a fax or a pager.
	faxes = `fax telefax facsimil facsimile pager buscapersonas`
	// fillers add nothing to a header's meaning, as in a form's question.
	fillers = `the of your my what is s a o e y and la el su tu mi cual es qual seu sua do da please enter por favor
		ingresa ingrese escribe escriba indique digite informe required field campo main principal primary value valor`
)

var (
	personWords = cell.NewWordSet(people)
	fillerWords = cell.NewWordSet(fillers, people)
	mobileWords = cell.NewWordSet(mobiles)
	placeWords  = cell.NewWordSet(places)
	numberWords = cell.NewWordSet(`number numero num nro no n`)
	// bareNumbers are a whole header. "No." is a row's number.
	bareNumbers = cell.NewWordSet(`number numbers numero numeros num nro nummer`)
	// phoneWords must not change: a row's external id depends on which of its headers have one of them.
	phoneWords = cell.NewWordSet(mobiles, `phone phones phonenumber telephone tel tels telf telef tlf tlfno tfno
		telefono telefonos telefone telefones fono fone landline telefon telefonnummer telefoon telefonico`)
	// reachWords make a "number" a phone, as in a form's question.
	reachWords = cell.NewWordSet(`call reach text llamar llamarte llamarle llamamos contactar contactarte contactarle
		ligar contatar`)
	// contactWords and detailWords make a header such as "Datos de contacto".
	contactWords = cell.NewWordSet(`contact contacto contato`)
	detailWords  = cell.NewWordSet(`info information informacion informacao details detail dato datos dado dados medio meio
		forma via method preferred preferido`)
	// codeWords head a column that has part of a phone. countryWords and areaWords say which part.
	codeWords    = cell.NewWordSet(`code codigo cod clave prefix prefijo prefixo indicativo ddi ddd lada caracteristica`)
	countryWords = cell.NewWordSet(`country pais dial dialing dialling calling international internacional ddi`)
	// countryNames and residenceWords head a column that says where the person is.
	countryNames   = cell.NewWordSet(`country countrycode pais pays land paese nazione`)
	residenceWords = cell.NewWordSet(
		`iso iso2 iso3 alpha name nombre nome region regiao residence lives vive mora reside donde en que which in where you live`,
	)
	suffixWords = cell.NewWordSet(`suffix sufijo sufixo suffixe suffisso namenszusatz generation generacion`)
	areaWords   = cell.NewWordSet(`area prefijo prefixo indicativo ddd lada caracteristica`)
	emailWords  = cell.NewWordSet(`email emails mail mails emailaddress correo correos correio courriel`)
	// contactLabels say which of a person's phones or emails a column has.
	contactLabels = cell.NewWordSet(
		places,
		`number numero numeros num nro no n address addresses direccion endereco electronico
		eletronico other otro otra outro second secondary secundario segundo alternate alternative alternativo alterno
		additional adicional personal pessoal private privado comercial corporate corporativo direct directo direto
		fijo fixo day evening or ou`,
	)

	// Someone else's name, phone or email is never the lead's. Nor is a fax.
	otherPartyWords = cell.NewWordSet(standIns, faxes, `owner propietario proprietario dono responsible responsable
		responsavel assigned assignee asignado asignada atribuido vendedor vendedora seller salesperson rep corredor
		ejecutivo ejecutiva consultor consultora gestor encargado manager gerente jefe supervisor creator creador criador
		by lender referrer referente referidor referral relationship relation captador inmobiliaria imobiliaria agency
		agencia company empresa compania organization organisation organizacion organizacao account team equipo equipe
		advertiser anunciante host hosts cohost anfitrion anfitriao organizer organiser organizador landlord arrendador
		atendido atiende atendente staff employee empleado operator operador acompanante acompanhante companion attorney
		abogado advogado notario fiador fiadora aval avalista codeudor guarantor cosigner cobuyer coapplicant cotitular
		inspector appraiser perito officer portero porteiro conserje sindico`)
	// The label of one contact says less than a header: "dueño" or "empresa" beside a phone can describe the lead.
	otherLabelWords = cell.NewWordSet(standIns, relatives)
	faxWords        = cell.NewWordSet(faxes)
	voiceWords      = cell.NewWordSet(`voice voz tel telefono telefone phone fone`)
	// leadRoles are a file's own words for the lead. doubtfulRoles are the lead in one file, and not in another.
	leadRoles = cell.NewWordSet(`invitee attendee registrant participant respondent visitor sender caller inquirer
		enquirer participante inscrito visitante remitente remetente`)
	doubtfulRoles  = cell.NewWordSet(bystanders, `user usuario member miembro membro recipient destinatario cc bcc`)
	bystanderWords = cell.NewWordSet(bystanders)
	// purposeWords say what a person's own contact is for, when it is used, or how good it is.
	purposeWords = cell.NewWordSet(`billing shipping default mailing facturacion envio entrega cobranca para for
		preferred preferido best mejor melhor backup respaldo optional opcional daytime night nocturno diurno habitacion
		car institucional international internacional formatted raw old new anterior nuevo novo
		updated actualizado atualizado verified verificado validado confirm confirmar confirmacion`)
	// thingWords head a column of things that are often named after people.
	thingWords = cell.NewWordSet(`city ciudad cidade town address direccion endereco street calle rua zone zona barrio
		bairro colonia district distrito canton province provincia state estado location ubicacion project proyecto projeto
		property propiedad imovel listing building edificio condominio campaign campana campanha branch sucursal`)

	nameWords  = cell.NewWordSet(`name names nombre nombres nome fullname`)
	fullWords  = cell.NewWordSet(`full fullname completo completos complete display mostrar`)
	firstWords = cell.NewWordSet(
		`first given primer 1er 1o primeiro pila proprio firstname fname forename prenom vorname`,
	)
	middleWords  = cell.NewWordSet(`middle middlename additional meio`)
	secondWords  = cell.NewWordSet(`second segundo seg 2do 2o 2nd materno maternal 2`)
	surnameWords = cell.NewWordSet(
		`surname lastname lname ap apellido apellidos sobrenome sobrenomes nom nachname cognome`,
	)
	// newSurnameWords are the words of a surname's header that release 115fac2 did not know.
	newSurnameWords = cell.NewWordSet(`seg 2nd maternal paternal`)

	lastWords    = cell.NewWordSet(`last family ultimo paterno paternal`)
	idWords      = cell.NewWordSet(`id`)
	idLabels     = cell.NewWordSet(`record registro external externo`)
	messageWords = cell.NewWordSet(`message mensaje mensagem comment comments comentario comentarios`)
	noteWords    = cell.NewWordSet(
		`note notes nota notas remark remarks obs observacion observaciones observacao observacoes
		anotaciones anotacoes`,
	)
	// keyWords head a column that is not taken for the id, but that a user may well have chosen as the id with --map.
	keyWords        = cell.NewWordSet(`id uid uuid guid code codigo cod folio ref key clave identifier identificador`)
	typeWords       = cell.NewWordSet(`type tipo`)
	eventWords      = cell.NewWordSet(`event evento`)
	columnKindWords = cell.NewWordSet(`label type tipo etiqueta rotulo`)

	dateWords = cell.NewWordSet(`date datetime dt fecha data dia time hora`)
	timeWords = cell.NewWordSet(`time hora hour`)
	// A header that ends in one of the datePrepositions, such as "Connected On", may have dates.
	datePrepositions = cell.NewWordSet(`at on el em`)
	dateLabels       = cell.NewWordSet(`at on en em el utc gmt marca tiempo`)
	creationWords    = cell.NewWordSet(`created create creation createdate creado creada creacion criado criada criacao
		registro registrado registered registration cadastro cadastrado alta added agregado anadido adicionado ingreso
		entrada captura captacion inscripcion inscricao signup optin subscribed submitted submission submit enviado envio
		received recibido recepcion recebido booked confirm conversion conversao occurred timestamp temporal carimbo`)
	changeWords = cell.NewWordSet(`modified updated update changed edited last modificado modificacion modificacao
		actualizado actualizacion atualizado atualizacao ultima ultimo latest recent reciente recente`)
	// firstTimeWords and encounterWords make a header such as "First seen".
	firstTimeWords = cell.NewWordSet(
		`first 1st initial earliest original primer primera primero primeiro primeira 1er 1ra inicial premier premiere erster primo`,
	)
	encounterWords = cell.NewWordSet(
		`seen contact contacted touch interaction activity message visit call inquiry enquiry session conversation
		engagement login contacto interaccion actividad mensaje visita llamada consulta vez visto acceso conversacion
		contato interacao atividade mensagem ligacao acesso atendimento conversa kontakt contatto`,
	)
	sinceWords = cell.NewWordSet(`since desde joined`)
	// These dates never say when a lead arrived.
	otherDateWords = cell.NewWordSet(
		`birth birthday birthdate bday dob born nacimiento nac cumpleanos cumple nascimento nasc
		anniversary aniversario wedding boda next proxima proximo due expiry expiration vencimiento vencimento validade
		close closed closing cierre fechamento move mudanza mudanca appointment cita visit visita follow seguimiento
		followup callback recall rellamada rellamar llamar ligar retorno retornar devolucion devolver back recontacto volver
		recontactar reminder recordatorio lembrete scheduled programada programado agendada agendado agendamento planned
		prevista previsto expected estimated estimada deadline limite prazo meeting reunion reuniao tour showing viewing
		preferred preferida desired deseada available disponible`,
	)
)
