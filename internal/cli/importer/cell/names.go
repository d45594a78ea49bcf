package cell

import (
	"html"
	"mime"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"letsrealty.io/api/internal/leads/match"
)

// MaxNameBytes is far above any name that the API takes. It keeps the work on one name small.
const MaxNameBytes = 1000

var (
	// missingNames are the cells that say that there is no name, in lower case and without punctuation around them.
	missingNames = NewWordSet(`null none undefined unknown desconocido desconocida desconhecido desconhecida ninguno
		ninguna nenhum nenhuma vacío vacio vazio xx xxx xxxx 0 n.a s/n`)
	// missingParts can also be inside a name, where a program joined an empty part to the others. Letter case counts,
	// because Null is a surname and Nan a given name.
	missingParts = NewWordSet(`NULL null N/A n/a #N/A N/D n/d <NA> None NaN nan nil undefined
		UNDEFINED \N`)
)

// missingPhrase matches "sin apellido", "[not provided]" and the like, and a template's tag that was never filled in.
const missingPhrase = `(?i)(?:^|\s)[(\[<]?(?:` +
	`(?:sin|sem|no|no tiene|n[aã]o tem) (?:apellidos?|nombres?|(?:sobre)?nome|(?:last ?|sur)?name|dat[oa]s?|dados)\b|` +
	`(?:no|n[aã]o|not) (?:aplica|se aplica|tiene|tem|consta|indica|informad[oa]|disponible|provided|available|set)\b|` +
	`e[nm] b[lr]anco\b|\{\{[^{}]*\}\})[)\]>.]?`

var (
	phraseAnywhere = regexp.MustCompile(missingPhrase)
	// A phrase that other words follow is a remark, as in "Ana (no tiene WhatsApp)".
	phraseAtEnd = regexp.MustCompile(missingPhrase + `$`)
	// phraseStarts spare most names the search for a phrase.
	phraseStarts = NewWordSet("sin sem no nao não not en em")
)

// WithoutPlaceholders returns a name, or a part of a name, without NULL, N/A, "sin apellido" and the like.
func WithoutPlaceholders(name string) string {
	if name == "Na" || name == "Nan" || name == "NAN" {
		return name
	}
	bare := strings.ToLower(strings.Trim(name, " .()[]<>?_-"))
	if bare == "" || IsPlaceholder(name) || missingNames[bare] {
		return ""
	}
	kept := slices.DeleteFunc(wordsWithout(phraseAtEnd, name), func(word string) bool { return missingParts[word] })
	if len(kept) == len(strings.Fields(name)) {
		return name
	}
	return strings.Join(kept, " ")
}

// MeantWords returns the words of a whole name, without the placeholders that any of its parts can have had.
func MeantWords(name string) []string {
	return slices.DeleteFunc(wordsWithout(phraseAnywhere, name), func(word string) bool {
		return WithoutPlaceholders(word) == ""
	})
}

func wordsWithout(phrase *regexp.Regexp, name string) []string {
	words := strings.Fields(name)
	for _, word := range words {
		if phraseStarts[strings.ToLower(strings.TrimLeft(word, "([<"))] || strings.HasPrefix(word, "{{") {
			return strings.Fields(phrase.ReplaceAllString(name, ""))
		}
	}
	return words
}

// HasWordsOf reports whether text has every word of part.
func HasWordsOf(text, part string) bool {
	if strings.Contains(" "+text+" ", " "+part+" ") {
		return true
	}
	all := Words(norm.NFKC.String(text))
	wanted := Words(norm.NFKC.String(part))
	return !slices.ContainsFunc(wanted, func(word string) bool { return !slices.Contains(all, word) })
}

// NotRepeating returns a surname without those of its first words that the name already has.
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

// CouldBeName reports whether a text can be a name. Numbers, email addresses and answers of yes or no cannot.
func CouldBeName(text string) bool {
	if name, isStructured := NameIn(text); isStructured {
		text = name
	}
	return !strings.ContainsFunc(text, func(r rune) bool { return unicode.IsDigit(r) || r == '@' }) && !yesOrNo[Fold(text)]
}

