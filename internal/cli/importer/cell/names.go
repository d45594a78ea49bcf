package cell

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// HasWordsOf tells whether text has every word of part.
func HasWordsOf(text, part string) bool {
	all, wanted := Words(norm.NFKC.String(text)), Words(norm.NFKC.String(part))
	return !slices.ContainsFunc(wanted, func(word string) bool { return !slices.Contains(all, word) })
}

// NotRepeating drops the start of a surname that the name has already.
func NotRepeating(name, surname string) string {
	parts := strings.Fields(surname)
	for n := len(parts); n > 0; n-- {
		if start := strings.Join(parts[:n], " "); len(Words(start)) > 0 && HasWordsOf(name, start) {
			return strings.Join(parts[n:], " ")
		}
	}
	return surname
}

var yesOrNo = NewWordSet("yes no si sim nao true false verdadero falso y n x")

// CouldBeName rules out numbers, addresses and answers of yes or no.
func CouldBeName(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return unicode.IsDigit(r) || r == '@' }) && !yesOrNo[Fold(text)]
}
