package cell

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"letsrealty.io/api/internal/leads/match"
)

// MaxNameBytes is far above any name that the API takes. It keeps the work on one name small.
const MaxNameBytes = 1000

// HasWordsOf tells whether text has every word of part.
func HasWordsOf(text, part string) bool {
	if strings.Contains(" "+text+" ", " "+part+" ") {
		return true
	}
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
	if name, isStructured := NameIn(text); isStructured {
		text = name
	}
	return !strings.ContainsFunc(text, func(r rune) bool { return unicode.IsDigit(r) || r == '@' }) && !yesOrNo[Fold(text)]
}

// HasKnownGivenName tells whether a text is a few words that start with a given name, or have one after a comma.
func HasKnownGivenName(text string) bool {
	const maxWords = 6
	if !CouldBeName(text) || len(Words(text)) > maxWords {
		return false
	}
	_, afterComma, _ := strings.Cut(text, ",")
	return match.StartsWithGivenName(text) || match.StartsWithGivenName(afterComma)
}
