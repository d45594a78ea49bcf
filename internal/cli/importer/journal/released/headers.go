package released

import (
	"regexp"
	"slices"
	"strings"
)

// A field is where a column's values go.
type field string

// The fields that --map can name.
const (
	fieldID       field = "id"
	fieldName     field = "name"
	fieldLastName field = "last_name"
	fieldPhone    field = "phone"
	fieldEmail    field = "email"
	fieldMessage  field = "message"
	fieldDate     field = "date"
	fieldType     field = "type"
	fieldSource   field = "source"
	fieldMetadata field = "metadata"
	fieldIgnore   field = "ignore"
)

var fields = []field{
	fieldID, fieldName, fieldLastName, fieldPhone, fieldEmail, fieldMessage, fieldDate, fieldType, fieldSource,
	fieldMetadata, fieldIgnore,
}

// The ranks of the columns of a name.
const (
	rankFirstName = iota
	// rankBareName is a header such as "Nombre", which can hold a first name or a whole one.
	rankBareName
	rankFullName
	// rankPerson is a header such as "Cliente".
	rankPerson
	// rankLeadTitle is a header such as "Lead Name", under which some CRMs put the title of a deal.
	rankLeadTitle
	rankMiddleName
)

// The ranks of date columns. A row takes the best that it has.
const (
	rankCreated = iota
	rankBareDate
	rankOtherDate
	rankChanged
)

// A guess is what a header's words say about its column.
type guess struct {
	field field
	// rank orders the columns of one field, the best first.
	rank int
	// unsure guesses hold only if the column's cells bear them out.
	unsure bool
	// mobile marks a column of mobile phones.
	mobile bool
	// settled metadata is known not to be the lead's phone, email or date, and needs no warning.
	settled bool
}

// A header is the words of a column's name.
type header []string

var (
	camelCase    = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)
	digitsInWord = regexp.MustCompile(`(\pL)(\d)`)
	// In Spain a "comercial" is an agent, but in Brazil a "telefone comercial" is a work phone.
	salesAgent = regexp.MustCompile(`(?i)\bdel[ _]comercial|^comercial\b|(nombre|correo|m[oó]vil)[ _]comercial`)
)

func headerOf(text string) header {
	text = strings.NewReplacer("WhatsApp", "Whatsapp", "iPhone", "iphone", "(s)", "", "º", "o").Replace(text)
	return words(digitsInWord.ReplaceAllString(camelCase.ReplaceAllString(text, "$1 $2"), "$1 $2"))
}

func (h header) has(set wordSet) bool {
	return slices.ContainsFunc(h, func(word string) bool { return set[word] })
}

// hasOnly tells whether every word is a number, a filler or in one of the sets.
func (h header) hasOnly(sets ...wordSet) bool {
	return !slices.ContainsFunc(h, func(word string) bool {
		return !fillerWords[word] && strings.Trim(word, "0123456789") != "" &&
			!slices.ContainsFunc(sets, func(set wordSet) bool { return set[word] })
	})
}

// guessFrom recognises a header by its words, in any order.
func guessFrom(text string) guess {
	h := headerOf(text)
	isContact := h.has(phoneWords) || h.has(emailWords)
	switch {
	case strings.HasPrefix(text, "metadata."), h.has(otherPartyWords), salesAgent.MatchString(text):
		return guess{field: fieldMetadata, settled: true}
	case h.has(emailWords) && !h.has(dateWords):
		return guess{field: fieldEmail, unsure: !h.hasOnly(emailWords, contactLabels)}
	case h.has(phoneWords) && !h.has(dateWords):
		return guess{field: fieldPhone, mobile: h.has(mobileWords), unsure: !h.hasOnly(phoneWords, contactLabels)}
	case h.has(placeWords) && h.hasOnly(placeWords), h.has(numberWords) && h.isAboutReaching():
		return guess{field: fieldPhone, unsure: true}
	case h.has(otherDateWords):
		return guess{field: fieldMetadata, settled: h.has(dateWords) || h.hasOnly(otherDateWords)}
	case h.has(idWords) && h.hasOnly(idWords, idLabels):
		return guess{field: fieldID, rank: h.idRank()}
	case h.has(dateWords) || h.has(creationWords) || (len(h) > 1 && datePrepositions[h[len(h)-1]]):
		return h.date(isContact)
	case h.has(messageWords) && h.hasOnly(messageWords):
		return guess{field: fieldMessage}
	case h.has(typeWords) && len(h) <= 2 && !h.has(personWords) && h.hasOnly(typeWords, eventWords):
		return guess{field: fieldType, unsure: true}
	}
	return h.name()
}

