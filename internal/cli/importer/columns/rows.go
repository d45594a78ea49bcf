package columns

import (
	"regexp"
	"slices"
	"strings"

	"letsrealty.io/api/internal/cli/importer/cell"
)

// ScoreHeader returns how much a row looks like the header, or 0 if it cannot be the header. A header names a phone or
// an email column. A row with an actual phone or email in it is a person or a letterhead.
func ScoreHeader(cells []string, overrides []Override) int {
	points := 0
	hasContact := false
	clean := cleanerOf(cells)
	for _, raw := range cells {
		text := clean(raw)
		if text == "" {
			continue
		}
		g := guessFrom(text)
		if chosen, overridden := overrideFor(text, overrides); overridden {
			// The row is still the header if --map gives its contacts another use.
			hasContact = hasContact || g.isContact()
			g = chosen
		} else if isValue(text, g) {
			return 0
		}
		hasContact = hasContact || (g.isContact() && !saysMissing.MatchString(text))
		if g.Field != Metadata {
			points += 2
		}
		if g.unsure {
			points--
		}
	}
	if !hasContact {
		return 0
	}
	return max(points, 1)
}

// PassedForHeader reports whether a row cannot be the header, but release 115fac2 could take it for one.
func PassedForHeader(cells []string) bool {
	namesContact := func(text string) bool { return guessFrom(text).isContact() }
	isContact := func(text string) bool { return cell.IsContact(strings.TrimSpace(text)) }
	return !slices.ContainsFunc(cells, isContact) && slices.ContainsFunc(cells, namesContact) &&
		ScoreHeader(cells, nil) == 0
}

func (g guess) isContact() bool { return g.Field == Phone || g.Field == Email }

// saysMissing matches a cell such as "sin correo", which is a person's although it has a header's word.
var saysMissing = regexp.MustCompile(`(?i)(?:^|[,;\t|])(?:sin|sem|without|no tiene|n[aã]o tem) `)

// isValue reports whether a cell, of which g is the guess, has an actual phone or email.
func isValue(text string, g guess) bool {
	if len(text) > maxHeaderBytes {
		return false
	}
	return slices.ContainsFunc(strings.FieldsFunc(text, isSeparator), cell.IsContact) ||
		(g.isContact() && cell.MentionsPhone(text))
}

// isSeparator matches the separators of CSV. While the right one is being sought, a cell can be a whole line.
func isSeparator(r rune) bool { return strings.ContainsRune(",;\t|", r) }

// IsRecordUnder returns a test of whether a row has a phone or an email in one of the header's contact columns.
func IsRecordUnder(header []string, overrides []Override) func(cells []string) bool {
	var contactColumns []int
	for i, text := range header {
		g, overridden := overrideFor(text, overrides)
		if !overridden {
			g = guessFrom(text)
		}
		if g.isContact() {
			contactColumns = append(contactColumns, i)
		}
	}
	return func(cells []string) bool {
		return slices.ContainsFunc(contactColumns, func(i int) bool {
			return i < len(cells) && cell.IsContact(strings.Trim(cells[i], `" `))
		})
	}
}

// summaryStart matches how the lines begin that a report adds to its data.
var summaryStart = regexp.MustCompile(`(?i)^\W*(?:` +
	`(?:grand? |sub-?)?(?:totale?s?|totais|suma|soma|sum|count|recuento|promedio|average)\b` +
	`(?:\W*$|\s*[:=(\d]| (?:de|del|of|general|geral|records|rows|leads|contacts|registros|contactos|contatos|clientes)\b)|` +
	`(?:cantidad|quantidade|n[uú]mero|number) (?:de|of) (?:records|rows|leads|contacts|registros|filas|conta[ct]t?os|clientes)\b|` +
	`(?:(?:report|reporte|informe|relat[oó]rio|listado|file|archivo) )?` +
	`(?:generated|exported|printed|downloaded|(?:gen?erad|exportad|impress?|emitid|descargad)[oa])\b|` +
	`(?:fecha|data|date) (?:de |of )?(?:generaci|gera|exporta|export|impres|emis|report)|(?:report|export|run) date|` +
	`\d[\d.,]* (?:records?|rows?|results?|leads?|contacts?|registros?|filas?|resultados?|conta[ct]t?os?|clientes?)\b|` +
	`(?:page|p[aá]gina|p[aá]g\.) \d|copyright|confidential|confidencial|` +
	`(?:filters?|filtros?)(?: applied| aplicados?)?:|applied filters|(?:end of|fin del?|fim do) (?:report|informe|relat|listado))|^©`)

// IsSummary reports whether a cell starts as a report's total or its "generated on" line does.
func IsSummary(text string) bool {
	// Most rows start with an id or a phone, and are spared the search.
	return (hasLetters(text) || strings.HasPrefix(text, "©")) && summaryStart.MatchString(text[:min(len(text), 60)])
}
