package sheet

import (
	"iter"
	"strings"
)

// A card is the unfolded lines from one BEGIN:VCARD to its END, or the text between two cards.
type card struct {
	line       int
	properties []string
	size       int
}

// cardsOf cuts the file into cards itself, so that a damaged card spoils no other and has a line number.
func cardsOf(lines iter.Seq2[line, error]) iter.Seq2[card, error] {
	return func(yield func(card, error) bool) {
		var c card
		for l, err := range unfolded(lines) {
			if err != nil {
				yield(card{}, err)
				return
			}
			marker := strings.ToUpper(strings.Trim(l.text, " \t\uFEFF"))
			if marker == "BEGIN:VCARD" || marker == "END:VCARD" {
				l.text = marker
			}
			if marker == "BEGIN:VCARD" && c.properties != nil {
				if !yield(c, nil) {
					return
				}
				c = card{}
			}
			if c.properties == nil {
				c.line = l.number
			}
			if c.size += len(l.text); c.size > maxCardBytes {
				yield(card{}, errLongCard(c.line))
				return
			}
			if c.properties = append(c.properties, l.text); marker == "END:VCARD" {
				if !yield(c, nil) {
					return
				}
				c = card{}
			}
		}
		if c.properties != nil {
			yield(c, nil)
		}
	}
}

func errLongCard(line int) error {
	return pastLimit("the card on line %d is longer than %s", line, mebibytes(maxCardBytes))
}

// unfolded joins the lines of one property. A line goes on if the next starts with a space or, in the
// quoted-printable text of vCard 2.1, if it ends with "=".
func unfolded(lines iter.Seq2[line, error]) iter.Seq2[line, error] {
	return func(yield func(line, error) bool) {
		var property []byte
		start, isQuotedPrintable, previous, isDoubled := 0, false, "", false
		flush := func() bool {
			return strings.TrimSpace(string(property)) == "" || yield(line{number: start, text: string(property)}, nil)
		}
		for l, err := range lines {
			if strings.EqualFold(previous, "BEGIN:VCARD") {
				isDoubled = l.text == ""
			}
			switch {
			case err != nil:
				yield(line{}, err)
				return
			case len(property) > maxCardBytes:
				yield(line{}, errLongCard(start))
				return
			// A file whose line ends were converted twice has an empty line after each, even inside a property.
			case l.text == "" && (!isQuotedPrintable || previous != "" && isDoubled):
			case isQuotedPrintable && property[len(property)-1] == '=' && !strings.EqualFold(l.text, "END:VCARD"):
				property = append(property[:len(property)-1], l.text...)
			case len(property) > 0 && (strings.HasPrefix(l.text, " ") || strings.HasPrefix(l.text, "\t")):
				property = append(property, l.text[1:]...)
			default:
				if !flush() {
					return
				}
				head, _, _ := strings.Cut(l.text, ":")
				property, start = append(property[:0], l.text...), l.number
				isQuotedPrintable = strings.Contains(strings.ToUpper(head), "QUOTED-PRINTABLE")
			}
			previous = l.text
		}
		flush()
	}
}
