package contact_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/nyaruka/phonenumbers"

	"letsrealty.io/api/internal/leads/contact"
)

// A failure here after an upgrade of the library means that `go generate` is due.
func TestEveryCountryAgreesWithThePhonenumbersLibrary(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	countries := slices.Sorted(maps.Keys(phonenumbers.GetSupportedRegions()))
	compared := 0
	compare := func(text, country string) {
		want := ""
		if number, err := phonenumbers.Parse(text, country); err == nil && phonenumbers.IsPossibleNumberWithReason(number) == phonenumbers.IS_POSSIBLE {
			want = phonenumbers.Format(number, phonenumbers.E164)
		}
		if got, _ := contact.E164(text, country); got != want {
			t.Errorf("%q in %s: got %q, want %q", text, country, got, want)
		}
		compared++
	}
	for _, country := range countries {
		if got, err := contact.Country(country); got != country {
			t.Error(err)
		}
		for _, kind := range []phonenumbers.PhoneNumberType{phonenumbers.FIXED_LINE, phonenumbers.MOBILE, phonenumbers.TOLL_FREE} {
			example := phonenumbers.GetExampleNumberForType(country, kind)
			if example == nil {
				continue
			}
			e164, national := phonenumbers.Format(example, phonenumbers.E164), phonenumbers.Format(example, phonenumbers.NATIONAL)
			for _, from := range []string{country, "CR", countries[rng.IntN(len(countries))]} {
				for _, text := range []string{
					e164, e164[1:], "+00" + e164[1:], national, national[1:], national + "1", phonenumbers.GetNationalSignificantNumber(example),
					phonenumbers.Format(example, phonenumbers.INTERNATIONAL), fmt.Sprintf("+%d %s", example.GetCountryCode(), national),
					fmt.Sprintf("%d %s", example.GetCountryCode(), national), phonenumbers.FormatOutOfCountryCallingNumber(example, from),
				} {
					compare(text, from)
				}
			}
		}
		for range 100 {
			start := []string{"", "0", "00", "1", "+", fmt.Sprint(phonenumbers.GetCountryCodeForRegion(country))}[rng.IntN(6)]
			compare(start+fmt.Sprintf("%014d", rng.Int64N(1e14))[:4+rng.IntN(10)], country)
		}
	}
	t.Logf("%d numbers in %d countries", compared, len(countries))
}

func TestTimeZone(t *testing.T) {
	for country, want := range map[string]string{"CR": "America/Costa_Rica", "US": "", "": ""} {
		if got := contact.TimeZone(country); got != want {
			t.Errorf("%s: %q", country, got)
		}
	}
}
