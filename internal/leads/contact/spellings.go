package contact

import (
	"regexp"
	"strconv"
)

// A WhatsApp id is a number in international form without its plus sign, and sometimes a device after a colon.
// Source: https://support.whapi.cloud/help-desk/faq/specifics-of-sending-messages-to-numbers-of-different-countries
var whatsAppID = regexp.MustCompile(`(?i)^\+?(\d+)(?::\d+)?@(?:s\.whatsapp\.net|c\.us)$`)

// A line is a phone number: a calling code and a national number.
type line struct {
	code     int
	national string
}

func (l line) e164() string { return "+" + strconv.Itoa(l.code) + l.national }

// A rewrite turns the national numbers that match a pattern into another spelling of the same line.
type rewrite struct {
	pattern  *regexp.Regexp
	template string
}

func rule(pattern, template string) rewrite {
	return rewrite{pattern: regexp.MustCompile("^" + pattern + "$"), template: template}
}

// spellingRules lists, by calling code, the ways of writing one line that the library takes for different lines.
var spellingRules = map[int]struct {
	// toCurrent gives today's spelling of an outdated one.
	toCurrent []rewrite
	// toFormer gives the outdated spellings that a stored lead can have.
	toFormer []rewrite
	// toTwin gives the other of two spellings that are both current.
	toTwin []rewrite
}{
	// Mexico dropped the prefixes 01, 044 and 045, and the 1 after +52, on 3 August 2019.
	// Source: https://www.commsupdate.com/articles/2019/07/18/mexico-to-introduce-10-digit-phone-numbers-on-3-august/
	52: {toCurrent: []rewrite{rule(`(?:1|01|044|045)(\d{10})`, "$1")}},

	// Argentina's mobiles take a 9 after +54, which people often leave out. The other ten digits do not say whether
	// a line is a mobile, so a number is stored as it was sent.
	// Source: https://support.whapi.cloud/help-desk/faq/specifics-of-sending-messages-to-numbers-of-different-countries
	54: {toTwin: []rewrite{rule(`9([1-3]\d{9})`, "$1"), rule(`([1-3]\d{9})`, "9$1")}},

	// Brazil's regulator, ANATEL, put a ninth digit before every mobile. Older WhatsApp ids still lack it.
	// Source: https://www.zoko.io/learning-article/whatsapp-id-brazil-mexico
	55: {
		toCurrent: []rewrite{rule(`([1-9]{2})([6-9]\d{7})`, "${1}9$2")},
		toFormer:  []rewrite{rule(`([1-9]{2})9([6-9]\d{7})`, "$1$2")},
	},

	// Colombia put 60 before its landlines on 1 September 2021 (Resolución CRC 5826 of 2019). An old landline after
	// 57, with no plus sign, has the length of a whole national number.
	// Source: https://www.radionacional.co/actualidad/como-marcar-de-celular-a-fijo-en-colombia
	57: {
		toCurrent: []rewrite{rule(`(?:57)?([124-8]\d{7})`, "60$1")},
		toFormer:  []rewrite{rule(`60([124-8]\d{7})`, "$1"), rule(`60([124-8]\d{7})`, "57$1")},
	},
}

func (l line) rewritten(rules []rewrite) []line {
	var lines []line
	for _, r := range rules {
		if r.pattern.MatchString(l.national) {
			lines = append(lines, line{code: l.code, national: r.pattern.ReplaceAllString(l.national, r.template)})
		}
	}
	return lines
}

func (l line) current() line {
	if lines := l.rewritten(spellingRules[l.code].toCurrent); len(lines) > 0 {
		return lines[0]
	}
	return l
}

func (l line) twin() string {
	if lines := l.rewritten(spellingRules[l.code].toTwin); len(lines) > 0 {
		return lines[0].e164()
	}
	return ""
}

func (l line) formerSpellings() []string {
	var spellings []string
	for _, former := range l.rewritten(spellingRules[l.code].toFormer) {
		spellings = append(spellings, former.e164())
	}
	return spellings
}
