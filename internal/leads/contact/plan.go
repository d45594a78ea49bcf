package contact

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A plan is one country's numbering. Its last four fields are regular expressions, but for rewrite.
type plan struct {
	country string
	code    string
	// main marks the one plan that stands for a calling code that countries share.
	main    bool
	zone    string
	lengths []int32
	// exit starts a call abroad, and trunk one at home.
	exit, trunk string
	// rewrite replaces a trunk prefix that carries part of the number.
	rewrite  string
	national string
}

func planOf(country string) *plan {
	return findPlan(func(p *plan) bool { return p.country == country })
}

// planDialled is that of the calling code at the start of digits. No code starts another.
func planDialled(digits string) *plan {
	return findPlan(func(p *plan) bool { return p.main && strings.HasPrefix(digits, p.code) })
}

func findPlan(match func(*plan) bool) *plan {
	for i := range plans {
		if match(&plans[i]) {
			return &plans[i]
		}
	}
	return nil
}

// resolve makes digits dialled at home, or after a plus sign, into E.164.
func resolve(digits string, plus bool, home *plan) (string, bool) {
	// Some people write both a plus sign and their exit code.
	if home != nil && (!plus || planDialled(digits) == nil) {
		if exit := atStart(home.exit).FindString(digits); exit != "" && !strings.HasPrefix(digits[len(exit):], "0") {
			digits, plus = digits[len(exit):], true
		}
	}
	p := home
	if plus {
		if p = planDialled(digits); p != nil {
			digits = digits[len(p.code):]
		}
	} else if home != nil {
		// Spreadsheets drop the plus sign, and leave the code.
		rest, hasCode := strings.CutPrefix(digits, home.code)
		if rest = home.withoutTrunk(rest); hasCode && (home.tooLong(digits) || (!home.fits(digits) && home.fits(rest))) {
			digits, p = rest, planDialled(home.code)
		}
	}
	if p == nil {
		return "", false
	}
	if rest := p.withoutTrunk(digits); p.possible(rest) || p.tooLong(rest) {
		digits = rest
	}
	return "+" + p.code + digits, planDialled(p.code).possible(digits)
}

func (p *plan) possible(digits string) bool { return slices.Contains(p.lengths, int32(len(digits))) }
func (p *plan) tooLong(digits string) bool  { return len(digits) > int(slices.Max(p.lengths)) }
func (p *plan) fits(digits string) bool {
	return atStart("(?:" + p.national + ")$").MatchString(digits)
}

// withoutTrunk leaves digits alone if they are a national number only with their start.
func (p *plan) withoutTrunk(digits string) string {
	trunk := atStart(p.trunk)
	match := trunk.FindStringSubmatchIndex(digits)
	if match == nil {
		return digits
	}
	var start []byte
	if lastGroupMatched := match[len(match)-1] >= 0; lastGroupMatched {
		start = trunk.ExpandString(nil, p.rewrite, digits, match)
	}
	if rest := string(start) + digits[match[1]:]; p.fits(rest) || !p.fits(digits) {
		return rest
	}
	return digits
}

var compiled sync.Map

// atStart compiles a plan's expression when a number first needs it.
func atStart(expression string) *regexp.Regexp {
	re, ok := compiled.Load(expression)
	if !ok {
		re, _ = compiled.LoadOrStore(expression, regexp.MustCompile("^(?:"+expression+")"))
	}
	return re.(*regexp.Regexp)
}
