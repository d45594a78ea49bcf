package match_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"letsrealty.io/api/internal/leads/contact"
	"letsrealty.io/api/internal/leads/match"
)

func TestNames(t *testing.T) {
	for want, pairs := range map[match.Verdict][]string{
		match.Agree: {
			"Ana Mora/MORA, ANA", "José Mora/Jose\u0301", "Lic. Ana Mora/Doña Ana", "Ana de la Cruz/Ana Cruz", "A. Mora/Ana Mora",
			"E. Mora/Eva Mora Rojas", "Pepe Mora/José Mora", "Paco Mora/Pancho Mora", "Juanpa Mora/Juan Pablo Mora Rojas",
			"Mariajosé Mora/María José", "Mª Elena/María Elena Mora", "Luis Rjas/Luis Rojas", "Luis Quesad/Luis Quesada",
			"Ana Crz/Ana Cruz", "Gulilermo Mora/Guillermo", "Martha González/Marta Gonzales", "A. Ana/Ana Arias",
			"Yessica Paz/Jessica Paz", "Ximena Paz/Jimena Paz", "Luis Wuesada/Luis Quesada", "John Smith Sr/John Smith", "Luis Mora, Sr/Sr. Luis Mora",
			"Zé da Silva/Seu José Silva", "Mr Bill O'Neil/William ONeil", "Ana 🌻/Ana Mora", "Ana-María Mora/Ana María",
		},
		match.Differ: {
			"Jason Lee/Mason Lee", "Fernando Paz/Hernando Paz", "Diana Paz/Liana Paz", "John Smith Jr/John Smith Sr.",
			"Juan Carlos Mora/Juan Pablo Mora", "Daniel/Daniela", "Mario Mora/María Mora", "Luis Mora Rojas/Luis Mora Vargas",
			"Lic. Ana/Lic. Beto", "Yordan Mora/Yordana Mora", "Evelio Mora/Evelia Mora", "Marta Mora/María Mora",
			"Luis Hernández/Luis Fernández", "Ana Mora/Ada Mora", "Alberto Mora/Roberto Mora", "E. Mora/Ana Mora",
			"Ana Mora Mora/Ana Mora Rojas", "Mariana Mora/María Ana Mora", "Marco Mora/Marcos Mora", "Nina Mora/Ana Mora", "王/王伟",
			"Cliente 1/Cliente 11",
		},
		match.SayNothing: {"/Ana", "🌻/Ana", "Sra./Ana", "8888 0000/Ana", "--/--"},
	} {
		for _, pair := range pairs {
			a, b, _ := strings.Cut(pair, "/")
			if got, back := match.Compare(a, b), match.Compare(b, a); got != want || back != want {
				t.Errorf("%s: got %d and %d, want %d", pair, got, back, want)
			}
		}
	}
}

func TestALeadIsKnownByItsFullestName(t *testing.T) {
	for sent, want := range map[string]string{
		"Juan/Juan Carlos Mora/J. Mora": "[Juan Carlos Mora]",
		"Dani Mora/Daniela Mora":        "[Daniela Mora]",
		"Mami/🌻/Ana Mora/Yo":            "[Ana Mora]",
		"Ana Mora/Negra Mora":           "[Ana Mora Negra Mora]",
	} {
		var names []string
		for name := range strings.SplitSeq(sent, "/") {
			names = match.Learn(names, name)
		}
		if fmt.Sprint(names) != want {
			t.Errorf("%s: got %q, want %s", sent, names, want)
		}
	}
}

var contacts = map[string]string{
	"home": "+50622220000", "mobile": "+50688880001", "mobile2": "+50688880002", "mx": "+525555550101",
	"email": "a@example.com", "email2": "b@example.com",
}

// candidate reads "Name: owned contacts; shared contacts".
func candidate(text string) (c match.Candidate) {
	name, rest, _ := strings.Cut(text, ":")
	owned, shared, _ := strings.Cut(rest, ";")
	for word := range strings.FieldsSeq(owned) {
		c.Owned = append(c.Owned, contacts[word])
	}
	for word := range strings.FieldsSeq(shared) {
		c.Shared = append(c.Shared, contacts[word])
	}
	c.Names = []string{name}
	return c
}

