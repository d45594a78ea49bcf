package cell

import (
	"errors"
	"regexp"
	"strings"
	"unicode"
)

var errOthersLabel = errors.New("is labelled as a fax or as someone else's")

// endOfLabel matches where the text after one number stops, and that before the next begins.
var endOfLabel = regexp.MustCompile(`[),;|/\n]|\s-\s`)

// ownRuns returns the runs of digits in a text, without those whose label says that they are not the person's phone.
func (r ContactReader) ownRuns(text string) (own []string, hasOthers bool) {
	if !strings.ContainsFunc(text, unicode.IsLetter) {
		return digitRun.FindAllString(text, -1), false
	}
	runs := digitRun.FindAllString(text, -1)
	labels := labelsBetween(digitRun.Split(text, -1))
	for i, run := range runs {
		if r.IsOthersLabel(labels[i]) {
			hasOthers = true
		} else {
			own = append(own, run)
		}
	}
	return own, hasOthers
}

// labelsBetween takes the texts around a cell's numbers, and returns each number's label. A label can come before its
// number, as in "fax 2222 0001", or after it. With no punctuation to tell, the cell's ends show which way it is written.
func labelsBetween(gaps []string) []string {
	last := len(gaps) - 1
	if last < 1 {
		return nil
	}
	labelsFollow := !strings.ContainsFunc(gaps[0], unicode.IsLetter) && strings.ContainsFunc(gaps[last], unicode.IsLetter)
	labels := make([]string, last)
	labels[0] = gaps[0]
	for i := 1; i < last; i++ {
		end := 0
		if found := endOfLabel.FindStringIndex(gaps[i]); found != nil {
			end = found[1]
		} else if labelsFollow {
			end = len(gaps[i])
		}
		labels[i-1] = labels[i-1] + " " + gaps[i][:end]
		labels[i] = gaps[i][end:]
	}
	labels[last-1] += " " + gaps[last]
	return labels
}
