package match

import (
	"slices"
	"strings"
)

// A Verdict says whether two names can belong to one person. It is SayNothing if either name is missing or has no
// letters.
type Verdict int

// The verdicts, from the weakest sign of one person to the strongest.
const (
	Differ Verdict = iota
	SayNothing
	Agree
)

// Compare judges whether two names can belong to one person, by their words alone. It forgives a typing mistake.
func Compare(a, b string) Verdict {
	verdict, _ := parseName(a).compare(parseName(b))
	return verdict
}

// compare is Compare for parsed names. isInDoubt is set if they agree only when a difference is forgiven.
func (n name) compare(other name) (verdict Verdict, isInDoubt bool) {
	if len(n.words) == 0 || len(other.words) == 0 {
		return SayNothing, false
	}
	ofWords := max(n.compareWords(other), other.compareWords(n))
	if best := min(n.compareMarks(other), ofWords); best != unlike {
		return Agree, best == doubtful
	}
	return Differ, false
}

func (n name) compareMarks(other name) likeness {
	result := alike
	for kind, own := range n.marks {
		theirs := other.marks[kind]
		isOneSided := own == "" || theirs == ""
		isLoose := kind == form || kind == state
		switch {
		case own == theirs || (isOneSided && kind < generation):
		case isOneSided && kind == generation, isLoose && min(len(n.words), len(other.words)) > 1:
			result = doubtful
		default:
			return unlike
		}
	}
	return result
}

// compareWords tries this name's words in their own order, and as if its first words were surnames.
func (n name) compareWords(other name) (best likeness) {
	for _, b := range other.readings(n) {
		for _, a := range n.readings(other) {
			best = max(best, inOrder(a, b))
			for k := 1; k < len(a) && !isOnlyGiven(a[k-1]); k++ {
				if !isOnlySurname(a[k]) {
					best = max(best, inOrder(slices.Concat(a[k:], a[:k]), b))
				}
			}
			// What follows such a title is a given name.
			if n.startsWithTitle && len(a) > 1 {
				best = max(best, min(likenessOf(a[1], b[0]), inOrder(a[1:], b)))
			}
		}
	}
	return best
}

// readings returns the name's words, and variants in which one word is replaced by the words that it stands for.
// Such words are Juanpa, JL, or Mariajosé where the other name has María José.
func (n name) readings(other name) [][]string {
	readings := [][]string{n.words}
	for i, word := range n.words {
		word = strings.TrimSuffix(word, ".")
		openings := slices.Clone(known().compounds[word])
		if len(word) > 1 && slices.Contains(n.capitals, word) && !slices.Contains(other.capitals, word) {
			openings = append(openings, strings.Split(word, ""))
		}
		for j := 1; j < len(other.words); j++ {
			if word == other.words[j-1]+other.words[j] && !known().isName(word) {
				openings = append(openings, other.words[j-1:j+1])
			}
		}
		for _, opened := range openings {
			readings = append(readings, slices.Concat(n.words[:i], opened, n.words[i+1:]))
		}
	}
	return readings
}

// inOrder reports how well the words of the shorter list are found in the longer, in their order.
func inOrder(short, long []string) likeness {
	if len(short) > len(long) {
		short, long = long, short
	}
	for _, wanted := range []likeness{alike, doubtful} {
		found := 0
		for _, word := range long {
			if found < len(short) && likenessOf(short[found], word) >= wanted {
				found++
			}
		}
		if found == len(short) {
			return wanted
		}
	}
	return unlike
}

func (n name) isVerySame(other name) bool {
	return slices.Equal(slices.Sorted(slices.Values(n.words)), slices.Sorted(slices.Values(other.words))) &&
		n.marks[generation] == other.marks[generation]
}

// isFullerThan prefers more words, then fewer initials, nicknames and misspellings, then more letters, and then a
// title.
func (n name) isFullerThan(other name) bool {
	fullness := func(n name) []int {
		words := len(n.words) + countOf(n.marks[generation] != "")
		var whole, listed int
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
		return []int{words, whole, listed, len(strings.Join(n.words, "")), countOf(n.marks[sex] != "")}
	}
	return slices.Compare(fullness(n), fullness(other)) > 0
}

// maxNames bounds the names that one lead is known by.
const maxNames = 4

// Learn returns the names that a lead is known by after it has been sent another name. Of names that agree, it
// keeps the fullest. It also keeps names that differ. A single word may be a chat profile's name, so it is kept only
// while the lead has no fuller name.
func Learn(names []string, sent string) []string {
	hasBetter := hasRealName(names)
	isReal := isRealName(sent)
	switch {
	case isReal && !hasBetter:
		return []string{sent}
	case hasBetter && !isReal:
		return names
	}
	return Combine(names, []string{sent})
}

// isRealName reports whether a text is more than the single word of a chat profile.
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
		i := slices.IndexFunc(combined, func(known string) bool { return Compare(known, text) == Agree })
		switch {
		case i >= 0 && added.isFullerThan(parseName(combined[i])):
			combined[i] = text
		case i < 0 && len(added.words) > 0 && len(combined) < maxNames:
			combined = append(combined, text)
		}
	}
	return combined
}

// CompareAll compares each name of one lead with each name of another, and returns the strongest verdict.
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

// HasWords reports whether a name has all the words of a query, whatever their order, case and accents.
func HasWords(name, query string) bool {
	words := Words(name)
	wanted := Words(query)
	if len(wanted) == 0 {
		return strings.Contains(name, strings.TrimSpace(query))
	}
	return !slices.ContainsFunc(wanted, func(word string) bool { return !slices.Contains(words, word) })
}