func TestChoose(t *testing.T) {
	const none = -1
	for _, c := range []struct {
		why, event string
		leads      []string
		want       int
	}{
		{"the name agrees", "Luis: home", []string{"Ana Mora: home", "Luis Mora:; home"}, 1},
		{"an email before a phone", "Ana: mobile email", []string{"Ana Mora: mobile", "Ana Mora: email"}, 1},
		{"the very same name", "Luis Mora: home", []string{"Ana: home", "Luis Mora Rojas:; home", "Luis Mora:; home"}, 2},
		{"the fuller name", "Luis Mora Rojas: home", []string{"Luis Mora: home", "Luis Mora Rojas:; home"}, 1},
		{"a shorter name and another email", "Luis Mora: home email2", []string{"Luis Mora Rojas: home email"}, none},
		{"a given name on a placeholder", "Ana: mobile2 email", []string{"Eva: email", "Ana Mora: mobile; email"}, none},
		{"the owner", "Luis: home", []string{"Luis Rojas:; home", "Luis Mora: home"}, 1},
		{"a mobile of their own", "Luis Mora: home mobile", []string{"Luis Mora: home", "Luis Mora: mobile; home"}, 1},
		{"doubt", "Luis: home", []string{"Ana: home", "Luis Mora:; home", "Luis Rojas:; home"}, none},
		{"two contacts", "Negra Mora: mobile email", []string{"Ana Mora: mobile email"}, 0},
		{"two contacts, one shared", "Eva: home email", []string{"Ana: home email", "Luis:; home"}, none},
		{"two contacts, and a mobile each", "Eva: home email mobile2", []string{"Ana: home email mobile"}, none},
		{"no name", ": home", []string{"Ana: home email"}, 0},
		{"no name on a shared line", ": home", []string{"Ana: home", "Luis:; home"}, none},
		{"no name and another mobile", ": home mobile2", []string{"Ana: home mobile"}, none},
		{"a chat profile", "Mami: mobile", []string{"Ana Mora: mobile"}, 0},
		{"a lead from a chat", "Ana Mora: mobile", []string{"Mami: mobile"}, 0},
		{"one word on a landline", "Luis: home", []string{"Ana: home"}, none},
		{"one word on a shared mobile", "Mami: mobile", []string{"Ana Mora: mobile", "Luis Mora:; mobile"}, none},
		{"a profile where any number may be a mobile", "Mami: mx", []string{"Ana Mora: mx"}, 0},
		{"colleagues there", "Lic. Beto: mx", []string{"Lic. Ana: mx"}, none},
		{"a slip, and nothing else", "Ramesh Patel: home", []string{"Rajesh Patel: home"}, 0},
		{"a slip, and the lead's mobile", "Ramesh Patel: home", []string{"Rajesh Patel: home mobile"}, none},
		{"the name without a slip", "Ramesh Patel: home", []string{"Rajesh Patel: home", "Ramesh Patel: mobile; home"}, 1},
		{"a generation left out on one's own mobile", "Luis Mora: mobile", []string{"Luis Mora Jr.: home mobile"}, 0},
		{"a wife on his mobile", "Esposa de Luis: mobile", []string{"Luis Mora: mobile"}, none},
		{"a second email", "Luis Mora: home email2", []string{"Luis Mora: home email"}, 0},
		{"a namesake", "Luis Mora: home mobile2 email2", []string{"Luis Mora: home mobile email"}, none},
	} {
		sent := candidate(c.event)
		event := match.Event{Name: sent.Names[0]}
		for _, value := range sent.Owned {
			event.Contacts = append(event.Contacts, contact.Stored(contact.KindOf(value), value))
		}
		var candidates []match.Candidate
		for _, lead := range c.leads {
			candidates = append(candidates, candidate(lead))
		}
		if got, found := match.Choose(event, candidates); found != (c.want != none) || (found && got != c.want) {
			t.Errorf("%s: got %d (%t), want %d", c.why, got, found, c.want)
		}
	}
}

// testdata/pairs.json has made-up names, and is model-labelled.
func TestPairsOfNamesInEitherOrder(t *testing.T) {
	var pairs struct{ Different, Same [][2]string }
	text, err := os.ReadFile("testdata/pairs.json")
	if err != nil || json.Unmarshal(text, &pairs) != nil {
		t.Fatal(err)
	}
	joins := func(first, second string, phones ...string) bool {
		event := match.Event{Name: second}
		for _, phone := range phones {
			event.Contacts = append(event.Contacts, contact.Stored(contact.Phone, phone))
		}
		_, found := match.Choose(event, []match.Candidate{{Names: match.Learn(nil, first), Owned: phones[:1]}})
		return found
	}
	// Mexico's plan does not tell a landline from a mobile.
	for _, phones := range [][]string{{contacts["home"], contacts["mobile"]}, {contacts["mx"], "+525555550102"}} {
		for _, p := range pairs.Different {
			if joins(p[0], p[1], phones...) || joins(p[1], p[0], phones...) {
				t.Errorf("%q are wrongly matched on %s", p, phones[0])
			}
		}
		for _, p := range pairs.Same {
			if !joins(p[0], p[1], phones[1]) || !joins(p[1], p[0], phones[1]) {
				t.Errorf("%q are split on %s", p, phones[1])
			}
		}
	}
}
