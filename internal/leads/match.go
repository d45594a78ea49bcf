package leads

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"letsrealty.io/api/internal/leads/contact"
)

// isSomeoneElse tells whether a lead that shares a contact with an event is another person, as in a family or an
// office. It takes both signs: the names clearly differ, and each side has a contact that the other lacks.
func isSomeoneElse(lead Lead, name string, contacts []contact.Contact) bool {
	eventHasOwn := slices.ContainsFunc(contacts, func(c contact.Contact) bool { return c.Value != "" && !lead.has(c) })
	leadHasOwn := slices.ContainsFunc(slices.Concat(lead.Phones, lead.Emails), func(value string) bool {
		return !slices.ContainsFunc(contacts, func(c contact.Contact) bool { return c.Is(value) })
	})
	return eventHasOwn && leadHasOwn && namesClearlyDiffer(lead.Name, name)
}

func namesClearlyDiffer(a, b string) bool {
	wordsOfA, wordsOfB := nameWords(a), nameWords(b)
	return len(wordsOfA) > 0 && len(wordsOfB) > 0 && !isAmong(wordsOfA[0], wordsOfB) && !isAmong(wordsOfB[0], wordsOfA)
}

// isAmong tells whether a word, or its initial, is one of the words.
func isAmong(word string, words []string) bool {
	return slices.Contains(words, word) || slices.Contains(words, string([]rune(word)[0]))
}

// nameWords splits a name into words in lower case, without accents or punctuation.
func nameWords(name string) []string {
	plain := strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Mn, unicode.Cf) || r == '\'' || r == '’' {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(name))
	words := strings.FieldsFunc(plain, func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) })
	if len(words) == 0 {
		// A chat profile can be named with symbols alone.
		return strings.Fields(plain)
	}
	return words
}
