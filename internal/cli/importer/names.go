package importer

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// joinName builds a name from the cells of a row's name columns and surname columns, each in order of rank.
// It also returns the cells that the name leaves out.
func joinName(names, surnames []cell) (name string, unused []cell) {
	var given, whole, title, middle, last string
	for _, c := range names {
		switch {
		case c.chosen:
			given = strings.TrimSpace(given + " " + c.text)
		case c.rank <= rankBareName && given == "":
			given = c.text
		case c.rank <= rankPerson:
			whole = cmp.Or(whole, c.text)
		case c.rank == rankLeadTitle:
			title = cmp.Or(title, c.text)
		default:
			middle = cmp.Or(middle, c.text)
		}
	}
	for i, c := range surnames {
		if i == 0 || c.chosen || c.rank != surnames[i-1].rank {
			last = strings.TrimSpace(last + " " + c.text)
		}
	}
	switch {
	case given != "" && last != "":
		name = given
	case whole != "" && hasWordsOf(whole, given):
		name = whole
	case given == "" && hasWordsOf(title, last):
		name = title
	default:
		name = given
	}
	// A first name of one word has no surname in it, so that Martín Martín keeps both.
	if name != given || len(strings.Fields(name)) > 1 {
		middle, last = notRepeating(name, middle), notRepeating(name, last)
	}
	name = strings.Join(strings.Fields(name+" "+middle+" "+last), " ")
	if len(names)+len(surnames) > 1 {
		unused = slices.DeleteFunc(slices.Concat(names, surnames), func(c cell) bool { return hasWordsOf(name, c.text) })
	}
	return name, unused
}

func hasWordsOf(text, part string) bool {
	all, wanted := words(norm.NFKC.String(text)), words(norm.NFKC.String(part))
	return !slices.ContainsFunc(wanted, func(word string) bool { return !slices.Contains(all, word) })
}

// notRepeating drops the start of a surname that the name has already.
func notRepeating(name, surname string) string {
	parts := strings.Fields(surname)
	for n := len(parts); n > 0; n-- {
		if start := strings.Join(parts[:n], " "); len(words(start)) > 0 && hasWordsOf(name, start) {
			return strings.Join(parts[n:], " ")
		}
	}
	return surname
}
