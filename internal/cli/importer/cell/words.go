// Package cell reads one text as phones, emails, a date or a name. It knows nothing of files, headers or rows.
package cell

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// A WordSet holds words in Spanish, English and Portuguese, in lower case and without accents.
type WordSet map[string]bool

// NewWordSet returns the set of the words in the lists, each of which is separated by white space.
func NewWordSet(lists ...string) WordSet {
	set := WordSet{}
	for word := range strings.FieldsSeq(strings.Join(lists, " ")) {
		set[word] = true
	}
	return set
}

// Words returns the runs of letters and digits in text, in lower case, without accents and without "de" and "del".
func Words(text string) []string {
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

// Fold joins the [Words] of a text, so that "Número de Teléfono" and "numero_telefono" compare equal.
func Fold(text string) string { return strings.Join(Words(text), "") }
