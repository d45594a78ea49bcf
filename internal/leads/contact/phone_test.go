package contact_test

import (
	"testing"

	"letsrealty.io/api/internal/leads/contact"
)

func TestSpellingsOfOneLine(t *testing.T) {
	for _, c := range []struct {
		country, want string
		texts         []string
	}{
		{country: "CR", want: "+50688880000", texts: []string{
			"8888 0000", "8888-0000", "8888.0000", " 88880000\t", "8888\u00a00000", "\u202a+506 8888 0000\u202c",
			"8888\u20130000", "(506) 8888 0000", "50688880000", "00506 8888 0000", "Cel: 8888 0000", "8888 0000 ext. 12",
			"8888 0000 x8", "８８８８ ００００", "50688880000@s.whatsapp.net", "50688880000:12@s.whatsapp.net", "50688880000@c.us",
		}},
		{country: "CR", want: "+14155552671", texts: []string{"+1 (415) 555-2671", "001 415 555 2671", "14155552671@c.us"}},
		{country: "MX", want: "+525555550101", texts: []string{
			"55 5555 0101", "+52 1 55 5555 0101", "044 55 5555 0101", "045 55 5555 0101", "01 55 5555 0101",
			"5215555550101", "525555550101", "5215555550101@s.whatsapp.net",
		}},
		{country: "AR", want: "+5491155550101", texts: []string{"+54 9 11 5555-0101", "011 15 5555-0101", "5491155550101"}},
		{country: "AR", want: "+541155550101", texts: []string{"11 5555-0101", "011 5555-0101"}},
		{country: "BR", want: "+5531988880101", texts: []string{
			"(31) 98888-0101", "(31) 8888-0101", "+55 31 8888-0101", "553188880101", "553188880101@s.whatsapp.net",
			"031 98888-0101",
		}},
		{country: "BR", want: "+553133330101", texts: []string{"(31) 3333-0101", "(31) 3333-0101 ramal 2"}},
		{country: "CO", want: "+576012345601", texts: []string{"601 234 5601", "(1) 234 5601", "+57 1 234 5601", "5712345601"}},
		{country: "CO", want: "+573001234504", texts: []string{"300 123 4504", "573001234504"}},
		// Foreign numbers that have lost their plus sign.
		{country: "CR", want: "+34612345678", texts: []string{"34612345678", "34 612 34 56 78"}},
		{country: "CR", want: "+13055550102", texts: []string{"13055550102", "1 (305) 555-0102"}},
		{country: "CO", want: "+525555550101", texts: []string{"5215555550101", "525555550101"}},
		{country: "MX", want: "+50688880000", texts: []string{"50688880000"}},
		// Ranges that the library does not list yet.
		{country: "CR", want: "+50659990101", texts: []string{"5999 0101"}},
		{country: "CO", want: "+573991234504", texts: []string{"399 123 4504"}},
		{country: "CR", want: "+573991234504", texts: []string{"+57 399 123 4504"}},
		{country: "MX", want: "+50659990101", texts: []string{"+506 5999 0101"}},
	} {
		for _, text := range c.texts {
			if got, err := contact.ParsePhone(text, c.country); got.Value != c.want || err != nil || !got.Is(c.want) {
				t.Errorf("%q in %s: got %+v (%v), want %s", text, c.country, got, err, c.want)
			}
		}
	}
}

func TestArgentinasNineDoesNotMakeAnotherLine(t *testing.T) {
	with, without := contact.Stored(contact.Phone, "+5491155550101"), contact.Stored(contact.Phone, "+541155550101")
	if !with.Is(without.Value) || !without.Is(with.Value) || with.Twin != without.Value || without.Twin != with.Value {
		t.Errorf("%+v and %+v are not twins", with, without)
	}
}

func TestDigitsThatCannotBeANumber(t *testing.T) {
	for country, texts := range map[string][]string{
		"CR": {
			"", "123", "no tiene", "8888 casa", "8888 0000, 12", "2222+0000", "8888 0000 / 7777 0000", "+999 1234 5678",
			"5.06889E+10", "0000 0000", "1111 1111", "1234 5678", "2222-0100/01", "8888000077770000",
		},
		"MX": {"5555 0101", "000 000 0000", "123 456 7890"},
		"AR": {"5555-0101", "15 5555-0104"},
		"BR": {"98888-0104", "3333-0103", "2902-2158", "00 0000-0000"},
		"CO": {"234 5601"},
		"CL": {"+98830101", "+955550102"},
		"US": {"555-2671", "000 000 0000", "123 456 7890", "999 999 9999"},
	} {
		for _, text := range texts {
			if got, err := contact.ParsePhone(text, country); err == nil || got.Value != "" {
				t.Errorf("%q in %s was taken for %s", text, country, got.Value)
			}
		}
	}
}

func TestSpellingsOfOneEmail(t *testing.T) {
	for want, texts := range map[string][]string{
		"ana@example.com":   {" Ana@Example.COM ", "ana\u200b@example.com", "\u202aana@exam\u00adple.com\u202c", "ａｎａ@example.com"},
		"josé@peña.example": {"JOSÉ@PEÑA.example", "jose\u0301@pen\u0303a.example", "josé@xn--pea-8ma.example"},
		"":                  {"nobody", "ana@example", "Ana <ana@example.com>", "a b@example.com", "a@example.com, b@example.com", "120363025555550102@g.us"},
	} {
		for _, text := range texts {
			if got, err := contact.ParseEmail(text); got.Value != want || (err == nil) != (want != "") {
				t.Errorf("%q: got %q (%v), want %q", text, got.Value, err, want)
			}
		}
	}
}
