package match

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

// The kinds of mark, which words/marks.txt explains.
const (
	sex = iota
	middle
	form
	state
	generation
	kin
)

var markKinds = [...]string{
	sex:        "sex",
	middle:     "middle",
	form:       "form",
	state:      "state",
	generation: "generation",
	kin:        "kin",
}

// marks has what a name's titles and suffixes say about the person: a value, or the empty string, for each kind.
type marks [len(markKinds)]string

// maxWords bounds the work of a comparison. No real name has more.
const maxWords = 12

// A name is the words that identify a person, with any surnames before a comma moved to the end. An abbreviation
// keeps its dot.
type name struct {
	words []string
	marks
	hasTitle bool
	// startsWithTitle is set if the first word may be a title, as in Don Eulalio, or a name, as in Don Turner.
	startsWithTitle bool
	// capitals are the words that may be initials run together.
	capitals []string
}

var (
	// alsoNames are the titles that can be given names or surnames.
	alsoNames = strings.Fields(
		"don dona dom nina nino pastor pastora maestro padre sri shri pan pani bay bayan col hon mag",
	)
	// alsoNamesOfKin are relatives only in "Tía de Ana" and "Ana's son".
	alsoNamesOfKin = strings.Fields(
		"son tia irma mari mann oma prima primo neto neta nieto padre pere mae frau sra senora hno hna hermano hermana",
	)
	// alsoSurnames are generations only after two other words.
	alsoSurnames  = strings.Fields("neto neta nieto segundo pai sen")
	italianTitles = strings.NewReplacer(".ra ", "ra ", ".ssa ", "ssa ", ".RA ", "RA ", ".SSA ", "SSA ")
	ofWords       = strings.Fields("de del do da of von di du")
)

func parseName(text string) (n name) {
	if !strings.ContainsFunc(text, unicode.IsLetter) {
		return n
	}
	var parts [][]string
	for part := range strings.SplitSeq(text, ",") {
		count := len(n.words)
		n.read(part)
		if len(n.words) > count {
			parts = append(parts, n.words[count:])
		}
	}
	if len(parts) > 1 && (!isOnlyGiven(parts[0][0]) || isOnlyGiven(parts[1][0])) {
		n.words = slices.Concat(slices.Concat(parts[1:]...), parts[0])
		n.startsWithTitle = false
	}
	return n
}

// read adds the words and marks of the text between two commas.
func (n *name) read(text string) {
	l := known()
	all := Words(italianTitles.Replace(text))
	start := len(n.words)
	lower := strings.ReplaceAll(strings.ToLower(text), "’", "'")
	hasPossessive := strings.Contains(lower, "'s ")
	for i, word := range all {
		m := l.marks[word]
		rest := all[i+1:]
		isFirst := len(n.words) == start
		followsName := len(n.words) > countOf(slices.Contains(alsoSurnames, word))
		onlyTitlesFollow := !slices.ContainsFunc(rest, func(next string) bool { return !l.titles[next] })
		isOf := len(rest) > 1 && slices.Contains(ofWords, rest[0])
		switch {
		case m[generation] != "" && followsName && !hasPossessive && onlyTitlesFollow:
			n.marks[generation] = m[generation]
		// In "Ana, esposa de Luis" the person has a name of her own.
		case m[kin] != "" && isOf && len(n.words) > 0:
			return
		case m[kin] != "" && len(all)+start > 1 && (isOf || hasPossessive || !slices.Contains(alsoNamesOfKin, word)):
			n.marks[kin] = m[kin]
		case l.titles[word] && (!slices.Contains(alsoNames, word) || (isFirst && len(rest) > 0 && isGiven(rest[0]))):
			n.hasTitle = true
			n.note(m)
		// At either end, E is an initial and Le is a surname.
		case l.particles[word] && len(rest) > 0 && (i > 0 || !isInitial(word)):
			n.note(m)
		case len(n.words) < maxWords:
			if len(n.words) == 0 && l.titles[word] && len(rest) > 0 {
				n.startsWithTitle = true
			}
			if n.startsWithTitle || m[middle] != "" {
				n.note(m)
			}
			n.add(word, text)
		}
	}
}

// note records the marks of a title, unless an earlier title has set them.
func (n *name) note(m marks) {
	for kind := range generation {
		n.marks[kind] = cmp.Or(n.marks[kind], m[kind])
	}
}

func (n *name) add(word, text string) {
	isListed := known().isName(word)
	if len(word) <= 3 && !isListed && !strings.ContainsFunc(word, unicode.IsDigit) &&
		(isConsonants(word) || strings.Contains(text, strings.ToUpper(word))) {
		n.capitals = append(n.capitals, word)
	}
	if !isListed && !isInitial(word) && strings.Contains(strings.ToLower(text), word+".") {
		word += "."
	}
	n.words = append(n.words, word)
}

func isGiven(word string) bool       { return known().given[word] || known().isNickname(word) }
func isOnlyGiven(word string) bool   { return isGiven(word) && !known().surnames[word] }
func isOnlySurname(word string) bool { return known().surnames[word] && !isGiven(word) }

// StartsWithGivenName reports whether the first word after any title is a known given name or nickname.
func StartsWithGivenName(text string) bool {
	beforeComma, _, _ := strings.Cut(text, ",")
	words := parseName(beforeComma).words
	return len(words) > 0 && isGiven(words[0])
}

// IsSurname reports whether a word, as [Words] gives it, is a known surname.
func IsSurname(word string) bool { return known().surnames[word] }

// HasGeneration reports whether a name ends in a generation, such as Jr. or III.
func HasGeneration(text string) bool { return parseName(text).marks[generation] != "" }

// isOneWord reports whether the name could be a chat profile's name. A name with a title is not one. Nor is a Chinese
// or Korean name, which has no space even when it is whole.
func (n name) isOneWord() bool {
	isUnspaced := func(r rune) bool { return unicode.In(r, unicode.Han, unicode.Hangul) }
	return len(n.words) == 1 && !n.hasTitle && n.marks == marks{} && !strings.ContainsFunc(n.words[0], isUnspaced)
}
