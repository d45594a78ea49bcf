package columns

import (
	"regexp"
	"slices"
	"strings"

	"letsrealty.io/api/internal/cli/importer/cell"
)

// A guess is what a header's words say about its column.
type guess struct {
	Field Field
	// Rank orders the columns of one field, the best first.
	Rank int
	// unsure guesses hold only if the column's cells bear them out.
	unsure bool
	// eitherKind marks a header such as "Contacto", under which phones and emails are both at home.
	eitherKind bool
	// otherwise is the guess for when the cells do not bear this one out.
	otherwise *guess
	// isLastResort marks a header such as "Número", which is taken for phones only in a file that has no others.
	isLastResort bool
	// Mixed marks a column that has both phones and emails.
	Mixed bool
	// Mobile marks a column of mobile phones.
	Mobile bool
	// settled marks a metadata column that is known not to be the lead's phone, email or date, and so needs no warning.
	settled bool
	// isLeadsOwn marks contacts that are known to be the lead's, even if several rows share them.
	isLeadsOwn bool
	// WasMetadata marks a column that release 115fac2 left in metadata. The external ids of the updates that it sent
	// depend on that.
	WasMetadata bool
}

// A header is the words of a column's name.
type header []string

var (
	camelCase    = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)
	digitsInWord = regexp.MustCompile(`(\pL)(\d)`)
	// In Spain a "comercial" is an agent, but in Brazil a "telefone comercial" is a work phone.
	salesAgent = regexp.MustCompile(`(?i)\bdel[ _]comercial|^comercial\b|(nombre|correo|m[oó]vil)[ _]comercial`)
)

// wrapperName is the object under which an API puts a record's own members.
var wrapperName = regexp.MustCompile(
	`^(?:properties|fields|attributes|data|traits|values|profile|field_data|answers)\.`,
)

var wholeWords = strings.NewReplacer("WhatsApp", "Whatsapp", "iPhone", "iphone", "(s)", "", "º", "o")

// maxHeaderBytes is enough for the start of a form's longest question.
const maxHeaderBytes = 500

func headerOf(text string) header {
	text = wrapperName.ReplaceAllString(text[:min(len(text), maxHeaderBytes)], "")
	text = wholeWords.Replace(text)
	text = camelCase.ReplaceAllString(text, "$1 $2")
	text = digitsInWord.ReplaceAllString(text, "$1 $2")
	return cell.Words(text)
}

func (h header) includes(word string) bool { return slices.Contains(h, word) }

func (h header) set() cell.WordSet { return cell.NewWordSet(h...) }

func (h header) has(set cell.WordSet) bool {
	return slices.ContainsFunc(h, func(word string) bool { return set[word] })
}

// hasOnly reports whether every word is a number, a filler or in one of the sets.
func (h header) hasOnly(sets ...cell.WordSet) bool {
	return !slices.ContainsFunc(h, func(word string) bool {
		return !fillerWords[word] && strings.Trim(word, "0123456789") != "" &&
			!slices.ContainsFunc(sets, func(set cell.WordSet) bool { return set[word] })
	})
}

