package webhooks

import (
	"encoding/json"
	"regexp"
	"strings"
	"unicode"
)

const maxExcerptLength = 200

var (
	word = regexp.MustCompile(`[\pL\pM\pN]+`)
	// value matches the texts of a JSON document, with a colon after those that are names.
	value = regexp.MustCompile(`("(?:[^"\\]|\\.)*")(:?)`)
)

// excerpt is the start of a receiver's text, on one line. Receivers often quote what they were sent, and the excerpt is
// stored where no erasure looks, so it leaves out every word of the change's values.
func excerpt(text string, sent []byte) string {
	var values strings.Builder
	for _, match := range value.FindAllSubmatch(sent, -1) {
		var decoded string
		if len(match[2]) == 0 && json.Unmarshal(match[1], &decoded) == nil {
			values.WriteString(strings.ToLower(decoded) + " ")
		}
	}
	text = word.ReplaceAllStringFunc(text, func(w string) string {
		if len(w) > 2 && strings.Contains(values.String(), strings.ToLower(w)) {
			return "…"
		}
		return w
	})
	runes := []rune(
		strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " "),
	)
	return string(runes[:min(len(runes), maxExcerptLength)])
}
