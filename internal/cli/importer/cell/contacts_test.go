package cell

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"letsrealty.io/api/internal/leads/contact"
)

func TestContactsInACell(t *testing.T) {
	reader := ContactReader{
		Country:       "CR",
		IsOwnLabel:    func(string) bool { return false },
		IsOthersLabel: regexp.MustCompile(`(?i)fax|esposa`).MatchString,
	}
	for text, want := range map[string]string{
		"8888 0001":                      "+50688880001",
		"88880001.0":                     "+50688880001",
		"50688880001@s.whatsapp.net":     "+50688880001",
		"8888 0001 7000 0002":            "+50688880001 +50670000002",
		"34612345678":                    "+34612345678",
		"1 305 555 0102 / 8888 0001":     "+13055550102 +50688880001",
		"Ana <ANA@example.com>":          "ana@example.com",
		"88880001@example.com":           "88880001@example.com",
		"8888-0001 / ana@example.com":    "+50688880001 ana@example.com",
		"ana@example.com, cel 8888-0001": "+50688880001 ana@example.com",

		`["ana@example.com", "8888 0001"]`:                              "ana@example.com +50688880001",
		`['ana@example.com', None]`:                                     "ana@example.com",
		`{ana@example.com,b@example.com}`:                               "ana@example.com b@example.com",
		`[88880001]`:                                                    "+50688880001",
		`[{"id":70000002,"value":"88880001"}]`:                          "+50688880001",
		`[{"number":"22220001","type":"workFax"},{"phone":88880001}]`:   "+50688880001",
		`{"countryCode":"+507","number":"61230102"}`:                    "+50761230102",
		`{"email":"ana@example.com","owner":{"email":"x@example.org"}}`: "ana@example.com",

		"8888 0001 / fax 2222 0002":                 "+50688880001",
		"8888 0001 fax 2222 0002":                   "+50688880001",
		"fax: 2222 0002 cel: 8888 0001":             "+50688880001",
		"2222 0002 (fax) 8888 0001":                 "+50688880001",
		"7000 0002 esposa 8888 0001 casa":           "+50688880001",
		"7000 0002 esposa, 8888 0001":               "+50688880001",
		"8888 0001, 2222 0002 ext. 5 (esposa)":      "+50688880001",
		"ana@example.com; x@example.org (esposa)":   "ana@example.com",
		"ana@example.com, 8888 0001, fax 2222 0002": "+50688880001 ana@example.com",
		"ana@example.com, fax 2222 0002":            "ana@example.com fault",
		"7000 0002 (esposa)":                        "fault",
		"x@example.org (esposa)":                    "fault",

		"no tiene":                         "fault",
		"99912345678":                      "fault",
		"15/03/2024":                       "fault",
		"5.06889E+10":                      "fault",
		"ana perez@example.com":            "fault",
		"Asesor: x@example.org":            "fault",
		`["8888 0001", "x"]`:               "+50688880001 fault",
		strings.Repeat("8888 0001, ", 400): "fault",
	} {
		for _, expected := range []contact.Kind{contact.Phone, contact.Email} {
			in := reader.Read(text, expected)
			var got []string
			for _, found := range in.Found {
				got = append(got, found.Value)
			}
			if in.Fault != nil {
				got = append(got, "fault")
			}
			if strings.Join(got, " ") != want {
				t.Errorf("%.60q as %s: got %q, want %q", text, expected, got, want)
			}
		}
	}
}

func TestEveryNumberInACellGetsOneLabel(t *testing.T) {
	pieces := []string{"8888 0001", "5", "fax", " ", "(", ")", ",", " - ", "+", "ñ", "\n"}
	random := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		var chosen []string
		for range random.IntN(8) {
			chosen = append(chosen, pieces[random.IntN(len(pieces))])
		}
		text := strings.Join(chosen, "")
		labels := labelsBetween(digitRun.Split(text, -1))
		runs := digitRun.FindAllString(text, -1)
		if len(labels) != len(runs) {
			t.Fatalf("%q has the numbers %q and the labels %q", text, runs, labels)
		}
	}
}

func TestNamesInListsAndObjects(t *testing.T) {
	for text, want := range map[string]string{
		`{"first":"Ana","last":"Prueba"}`:                      "Ana Prueba",
		`[{"displayName":"Ana Prueba","familyName":"Prueba"}]`: "Ana Prueba",
		`["Ana Prueba"]`:     "Ana Prueba",
		`[Ana]`:              "",
		`Ana "Anita" Prueba`: "",
	} {
		if got, isStructured := NameIn(text); got != want || isStructured != (want != "") {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}
