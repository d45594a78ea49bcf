package idempotency

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

func fingerprintOfPOST(target, body string) string {
	return fingerprintOf(requestLine(httptest.NewRequest(http.MethodPost, target, nil), false), []byte(body))
}

var (
	sameBodies = [][2]string{
		{
			`{"a":1,"b":[true,null,{"c":"d","e":{}}]}`,
			" {\"b\" : [ true , null , {\"e\":{ },\"c\":\"d\"} ] ,\r\n\t\"a\" : 1 } ",
		},
		{`"ñ/😀\n"`, `"\u00F1\/\ud83d\ude00\u000a"`},
		{`{"\u0061":1}`, `{"a":1}`},
		{`"\ud800"`, `"\uD800"`},
		{`{"a":1,"a":2,"b":3}`, `{"b":3,"a":1,"a":2}`},
		{
			strings.Repeat(`{"a":`, 9000) + "1" + strings.Repeat("}", 9000),
			strings.Repeat(`{"a" :`, 9000) + "1" + strings.Repeat("}", 9000),
		},
	}
	differentBodies = [][2]string{
		{`{"n":9007199254740992}`, `{"n":9007199254740993}`},
		{`1`, `1.0`},
		{`1e2`, `100`},
		{`0`, `-0`},
		{`1`, `"1"`},
		{`null`, `"null"`},
		{`[1,2]`, `[12]`},
		{`[1,2]`, `[2,1]`},
		{`[[],[]]`, `[[[]]]`},
		{`{}`, `[]`},
		{`{"a":null}`, `{}`},
		{`{"a":"b"}`, `{"ab":""}`},
		{`["a,b"]`, `["a","b"]`},
		{`{"a":1,"a":2}`, `{"a":2}`},
		{`{"a":1,"a":2}`, `{"a":2,"a":1}`},
		{`{} x`, `{} y`},
		{`{}{}`, `{}`},
		{``, ` `},
		{`a=1`, `a=1 `},
		{
			"\"\xff\"",
			"\"\xfe\"",
		},
		{"\"\xff\"", `"\ufffd"`},
		{`"\ud800"`, `"\ud801"`},
		{`"\ud800"`, `"\ufffd"`},
		{`"\ud800\u0041"`, `"\ud800\u0042"`},
		{
			strings.Repeat("[", 20000) + "1" + strings.Repeat("]", 20000),
			strings.Repeat("[", 20000) + "2" + strings.Repeat("]", 20000),
		},
	}
)

func TestFingerprintComparesJSONValues(t *testing.T) {
	for want, pairs := range map[bool][][2]string{true: sameBodies, false: differentBodies} {
		for _, pair := range pairs {
			if got := fingerprintOfPOST("/", pair[0]) == fingerprintOfPOST("/", pair[1]); got != want {
				t.Errorf("%.60q and %.60q: same is %t", pair[0], pair[1], got)
			}
		}
	}
	if fingerprintOfPOST("/a%3Ab", "") != fingerprintOfPOST("/a:b", "") ||
		fingerprintOfPOST("/a%2Fb", "") == fingerprintOfPOST("/a/b", "") {
		t.Error("paths must be compared segment by segment, unescaped")
	}
}

// decodeExactly fails for JSON that encoding/json would read with a loss.
func decodeExactly(text string) (any, bool) {
	if !utf8.ValidString(text) || !json.Valid([]byte(text)) {
		return nil, false
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var value any
	_ = decoder.Decode(&value)
	again, _ := json.Marshal(value)
	return value, !bytes.ContainsRune(again, utf8.RuneError) && countTokens(string(again)) == countTokens(text)
}

func countTokens(text string) (n int) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	for _, err := decoder.Token(); err == nil; _, err = decoder.Token() {
		n++
	}
	return n
}

func FuzzFingerprint(f *testing.F) {
	for _, pair := range append(sameBodies[:5:5], differentBodies[:len(differentBodies)-1]...) {
		f.Add(pair[0], pair[1])
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		same := fingerprintOfPOST("/", a) == fingerprintOfPOST("/", b)
		valueA, exactA := decodeExactly(a)
		valueB, exactB := decodeExactly(b)
		switch {
		case exactA && exactB && same != reflect.DeepEqual(valueA, valueB),
			exactA != exactB && same,
			same && !reflect.DeepEqual(valueA, valueB),
			valueA == nil && !exactA && same != (a == b):
			t.Errorf("%q and %q: same is %t", a, b, same)
		}
		rewritten, _ := json.Marshal(valueA)
		if exactA && fingerprintOfPOST("/", string(rewritten)) != fingerprintOfPOST("/", a) {
			t.Errorf("%q differs from %q", a, rewritten)
		}
	})
}

func FuzzParseKey(f *testing.F) {
	for _, seed := range []string{"abc", `"abc"`, `"a\"b\\"`, `"a"b"`, `"a\`, `"\"`, `"`, `""`, "crm,1", "año", "\xff", strings.Repeat("ñ", 256)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		length := utf8.RuneCountInString(text)
		fits := length >= 1 && length <= MaxKeyLength
		quoted := `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"`
		if key, err := ParseKey(quoted); (err == nil) != fits || (fits && key != text) {
			t.Errorf("%q reads as %q (%v)", quoted, key, err)
		}
		key, err := ParseKey(text)
		isBare := strings.Trim(text, " \t") == text && !strings.HasPrefix(text, `"`)
		if isBare && ((err == nil) != fits || (fits && key != text)) {
			t.Errorf("%q reads as %q (%v)", text, key, err)
		}
	})
}

func TestScopeAndKeyCannotBeShiftedIntoEachOther(t *testing.T) {
	if KeyHash("ab", "c") == KeyHash("a", "bc") {
		t.Error("they collide")
	}
}
