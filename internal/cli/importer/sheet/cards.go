package sheet

import (
	"iter"
	"regexp"
	"strings"
)

const (
	beginningOfCard = "BEGIN:VCARD"
	endOfCard       = "END:VCARD"
	// softBreak stays in an unfolded property wherever a line of quoted-printable text went on.
	softBreak = "=\n"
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
		for l, err := range unfolded(separated(lines)) {
			if err != nil {
				yield(card{}, err)
				return
			}
			marker := markerOf(l.text)
			if marker == beginningOfCard || marker == endOfCard {
				l.text = marker
			}
			if marker == beginningOfCard && c.properties != nil {
				if !yield(c, nil) {
					return
				}
				c = card{}
			}
			if c.properties == nil {
				c.line = l.number
			}
			c.size += len(l.text)
			if c.size > maxCardBytes {
				yield(card{}, errLongCard(c.line))
				return
			}
			c.properties = append(c.properties, l.text)
			if marker == endOfCard {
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

func markerOf(text string) string { return strings.ToUpper(strings.Trim(text, " \t\uFEFF")) }

// separated splits the line that two files share if they were joined and the first had no final line break.
func separated(lines iter.Seq2[line, error]) iter.Seq2[line, error] {
	return func(yield func(line, error) bool) {
		for l, err := range lines {
			isLongEnd := len(l.text) > len(endOfCard) && strings.EqualFold(l.text[:len(endOfCard)], endOfCard)
			if isLongEnd && markerOf(l.text[len(endOfCard):]) == beginningOfCard {
				if !yield(line{number: l.number, text: endOfCard}, nil) {
					return
				}
				l.text = beginningOfCard
			}
			if !yield(l, err) {
				return
			}
		}
	}
}

// unfolded joins the lines of one property. A line goes on if the next starts with a space or, in the
// quoted-printable text of vCard 2.1, if it ends with "=".
func unfolded(lines iter.Seq2[line, error]) iter.Seq2[line, error] {
	return func(yield func(line, error) bool) {
		var property []byte
		var start int
		var previous string
		var isQuotedPrintable, isDoubled bool
		flush := func() bool {
			return strings.TrimSpace(string(property)) == "" || yield(line{number: start, text: string(property)}, nil)
		}
		for l, err := range lines {
			if strings.EqualFold(previous, beginningOfCard) {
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
			case isQuotedPrintable && property[len(property)-1] == '=' && !strings.EqualFold(l.text, endOfCard):
				property = append(append(property, '\n'), l.text...)
			case len(property) > 0 && (strings.HasPrefix(l.text, " ") || strings.HasPrefix(l.text, "\t")):
				property = append(property, l.text[1:]...)
			default:
				if !flush() {
					return
				}
				head, _, _ := strings.Cut(l.text, ":")
				property = append(property[:0], l.text...)
				start = l.number
				isQuotedPrintable = strings.Contains(strings.ToUpper(head), "QUOTED-PRINTABLE")
			}
			previous = l.text
		}
		flush()
	}
}

// literally joins the soft breaks of a property, and changes nothing else.
func literally(property string) string { return strings.ReplaceAll(property, softBreak, "") }

var (
	foldedSoftBreak = regexp.MustCompile(softBreak + `[ \t]`)
	nameProperty    = regexp.MustCompile(`(?i)^(?:[\w-]+\.)?N[;:]`)
	// In a property's value, a comma separates the items of a list unless a backslash escapes it.
	listCommas = strings.NewReplacer(`\\`, `\\`, `\,`, `\,`, ", ", " ", ",", " ")
)

// asMeant prepares a property for the vCard library, which knows neither of these two rules:
//   - Some programs fold a line after each soft break too. The space that starts the next line is then not text.
//   - Each part of the name in N is a list, such as two surnames, whose items a comma separates.
func asMeant(property string) string {
	if breaks := strings.Count(property, softBreak); breaks > 0 {
		if len(foldedSoftBreak.FindAllStringIndex(property, -1)) == breaks {
			property = foldedSoftBreak.ReplaceAllString(property, "")
		}
		property = literally(property)
	}
	if strings.Contains(property, ",") && nameProperty.MatchString(property) {
		head, value, _ := strings.Cut(property, ":")
		return head + ":" + listCommas.Replace(value)
	}
	return property
}