func (h header) isAboutReaching() bool {
	isContact := func(word string) bool { return strings.HasPrefix(word, "conta") && personWords[word] }
	return h.has(reachWords) || (slices.ContainsFunc(h, isContact) && h.hasOnly(numberWords))
}

// idRank prefers the row's own id to that of a person, who can have several rows.
func (h header) idRank() int {
	switch {
	case !h.has(personWords):
		return len(h)
	case slices.Contains(h, "lead"):
		return 10
	}
	return 11
}

func (h header) date(isAboutContact bool) guess {
	plain := h.hasOnly(dateWords, dateLabels, creationWords)
	g := guess{field: fieldDate, rank: rankOtherDate, unsure: !plain || !h.has(dateWords)}
	switch {
	case isAboutContact:
	case h.has(changeWords):
		g.rank = rankChanged
	case h.has(creationWords) && plain:
		g.rank = rankCreated
	case h.has(creationWords) || plain:
		g.rank = rankBareDate
	}
	// "Hora" beside "Fecha" is only a time of day.
	g.unsure = g.unsure || !slices.ContainsFunc(h, func(word string) bool { return word == "date" || word == "fecha" })
	return g
}

// name accepts only headers whose every word is about a person's name, so "Campaign name" is not one.
func (h header) name() guess {
	hasName := h.has(nameWords)
	switch {
	case !h.hasOnly(nameWords, fullWords, firstWords, middleWords, secondWords, surnameWords, lastWords):
	case h.has(surnameWords) && hasName, h.has(firstWords) && h.has(lastWords):
		return guess{field: fieldName, rank: rankFullName}
	case h.has(surnameWords) && h.has(secondWords):
		return guess{field: fieldLastName, rank: 1}
	case h.has(surnameWords), hasName && h.has(lastWords):
		return guess{field: fieldLastName}
	case h.has(middleWords) && (hasName || len(h) == 1), hasName && h.has(secondWords) && !slices.Contains(h, "2"):
		return guess{field: fieldName, rank: rankMiddleName}
	// "Nombre 2" is a second given name, but "Name 2" can be a second person.
	case slices.Equal(h, header{"nombre", "2"}):
		return guess{field: fieldName, rank: rankMiddleName, unsure: true}
	case h.has(secondWords):
	case h.has(firstWords) && (hasName || len(h) == 1):
		return guess{field: fieldName, rank: rankFirstName}
	case hasName && h.has(fullWords):
		return guess{field: fieldName, rank: rankFullName}
	case hasName && slices.Contains(h, "lead"):
		return guess{field: fieldName, rank: rankLeadTitle}
	case hasName:
		return guess{field: fieldName, rank: rankBareName}
	case h.has(lastWords) && len(h) == 1:
		return guess{field: fieldLastName, unsure: true}
	case slices.Contains(h, "lead"):
		return guess{field: fieldName, rank: rankLeadTitle, unsure: true}
	case h.has(personWords):
		return guess{field: fieldName, rank: rankPerson, unsure: true}
	}
	return guess{field: fieldMetadata}
}

// scoreHeader tells how much a row looks like the header. A header must have a phone or an email column, and a
// row that holds an actual phone or email is a person or a letterhead.
func scoreHeader(cells []string, overrides []override) int {
	points, hasContact := 0, false
	clean := cleanerOf(cells)
	for _, cell := range cells {
		text := clean(cell)
		g, overridden := overrideFor(text, overrides)
		if !overridden {
			if isContactValue(text) {
				return 0
			}
			g = guessFrom(text)
		}
		hasContact = hasContact || g.field == fieldPhone || g.field == fieldEmail
		if g.field != fieldMetadata {
			points += 2
		}
		if g.unsure {
			points--
		}
	}
	if !hasContact {
		return 0
	}
	return points
}

// isRecordUnder tells whether cells have a phone or an email in a column that the header says has one.
func isRecordUnder(header []string, overrides []override) func(cells []string) bool {
	var contactColumns []int
	for i, text := range header {
		g, overridden := overrideFor(text, overrides)
		if !overridden {
			g = guessFrom(text)
		}
		if g.field == fieldPhone || g.field == fieldEmail {
			contactColumns = append(contactColumns, i)
		}
	}
	return func(cells []string) bool {
		return slices.ContainsFunc(contactColumns, func(i int) bool {
			return i < len(cells) && isContactValue(strings.Trim(cells[i], `" `))
		})
	}
}
