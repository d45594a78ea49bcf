package cell

import (
	"testing"
	"time"

	"github.com/nyaruka/phonenumbers"
)

func TestDates(t *testing.T) {
	for want, texts := range map[string][]string{
		"2024-03-15T06:00:00Z": {
			"2024-03-15", "2024/3/15", "20240315", "15/03/2024", "15-3-24", "15.03.2024", "3/15/2024", "45366", "15-mar-2024",
			"15 de Marzo de 2024", "March 15, 2024", "15/03/2024 12:00 a. m.", "2024-03-15T06:00:00Z", "2024-03-15 11:30+0530", "1710482400", "1710482400000",
		},
		"2024-03-15T20:30:00Z": {"15/03/2024 14:30", "3/15/2024 2:30\u202fPM", "15/3/2024, 2:30:00 p.m.", "2024-03-15T14:30:00-06:00", "45366,6041666667",
			"2024/03/15 2:30:00 p. m. GMT-6", "2024/03/15 4:30:00 PM EDT", "Fri Mar 15 2024 14:30:00 GMT-0600 (hora estándar central)",
			"viernes, 15 de marzo de 2024 a las 14:30", "15 de março de 2024 às 14h30", "March 15th, 2024 at 2:30pm",
			"2024-03-15 20:30:00 UTC", "2024-03-15 14:30:00 -0600", "Fri, 15 Mar 2024 20:30:00 +0000", "15.03.2024 21:30 (UTC+01:00)"},
		"2024-03-15T20:30:00.5Z": {"2024-03-15 14:30:00.500"},
		"2024-09-09T06:00:00Z":   {"09/09/2024", "9 set 2024", "9 sept. 2024"},
		"":                       {"ayer", "31/02/2024", "2024-13-01", "15/03", "2024", "15/03/2024 25:00", "15/03/2024 13:00 pm", "0001-01-01", "2024-03-15 14:30 XYZ"},
	} {
		for _, text := range texts {
			m, _, err := ParseMoment(text, UnknownOrder)
			if got := m.At(time.FixedZone("", -6*3600)).Format(time.RFC3339Nano); (err != nil) != (want == "") ||
				(err == nil && got != want) {
				t.Errorf("%q: got %s (%v), want %q", text, got, err, want)
			}
		}
	}
}

func TestEveryCountryHasAZone(t *testing.T) {
	for country := range phonenumbers.GetSupportedRegions() {
		zone := MainZone(country)
		if _, err := time.LoadLocation(zone); err != nil ||
			(zone == "" && NewWordSet("DO PR PA GT UY VE CU")[country]) {
			t.Errorf("%s: %q (%v)", country, zone, err)
		}
	}
}
