package contact_test

import (
	"testing"

	"letsrealty.io/api/internal/leads/contact"
)

func TestE164InCostaRica(t *testing.T) {
	for want, texts := range map[string][]string{
		"+50688880000": {
			"8888 0000", "8888-0000", "8888.0000", " 88880000\t", "8888\u00a00000", "\u202a+506 8888 0000\u202c", "8888\u20130000",
			"(506) 8888 0000", "50688880000", "00506 8888 0000", "Cel: 8888 0000", "8888 0000 ext. 12", "8888 0000 x8",
		},
		"+14155552671": {"+1 (415) 555-2671", "001 415 555 2671"},
		"":             {"", "123", "no tiene", "8888 casa", "8888 0000, 12", "2222+0000", "8888 0000 / 7777 0000", "+999 1234 5678", "5.06889E+10"},
	} {
		for _, text := range texts {
			if got, err := contact.E164(text, "CR"); got != want || (err == nil) != (want != "") {
				t.Errorf("%q: got %q (%v), want %q", text, got, err, want)
			}
		}
	}
}