// guessFrom recognises a header by its words, in any order.
func guessFrom(text string) guess {
	text = text[:min(len(text), maxHeaderBytes)]
	h := headerOf(text)
	isContact := h.has(phoneWords) || h.has(emailWords)
	switch {
	case strings.HasPrefix(text, "metadata."), h.namesSomeoneElse(), salesAgent.MatchString(text):
		return guess{Field: Metadata, settled: true}
	case slices.Equal(h, header{"shared", "contacts"}): // a column of `letsrealty export`
		return guess{Field: Phone, Rank: 1, eitherKind: true, unsure: true, isLeadsOwn: true}
	case h.has(emailWords) && !h.has(dateWords):
		return guess{Field: Email, eitherKind: h.has(phoneWords), unsure: !h.hasOnly(emailWords, contactLabels)}
	case h.has(phoneWords) && !h.has(dateWords):
		return guess{Field: Phone, Mobile: h.has(mobileWords), unsure: !h.hasOnly(phoneWords, contactLabels)}
	case h.namesFirstContact():
		return guess{Field: Date, Rank: rankFirstContact, unsure: true}
	case h.has(contactWords) && h.hasOnly(detailWords):
		return guess{Field: Phone, unsure: true, eitherKind: true, otherwise: new(h.name())}
	case h.has(placeWords) && h.hasOnly(placeWords), h.has(numberWords) && h.isAboutReaching():
		return guess{Field: Phone, unsure: true}
	case h.has(bareNumbers) && h.hasOnly(bareNumbers):
		return guess{Field: Phone, unsure: true, isLastResort: true}
	case h.has(otherDateWords):
		return guess{Field: Metadata, settled: h.has(dateWords) || h.hasOnly(otherDateWords)}
	case h.has(idWords) && h.hasOnly(idWords, idLabels):
		return guess{Field: ID, Rank: h.idRank()}
	case h.has(dateWords) || h.has(creationWords) || (len(h) > 1 && datePrepositions[h[len(h)-1]]):
		return h.date(isContact)
	case h.has(messageWords) && h.hasOnly(messageWords):
		return guess{Field: Message}
	case h.has(noteWords) && h.hasOnly(noteWords, messageWords):
		return guess{Field: Message, Rank: 1, unsure: true, WasMetadata: true}
	case h.has(typeWords) && len(h) <= 2 && !h.has(personWords) && h.hasOnly(typeWords, eventWords):
		return guess{Field: Type, unsure: true}
	}
	return h.name()
}

// namesFirstContact recognises headers such as "First seen" and "Cliente desde".
func (h header) namesFirstContact() bool {
	isSomethingElse := h.has(nameWords) || h.has(surnameWords) || h.has(changeWords) || h.has(numberWords)
	isFirstTime := h.has(firstTimeWords) && h.has(encounterWords) && !isSomethingElse
	isSince := h.has(sinceWords) && (h.includes("joined") || h.has(personWords) || h.has(doubtfulRoles))
	return isFirstTime || isSince
}

var participle = regexp.MustCompile(`^\pL{3,}[ai]d[oa]$`)

// namesSomeoneElse reports whether the header is about another person, such as an agent, a co-buyer or whoever
// referred the lead.
func (h header) namesSomeoneElse() bool {
	for i := 1; i < len(h); i++ {
		if h.namesDoerAt(i) || (h[i-1] == "co" && personWords[h[i]]) {
			return true
		}
	}
	return h.has(otherPartyWords)
}

// namesDoerAt tells "Teléfono referido por" and "Referido por (email)" from "Teléfono validado por SMS", where the
// words after "por" say how it was done.
func (h header) namesDoerAt(i int) bool {
	if h[i] != "por" || !participle.MatchString(h[i-1]) {
		return false
	}
	before, after := h[:i], h[i+1:]
	return len(after) == 0 || (!before.has(phoneWords) && !before.has(emailWords) && !before.has(contactWords))
}

func (h header) isAboutReaching() bool {
	return h.has(reachWords) || (h.has(contactWords) && h.hasOnly(numberWords))
}

// idRank prefers the row's own id to that of a person, who can have several rows.
func (h header) idRank() int {
	switch {
	case !h.has(personWords):
		return len(h)
	case h.includes("lead"):
		return 10
	}
	return 11
}

func (h header) date(isAboutContact bool) guess {
	plain := h.hasOnly(dateWords, dateLabels, creationWords)
	g := guess{Field: Date, Rank: rankOtherDate, unsure: !plain || !h.has(dateWords)}
	switch {
	case isAboutContact:
	case h.has(changeWords):
		g.Rank = rankChanged
	case h.has(creationWords) && plain:
		g.Rank = rankCreated
	case h.has(creationWords) || plain:
		g.Rank = rankBareDate
	}
	// "Hora" beside "Fecha" is only a time of day.
	g.unsure = g.unsure || !slices.ContainsFunc(h, func(word string) bool { return word == "date" || word == "fecha" })
	return g
}

// surnameOfParent matches the ways to abbreviate a first or a second surname, or to write it as one word. "Apelido" is
// a surname in Portugal but a nickname in Brazil, so it does not count alone.
var surnameOfParent = regexp.MustCompile(
	`^(?:(?:a|ape?|apell?|apell?ido)([mp])(?:at|aterno)?|apelido([12])|([mp])aterno|apelidos|` +
		`(pri|prim|primer|primeiro|seg|segundo|ultimo)(?:ape?|apell?ido))$`,
)

