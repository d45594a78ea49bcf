package simulation

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"letsrealty.io/api/pkg/client"
)

// A culture is the names and phones from which households are made up. The matcher's lists lack many of the names.
type culture struct {
	country, mobile, landline string
	// given has each name, and after a slash what friends call its bearer.
	given, surnames, titles string
	surnamesEach            int
}

var cultures = []culture{
	{
		country:      "BR",
		mobile:       "(31) 98888-%04d",
		landline:     "(31) 3333-%04d",
		surnamesEach: 2,
		titles:       "Dr. Dona Sr. Prof.",
		given: `João+Pedro/JP João+Vitor Maria+Eduarda/Madu Maria+Clara Ana+Beatriz/Bia Thiago Wellington/Well Cleiton Jussara/Ju
			Raimundo/Mundinho Luciana/Lu Luciano Gilmar Gilmara Edivaldo/Didi Rosângela/Rô Antônio/Tonho Francisco/Chico Neide Kauã`,
		surnames: "Silva Santos Oliveira Souza Pimentel Figueiredo Brandão Magalhães Assunção Queiroz Xavier Bezerra Tenório",
	},
	{
		country:      "MX",
		mobile:       "55 5555 %04d",
		landline:     "55 5111 %04d",
		surnamesEach: 2,
		titles:       "Lic. Ing. Sra. Mtro.",
		given: `Cuauhtémoc/Temo Xóchitl/Xochi Citlali José+Ángel José+Alfredo Guadalupe/Lupita Jesús/Chuy Itzel Yaretzi Efraín/Efra
			Heriberto/Heri Marco+Antonio Nayeli/Naye Eleazar Rosalío Rosalía Ma.+Elena Ulises Araceli/Chely Abelardo/Lalo`,
		surnames: "Hernández García Xicoténcatl Arriaga Quiñones Barragán Zepeda Anaya Tovar Escamilla Olguín Pech Canul",
	},
	{
		country: "US", mobile: "(305) 555-%04d", landline: "(786) 555-%04d", surnamesEach: 1, titles: "Dr. Mrs. Mr.",
		given: `William/Bill Margaret/Peggy Tyrone/Ty Gwendolyn/Gwen Bradley/Brad Mary+Ann Mary+Beth DeShawn Courtney Frances
			Francis/Frank Madison/Maddie Wesley/Wes Priya Brendan Brandon Katherine/Kate Hank Terrence/Terry Alyssa`,
		surnames: "Smith Johnson O'Connor McAllister Nguyen Kowalski Patel Whitaker Lindqvist Okafor Fitzgerald Abernathy",
	},
}

type madeUpPerson struct {
	id, given, nickname, mobile, email string
	surnames                           []string
}

// households makes up people of whom about half share a landline, an email or a placeholder.
func (c culture) households(count int) (all [][]sent) {
	rng := rand.New(rand.NewPCG(1, uint64(len(c.given))))
	pick := func(words string) string {
		fields := strings.Fields(words)
		return strings.ReplaceAll(fields[rng.IntN(len(fields))], "+", " ")
	}
	people := 0
	for h := range count {
		kind := rng.IntN(15)
		size := 1
		if kind < 5 {
			size = 2 + rng.IntN(3)
		}
		family := pick(c.surnames)
		landline := fmt.Sprintf(c.landline, h)
		var members []madeUpPerson
		for i := range size {
			people++
			p := madeUpPerson{id: fmt.Sprint("p", people), mobile: fmt.Sprintf(c.mobile, people)}
			p.given, p.nickname, _ = strings.Cut(pick(c.given), "/")
			p.email = p.id + "@example.com"
			p.surnames = []string{family, pick(c.surnames)}[:c.surnamesEach]
			switch {
			case kind == 0 && i == 1: // a couple on one email
				p.email = members[0].email
			case kind == 1: // strangers on a placeholder
				p.email = fmt.Sprint("none", h, "@example.com")
				p.surnames[0] = pick(c.surnames)
			case kind == 2: // colleagues
				p.surnames[0] = pick(c.surnames)
			case kind == 3 && i == 1 && rng.IntN(2) == 0: // a son of his father's name
				p.given = members[0].given
				p.nickname = members[0].nickname
			}
			members = append(members, p)
		}
		var events []sent
		for _, p := range members {
			for range 1 + rng.IntN(4) {
				person := client.Person{Name: p.writtenName(rng, pick(c.titles)), Phone: p.mobile}
				switch channel := rng.IntN(10); {
				case channel < 3: // a chat
					person.Name = []string{person.Name, p.given + " 🌻", pick("Yo Mami Bendecida ⚽"), p.given}[rng.IntN(4)]
				case channel < 4:
					person.Phone = ""
					person.Email = p.email
				case channel < 7 && kind >= 2 && kind < 5:
					person.Phone = landline
					person.Email = []string{p.email, ""}[rng.IntN(2)]
				default:
					person.Email = p.email
				}
				events = append(
					events,
					sent{Person: p.id, Event: client.Event{Source: "web", Type: client.Inquiry, Person: person}},
				)
			}
		}
		rng.Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })
		all = append(all, events)
	}
	return all
}

func (p madeUpPerson) writtenName(rng *rand.Rand, title string) string {
	short := p.given + " " + p.surnames[0]
	slipped := []rune(p.surnames[0])
	switch rng.IntN(14) {
	case 0:
		return ""
	case 1:
		return title + " " + short
	case 2:
		return strings.Join(p.surnames, " ") + ", " + p.given
	case 3:
		return p.given + " " + string(slices.Delete(slipped, 2, 3))
	case 4:
		return cmp.Or(p.nickname, p.given) + " " + p.surnames[0]
	case 5, 6, 7, 8:
		return strings.ToUpper(p.given + " " + strings.Join(p.surnames, " "))
	}
	return short
}
