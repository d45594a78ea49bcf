package match

import (
	"slices"
	"strings"
	"unicode"
)

// A Verdict is what two names say of the people who have them.
type Verdict int

// The verdicts, from the weakest sign of one person to the strongest.
const (
	Differ Verdict = iota
	SayNothing
	Agree
)

// maxWords bounds the work of a comparison. No real name has more.
const maxWords = 12

// A name is the words that tell who someone is.
type name struct {
	words    []string
	hasTitle bool
}

func parseName(text string) name {
	all, n := Words(text), name{}
	if !strings.ContainsFunc(strings.Join(all, ""), unicode.IsLetter) {
		return n
	}
	for i, word := range all {
		switch l := known(); {
		// At the end of a name, Sr is "senior", which tells a father from his son.
		case word == "sr" && i == len(all)-1 && i > 1:
			n.words = append(n.words, word)
		// A few titles are also names, and are taken as titles only before another word.
		case l.titles[word] && (!slices.Contains(alsoNames, word) || (i == 0 && len(all) > 2)):
			n.hasTitle = true
		// At either end, E is an initial and Le is a surname.
		case l.particles[word] && i < len(all)-1 && (i > 0 || !isInitial(word)):
		case len(n.words) < maxWords:
			n.words = append(n.words, word)
		}
	}
	return n
}

// StartsWithGivenName tells whether the first word after any title is a known given name or nickname.
func StartsWithGivenName(text string) bool {
	words := parseName(text).words
	return len(words) > 0 && (known().given[words[0]] || known().isNickname(words[0]))
}

// IsSurname tells whether a word, as [Words] gives it, is a known surname.
func IsSurname(word string) bool { return known().surnames[word] }

var alsoNames = []string{"nina", "nino", "pastor", "pastora", "maestro", "padre"}

// isOneWord tells that the name could be a chat profile's. Nobody puts a title on one.
func (n name) isOneWord() bool { return len(n.words) == 1 && !n.hasTitle }

// Compare tells whether two names can be one person's, by their words alone.
func Compare(a, b string) Verdict { return parseName(a).compare(parseName(b)) }

func (n name) compare(other name) Verdict {
	if len(n.words) == 0 || len(other.words) == 0 {
		return SayNothing
	}
	for _, a := range n.readings(other) {
		for _, b := range other.readings(n) {
			if (len(a) <= len(b) && allAmong(a, b)) || (len(b) < len(a) && allAmong(b, a)) {
				return Agree
			}
		}
	}
	return Differ
}

// readings returns the name's words, and the same with one word opened into the two that it stands for: Juanpa, or
// Mariajosé where the other name has María José.
func (n name) readings(other name) [][]string {
	readings := [][]string{n.words}
	for i, word := range n.words {
		pairs := slices.Clone(known().compounds[word])
		for j := 1; j < len(other.words); j++ {
			if word == other.words[j-1]+other.words[j] && !known().isName(word) {
				pairs = append(pairs, other.words[j-1:j+1])
			}
		}
		for _, pair := range pairs {
			readings = append(readings, slices.Concat(n.words[:i], pair, n.words[i+1:]))
		}
	}
	return readings
}

// allAmong tells whether each word of short has a word of long to itself. It is a bipartite matching, because an
// initial must not use up the word that another needs.
func allAmong(short, long []string) bool {
	takenBy := slices.Repeat([]int{-1}, len(long))
	var place func(word int, tried []bool) bool
	place = func(word int, tried []bool) bool {
		for j := range long {
			if tried[j] || !sameWord(short[word], long[j]) {
				continue
			}
			if tried[j] = true; takenBy[j] < 0 || place(takenBy[j], tried) {
				takenBy[j] = word
				return true
			}
		}
		return false
	}
	for word := range short {
		if !place(word, make([]bool, len(long))) {
			return false
		}
	}
	return true
}

func (n name) isVerySame(other name) bool {
	return slices.Equal(slices.Sorted(slices.Values(n.words)), slices.Sorted(slices.Values(other.words)))
}

// isFullerThan prefers more words, then fewer initials, nicknames and slips, and then more letters.
func (n name) isFullerThan(other name) bool {
	fullness := func(n name) []int {
		words, whole, listed := len(n.words), 0, 0
		for _, word := range n.words {
			if known().compounds[word] != nil {
				words++
			}
			if !isInitial(word) && !known().isNickname(word) {
				whole++
			}
			if known().isName(word) {
				listed++
			}
		}
		return []int{words, whole, listed, len(strings.Join(n.words, ""))}
	}
	return slices.Compare(fullness(n), fullness(other)) > 0
}

// maxNames bounds the names that one lead is known by.
const maxNames = 4

// Learn returns the names that a lead is known by once it has also been sent this one. It keeps the fullest of
// those that agree, and beside it any that differ. A single word that differs is taken for a chat profile, and is kept
// only while there is nothing better.
func Learn(names []string, sent string) []string {
	switch hasBetter, isReal := hasRealName(names), isRealName(sent); {
	case isReal && !hasBetter:
		return []string{sent}
	case hasBetter && !isReal:
		return names
	}
	return Combine(names, []string{sent})
}

// isRealName tells that a text is more than a chat profile could be.
func isRealName(text string) bool {
	n := parseName(text)
	return len(n.words) > 0 && !n.isOneWord()
}

func hasRealName(names []string) bool { return slices.ContainsFunc(names, isRealName) }

// Combine returns the names of a lead that has absorbed another. The agency has said that they are one person, so
// even a single word counts from then on.
func Combine(names, others []string) (combined []string) {
	for _, text := range slices.Concat(names, others) {
		added := parseName(text)
		i := slices.IndexFunc(combined, func(known string) bool { return parseName(known).compare(added) == Agree })
		switch {
		case i >= 0 && added.isFullerThan(parseName(combined[i])):
			combined[i] = text
		case i < 0 && len(added.words) > 0 && len(combined) < maxNames:
			combined = append(combined, text)
		}
	}
	return combined
}

// CompareAll is the strongest verdict on any two of the names of two leads.
func CompareAll(a, b []string) Verdict {
	if len(a) == 0 || len(b) == 0 {
		return SayNothing
	}
	verdict := Differ
	for _, first := range a {
		for _, second := range b {
			verdict = max(verdict, Compare(first, second))
		}
	}
	return verdict
}

// HasWords tells whether a name has all the words of a query, whatever their order, case and accents.
func HasWords(name, query string) bool {
	words, wanted := Words(name), Words(query)
	if len(wanted) == 0 {
		return strings.Contains(name, strings.TrimSpace(query))
	}
	return !slices.ContainsFunc(wanted, func(word string) bool { return !slices.Contains(words, word) })
}
