package match

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hbollon/go-edlib"
)

// A likeness is how well two words, or two names, stand for each other.
type likeness int

// A doubtful likeness can be a typing mistake or another person. Only the contacts can decide.
const (
	unlike likeness = iota
	doubtful
	alike
)

func likenessOf(a, b string) likeness {
	isDotted := map[string]bool{}
	for _, word := range []*string{&a, &b} {
		bare, hasDot := strings.CutSuffix(*word, ".")
		*word = bare
		isDotted[bare] = hasDot
	}
	if utf8.RuneCountInString(a) > utf8.RuneCountInString(b) {
		a, b = b, a
	}
	switch {
	case a == b:
		return alike
	case strings.ContainsFunc(a+b, unicode.IsDigit):
		return unlike
	case (isInitial(a) && strings.HasPrefix(b, a)) || isNicknameOf(a, b) || isAbbreviation(a, b, isDotted[a]):
		return alike
	case soundOf(a) == soundOf(b) || isSlip([]rune(a), []rune(b)):
		return doubtful
	}
	return unlike
}

// isInitial reports whether a word is a single letter. In scripts without letter case, one character can be a whole
// name.
func isInitial(word string) bool {
	letters := []rune(word)
	return len(letters) == 1 && unicode.IsLower(letters[0])
}

const vowels = "aeiouy"

func isConsonants(letters string) bool { return strings.Trim(letters, "bcdfghjklmnpqrstvwxz") == "" }

// isAbbreviation recognises Rodr., Rdz and Hdez. An abbreviation without a dot must be unpronounceable, or else Brad
// would stand for Bernard.
func isAbbreviation(short, long string, isDotted bool) bool {
	if len(short) < 2 || len(long) < len(short)+2 || short[0] != long[0] || known().isName(short) ||
		edlib.LCS(short, long) != utf8.RuneCountInString(short) {
		return false
	}
	last := short[len(short)-1]
	lostAVowel := isConsonants(short[:2]) && strings.Contains(vowels, long[1:2]) &&
		(!strings.ContainsAny(short[1:2], "lrh") || last == 'z')
	return isDotted || (len(short) > 2 && (isConsonants(short) || (lostAVowel && last == long[len(long)-1])))
}

var spellingsOfOneSound = strings.NewReplacer(
	"ph", "f", "th", "t", "ch", "ch", "sh", "sh", "nh", "nh", "lh", "lh", "h", "", "z", "s", "v", "b", "k", "c", "y", "i")

// soundOf returns a spelling that is the same for González and Gonzales, or for Martha and Marta.
func soundOf(word string) string {
	letters := []rune(spellingsOfOneSound.Replace(word))
	return string(slices.CompactFunc(letters, func(a, b rune) bool { return a == b && unicode.IsLower(a) }))
}

func isNicknameOf(a, b string) bool {
	if known().formal[a] == nil && known().formal[b] == nil {
		return false
	}
	formalOfB := append([]string{b}, known().formal[b]...)
	return slices.ContainsFunc(append([]string{a}, known().formal[a]...), func(name string) bool {
		return slices.ContainsFunc(formalOfB, func(other string) bool { return soundOf(name) == soundOf(other) })
	})
}

// onlyRhyme reports whether two words differ in their first sound alone, such as Jason and Mason. People seldom mistype
// a first letter, but do write Yessica for Jessica.
func onlyRhyme(a, b []rune) bool {
	return slices.Equal(a[1:], b[1:]) &&
		!slices.ContainsFunc([]string{"gjxy", "csz", "ckq", "bvw"}, func(alike string) bool {
			return strings.ContainsRune(alike, a[0]) && strings.ContainsRune(alike, b[0])
		})
}

// longWord is the length from which any one letter may be mistyped. A word of four letters may only lose a middle
// letter.
const longWord = 5

// isSlip reports whether one letter is wrong, missing or swapped with its neighbour, in a way that does not make
// another name. The first word must not be longer than the second.
func isSlip(shortLetters, longLetters []rune) bool {
	l := known()
	short, long := string(shortLetters), string(longLetters)
	if len(longLetters)-len(shortLetters) > 1 || (l.isName(short) && l.isName(long)) ||
		edlib.OSADamerauLevenshteinDistance(short, long) != 1 {
		return false
	}
	if onlyRhyme(shortLetters, longLetters) && !l.surnames[short] && !l.surnames[long] {
		return false
	}
	if len(longLetters) < longWord {
		return len(long) == longWord-1 && len(short) < len(long) && l.isName(long) && long[0] == short[0] &&
			long[3] == short[2]
	}
	// Names that no list has also come in pairs, such as Yordan and Yordana, or Иванов and Иванова.
	const endings = "aeoая"
	isOtherGender := strings.TrimRight(short, endings) == strings.TrimRight(long, endings)
	return !isOtherGender || l.surnames[short] || l.surnames[long]
}