// maxNameWords is the most words of a text that is taken for a name by its looks.
const maxNameWords = 6

// HasKnownGivenName reports whether a text is a few words that start with a given name, or have one after a comma.
func HasKnownGivenName(text string) bool {
	if !CouldBeName(text) || len(Words(text)) > maxNameWords {
		return false
	}
	_, afterComma, _ := strings.Cut(text, ",")
	return match.StartsWithGivenName(text) || match.StartsWithGivenName(afterComma)
}

// HasKnownName is like [HasKnownGivenName], but also accepts a rare given name before a known surname.
func HasKnownName(text string) bool {
	return HasKnownGivenName(text) || (HasShapeOfName(text) && slices.ContainsFunc(Words(text)[1:], match.IsSurname))
}

// placeStarts begin the names of places, which often end in a surname.
var placeStarts = NewWordSet("san santa santo sao el la las los dos tres villa vila casa residencial condominio")

// HasShapeOfName reports whether a text is two or a few words, of which the first and the last have capitals.
func HasShapeOfName(text string) bool {
	words := strings.Fields(text)
	folded := Words(text)
	hasCapital := func(word string) bool { return strings.IndexFunc(word, unicode.IsUpper) == 0 }
	return len(words) >= 2 && len(folded) >= 2 && len(folded) <= maxNameWords && !placeStarts[folded[0]] &&
		CouldBeName(text) && hasCapital(words[0]) && hasCapital(words[len(words)-1])
}

var (
	entity = regexp.MustCompile(`&(?:amp;)*(?:#\d{1,7}|#[xX][[:xdigit:]]{1,6}|[a-zA-Z][a-zA-Z0-9]{1,30});`)
	// errorValue is a spreadsheet's, in any language: #REF!, #¿NOMBRE?, #N/A, Err:502.
	errorValue = regexp.MustCompile(`^(?:#[¡¿]?\p{Lu}[\p{Lu}/.0_ ]*[?!]?|#+|Err:\d+)$`)
	// namedAddress is how mail programs write a person.
	namedAddress = regexp.MustCompile(`(?i)^([^<>@]+?)\s*[<(\[](?:mailto:)?([^<>()\[\]\s]+@[^<>()\[\]\s]+)[>)\]]$`)
	commented    = regexp.MustCompile(`^(\S+@\S+) \(([^@()]+)\)$`)
)

// WithoutEntities reads the HTML entities that a web form has left, even if it escaped them twice.
func WithoutEntities(text string) string {
	if !strings.Contains(text, "&") {
		return text
	}
	return entity.ReplaceAllStringFunc(text, func(escaped string) string {
		if inner := "&" + strings.ReplaceAll(escaped[1:], "amp;", ""); html.UnescapeString(inner) != inner {
			return html.UnescapeString(inner)
		}
		return html.UnescapeString(escaped)
	})
}

// IsErrorValue reports whether a text is what a spreadsheet shows for a formula that failed.
func IsErrorValue(text string) bool {
	return (strings.HasPrefix(text, "#") || strings.HasPrefix(text, "Err:")) && errorValue.MatchString(text)
}

// SplitAddress takes apart a text such as Ana Mora <ana@example.com>. Both results are empty for any other.
func SplitAddress(text string) (name, email string) {
	if !strings.Contains(text, "@") || !strings.ContainsAny(text, "<([&") {
		return "", ""
	}
	text = WithoutEntities(text)
	if parts := namedAddress.FindStringSubmatch(text); parts != nil {
		name, email = parts[1], parts[2]
	} else if parts := commented.FindStringSubmatch(text); parts != nil {
		if comment := parts[2]; HasKnownName(comment) || HasShapeOfName(comment) {
			name, email = comment, parts[1]
		}
	}
	if decoded, err := new(mime.WordDecoder).DecodeHeader(name); err == nil {
		name = decoded
	}
	return strings.Trim(name, `"' `), email
}

// AddsGeneration reports whether a suffix is one such as Jr. or III, and the name has none yet.
func AddsGeneration(name, suffix string) bool {
	return !match.HasGeneration(name) && match.HasGeneration(name+" "+suffix)
}
