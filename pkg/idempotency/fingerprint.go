package idempotency

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const byteOrderMark = "\uFEFF"

// fingerprintOf returns a hash that two requests share exactly when they are the same. Stored records hold it, so its
// encoding must not change.
func fingerprintOf(head, body []byte) string {
	text := bytes.TrimPrefix(body, []byte(byteOrderMark))
	if !utf8.Valid(text) || !json.Valid(text) {
		return bytewiseFingerprint(head, body)
	}
	walker := &jsonWalker{rest: text}
	return digest(walker.appendValue(append(slices.Clip(head), 'J')))
}

func bytewiseFingerprint(head, body []byte) string {
	return digest(slices.Concat(head, []byte{'B'}, body))
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return base64.RawURLEncoding.EncodeToString(sum[:])
}

func appendText[T string | []byte](out []byte, text T) []byte {
	return append(binary.AppendUvarint(out, uint64(len(text))), text...)
}

// jsonWalker encodes valid JSON so that equal values give equal bytes. Decoding with
// encoding/json would make different bodies equal: it drops repeated members and
// turns every lone surrogate into U+FFFD.
type jsonWalker struct{ rest []byte }

// peek returns the first byte of the next token. It skips commas and colons, which add nothing to valid JSON.
func (j *jsonWalker) peek() byte {
	for j.rest[0] <= ' ' || j.rest[0] == ',' || j.rest[0] == ':' {
		j.rest = j.rest[1:]
	}
	return j.rest[0]
}

func (j *jsonWalker) take(n int) []byte {
	taken := j.rest[:n]
	j.rest = j.rest[n:]
	return taken
}

func (j *jsonWalker) appendValue(out []byte) []byte {
	switch j.peek() {
	case '{':
		return j.appendObject(out)
	case '[':
		out = append(out, j.take(1)...)
		for j.peek() != ']' {
			out = j.appendValue(out)
		}
		return append(out, j.take(1)...)
	case '"':
		return appendText(append(out, '"'), j.text())
	}
	end := bytes.IndexAny(j.rest, " \t\r\n,]}")
	if end < 0 {
		end = len(j.rest)
	}
	return appendText(append(out, '#'), j.take(end))
}

// appendObject appends a digest, which keeps deep nesting from being copied at every level.
func (j *jsonWalker) appendObject(out []byte) []byte {
	type member struct{ name, value []byte }
	var members []member
	j.take(1)
	for j.peek() != '}' {
		name := j.text()
		members = append(members, member{name, j.appendValue(nil)})
	}
	j.take(1)
	// Stable, because the order of repeated members decides which one a handler sees.
	slices.SortStableFunc(members, func(a, b member) int { return bytes.Compare(a.name, b.name) })
	var encoded []byte
	for _, m := range members {
		encoded = append(appendText(encoded, m.name), m.value...)
	}
	sum := sha256.Sum256(encoded)
	return append(append(out, '{'), sum[:]...)
}

// text returns the next string with its escapes resolved.
func (j *jsonWalker) text() []byte {
	j.take(1)
	var text []byte
	for {
		text = append(text, j.take(bytes.IndexAny(j.rest, `"\`))...)
		if j.take(1)[0] == '"' {
			return text
		}
		if escape := j.take(1)[0]; escape != 'u' {
			const escapes, meanings = `"\/bfnrt`, "\"\\/\b\f\n\r\t"
			text = append(text, meanings[strings.IndexByte(escapes, escape)])
			continue
		}
		unit := hexRune(j.take(4))
		if bytes.HasPrefix(j.rest, []byte(`\u`)) {
			if pair := utf16.DecodeRune(unit, hexRune(j.rest[2:6])); pair != utf8.RuneError {
				unit = pair
				j.take(6)
			}
		}
		if utf16.IsSurrogate(unit) {
			// UTF-8 never has 0xFF, so this equals no real text.
			text = binary.AppendVarint(append(text, 0xFF), int64(unit))
		} else {
			text = utf8.AppendRune(text, unit)
		}
	}
}

func hexRune(digits []byte) rune {
	unit, _ := strconv.ParseInt(string(digits), 16, 32) // json.Valid has checked them
	return rune(unit)
}
