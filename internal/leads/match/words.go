package match

import (
	"embed"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/mozillazg/go-unidecode"
	"golang.org/x/text/unicode/norm"
)

//go:embed words/*.txt
var wordFiles embed.FS

type wordSet map[string]bool

// A lexicon is what the files under words/ say.
type lexicon struct {
	titles, particles, given, surnames wordSet
	// formal has, by nickname, the given names that it can stand for.
	formal map[string][]string
	// compounds has, by nickname, the pairs of given names that it can stand for, such as Juan Pablo for Juanpa.
	compounds map[string][][]string
	// marks has the value of each kind of mark, by word.
	marks map[string]marks
}

var known = sync.OnceValue(func() lexicon {
	l := lexicon{
		titles: setOf("titles"), particles: setOf("particles"), given: setOf("given"), surnames: setOf("surnames"),
		formal: map[string][]string{}, compounds: map[string][][]string{}, marks: map[string]marks{},
	}
	for _, line := range linesOf("marks") {
		head, words, _ := strings.Cut(line, ":")
		kind, value, _ := strings.Cut(head, " ")
		for word := range strings.FieldsSeq(words) {
			m := l.marks[word]
			m[slices.Index(markKinds[:], kind)] = value
			l.marks[word] = m
		}
	}
	for _, line := range linesOf("nicknames") {
		name, nicknames, _ := strings.Cut(line, ":")
		parts := strings.Split(name, "+")
		for _, part := range parts {
			l.given[part] = true
		}
		for nickname := range strings.FieldsSeq(nicknames) {
			if len(parts) > 1 {
				l.compounds[nickname] = append(l.compounds[nickname], parts)
			} else {
				l.formal[nickname] = append(l.formal[nickname], name)
			}
		}
	}
	return l
})

func linesOf(file string) []string {
	text, _ := wordFiles.ReadFile("words/" + file + ".txt") // Reading an embedded file cannot fail.
	isComment := func(line string) bool { return strings.HasPrefix(line, "#") }
	return slices.DeleteFunc(strings.Split(string(text), "\n"), isComment)
}

func setOf(file string) wordSet {
	set := wordSet{}
	for word := range strings.FieldsSeq(strings.Join(linesOf(file), " ")) {
		set[word] = true
	}
	return set
}

func (l lexicon) isName(word string) bool {
	return l.given[word] || l.surnames[word] || l.isNickname(word)
}

func (l lexicon) isNickname(word string) bool {
	return l.formal[word] != nil || l.compounds[word] != nil
}

// hasOptionalMarks lists the scripts whose accents people leave out. In others, a mark makes another letter.
var hasOptionalMarks = []*unicode.RangeTable{
	unicode.Latin,
	unicode.Greek,
	unicode.Cyrillic,
	unicode.Arabic,
	unicode.Hebrew,
}

// Words splits text into words in lower case, without accents or punctuation. Latin letters become ASCII. Other scripts
// are not transliterated, which would make one name of all those that sound alike.
func Words(text string) []string {
	var plain strings.Builder
	keepsMarks := false
	for _, r := range norm.NFKD.String(text) {
		if !unicode.IsMark(r) {
			keepsMarks = r > unicode.MaxASCII && unicode.IsLetter(r) && !unicode.In(r, hasOptionalMarks...)
		}
		switch {
		case r == '\'' || r == '’' || r == 'ʼ':
		case r <= unicode.MaxASCII:
			plain.WriteRune(unicode.ToLower(r))
		case unicode.Is(unicode.Cf, r) || (unicode.IsMark(r) && !keepsMarks):
		case unicode.Is(unicode.Latin, r):
			plain.WriteString(strings.ToLower(unidecode.Unidecode(string(r))))
		default:
			plain.WriteRune(unicode.ToLower(unicode.ToUpper(r)))
		}
	}
	isSeparator := func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) }
	return strings.FieldsFunc(norm.NFC.String(plain.String()), isSeparator)
}
