package match

import (
	"embed"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/hbollon/go-edlib"
	"golang.org/x/text/unicode/norm"
)

//go:embed words/*.txt
var wordFiles embed.FS

type wordSet map[string]bool

// A lexicon is what the files under words/ say.
type lexicon struct {
	titles, particles, given, surnames wordSet
	// formal has the given names that a nickname can stand for, and compounds the pairs of them.
	formal    map[string][]string
	compounds map[string][][]string
}

var known = sync.OnceValue(func() lexicon {
	l := lexicon{
		titles: setOf("titles"), particles: setOf("particles"), given: setOf("given"), surnames: setOf("surnames"),
		formal: map[string][]string{}, compounds: map[string][][]string{},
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
	text, _ := wordFiles.ReadFile("words/" + file + ".txt") // it is embedded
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

// Words splits text into words in lower case, without accents or punctuation.
func Words(text string) []string {
	plain := strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Mn, unicode.Cf) || r == '\'' || r == '’' {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(text))
	return strings.FieldsFunc(plain, func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) })
}

// sameWord tells whether two words of names can stand for each other.
func sameWord(a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	if strings.ContainsFunc(a+b, unicode.IsDigit) {
		return a == b
	}
	return a == b || (isInitial(a) && strings.HasPrefix(b, a)) || soundOf(a) == soundOf(b) || isNicknameOf(a, b) ||
		isSlip(a, b)
}

// isInitial leaves out scripts in which one character is a whole name.
func isInitial(word string) bool {
	letters := []rune(word)
	return len(letters) == 1 && unicode.IsLower(letters[0])
}

var spellingsOfOneSound = strings.NewReplacer(
	"ph", "f", "th", "t", "ch", "ch", "sh", "sh", "nh", "nh", "lh", "lh", "h", "", "z", "s", "v", "b", "k", "c", "y", "i")

// soundOf is the same for González and Gonzales, or for Martha and Marta.
func soundOf(word string) string {
	return string(slices.Compact([]rune(spellingsOfOneSound.Replace(word))))
}

func isNicknameOf(a, b string) bool {
	formalOfB := append([]string{b}, known().formal[b]...)
	return slices.ContainsFunc(append([]string{a}, known().formal[a]...), func(name string) bool {
		return slices.ContainsFunc(formalOfB, func(other string) bool {
			return name == other || soundOf(name) == soundOf(other)
		})
	})
}

// onlyRhyme tells words that differ in their first sound alone, such as Jason and Mason. People seldom slip on a first
// letter, but do write Yessica for Jessica.
func onlyRhyme(a, b string) bool {
	return a[1:] == b[1:] && !slices.ContainsFunc([]string{"gjxy", "csz", "ckq", "bvw"}, func(alike string) bool {
		return strings.Contains(alike, a[:1]) && strings.Contains(alike, b[:1])
	})
}

// longWord is the fewest letters in which any one can slip. In a word of four, only one from the middle can be lost.
const longWord = 5

// isSlip tells whether one letter is wrong, missing or swapped with its neighbour, in a way that does not make another
// name. short is not longer than long.
func isSlip(short, long string) bool {
	l := known()
	if len(long)-len(short) > 1 || (l.isName(short) && l.isName(long)) ||
		edlib.OSADamerauLevenshteinDistance(short, long) != 1 {
		return false
	}
	if onlyRhyme(short, long) && !l.surnames[short] && !l.surnames[long] {
		return false
	}
	if len([]rune(long)) < longWord {
		return len(long) == longWord-1 && len(short) < len(long) && l.isName(long) && long[0] == short[0] &&
			long[3] == short[2]
	}
	// Names that no list has also come in pairs, such as Yordan and Yordana, or Evelio and Evelia.
	isOtherGender := strings.TrimRight(short, "aeo") == strings.TrimRight(long, "aeo")
	return !isOtherGender || l.surnames[short] || l.surnames[long]
}