// name accepts only headers whose every word is about a person's name, so "Campaign name" is not one.
func (h header) name() guess {
	g := h.spelledOutName()
	parts := surnameOfParent.FindStringSubmatch(strings.Join(h, ""))
	// Without their spaces, the shortest abbreviations are ordinary words, such as "AM" and "App".
	if g.Field != Metadata || parts == nil || (len(h) == 1 && len(h[0]) <= 3) {
		return g
	}
	if slices.Contains([]string{"m", "2", "seg", "segundo", "ultimo"}, strings.Join(parts[1:], "")) {
		return guess{Field: LastName, Rank: 1, WasMetadata: true}
	}
	return guess{Field: LastName, WasMetadata: true}
}

func (h header) spelledOutName() guess {
	hasName := h.has(nameWords)
	isSurname := h.has(surnameWords) || (hasName && h.has(lastWords))
	switch {
	case !h.hasOnly(nameWords, fullWords, firstWords, middleWords, secondWords, surnameWords, lastWords):
	case h.has(surnameWords) && hasName, h.has(firstWords) && h.has(lastWords):
		return guess{Field: Name, Rank: RankFullName}
	case isSurname && h.has(secondWords):
		return guess{Field: LastName, Rank: 1, WasMetadata: h.has(newSurnameWords)}
	case isSurname:
		return guess{Field: LastName, WasMetadata: h.has(newSurnameWords)}
	case h.has(middleWords) && (hasName || len(h) == 1), hasName && h.has(secondWords) && !h.includes("2"):
		return guess{Field: Name, Rank: RankMiddleName}
	// "Nombre 2" is a second given name, but "Name 2" can be a second person.
	case slices.Equal(h, header{"nombre", "2"}):
		return guess{Field: Name, Rank: RankMiddleName, unsure: true}
	case h.has(secondWords):
	case h.has(firstWords) && (hasName || len(h) == 1):
		return guess{Field: Name, Rank: RankFirstName}
	case hasName && h.has(fullWords):
		return guess{Field: Name, Rank: RankFullName}
	case hasName && h.includes("lead"):
		return guess{Field: Name, Rank: RankLeadTitle}
	case hasName:
		return guess{Field: Name, Rank: RankBareName}
	case h.has(lastWords) && len(h) == 1:
		return guess{Field: LastName, unsure: true}
	case h.includes("lead"):
		return guess{Field: Name, Rank: RankLeadTitle, unsure: true}
	case h.has(personWords):
		return guess{Field: Name, Rank: RankPerson, unsure: true}
	}
	return guess{Field: Metadata}
}

// isEmailLabel reports whether a label inside a cell, such as "Correo laboral", is that of the person's own email.
func isEmailLabel(label string) bool { return headerOf(label).hasOnly(emailWords, contactLabels) }

// IsLabel reports whether a text beside a contact says what kind it is, or whose, and so is not a name.
func IsLabel(text string) bool { return isEmailLabel(text) || IsOthersLabel(text) }

// IsOthersLabel reports whether the label of one phone or email, such as "asistente" or "Work Fax", says that it does not
// reach the lead. A longer text is a remark, and "Tel/Fax" takes calls too.
func IsOthersLabel(label string) bool {
	const maxWords = 3
	h := headerOf(label)
	isFax := h.has(faxWords) || strings.Contains(strings.ToLower(label), "fax")
	return len(h) <= maxWords && (h.has(otherLabelWords) || (isFax && !h.has(voiceWords)))
}

// ContactReader returns a reader of phones and emails for a country, which knows this package's words for labels.
func ContactReader(country string) cell.ContactReader {
	return cell.ContactReader{Country: country, IsOwnLabel: isEmailLabel, IsOthersLabel: IsOthersLabel}
}

// IsMobileLabel reports whether a label says that its phone is a mobile.
func IsMobileLabel(label string) bool { return header(cell.Words(label)).has(mobileWords) }
