package cell

import (
	"cmp"
	"strings"
	"sync"

	"github.com/nyaruka/phonenumbers"
	"golang.org/x/text/language"
	"golang.org/x/text/language/display"
)

// otherCountryNames are what people write, and the locale data lacks.
const otherCountryNames = `US: eeuu eua usofa unitedstatesofamerica estadosunidosamerica estadosunidosdaamerica
GB: uk greatbritain granbretana england inglaterra scotland escocia wales gales
NL: holland holanda thenetherlands
DO: repdominicana repdom dominicana rd
MX: mejico
CZ: czechrepublic republicacheca
KR: korea corea republicofkorea korearepublicof
RU: russianfederation
AE: uae
HK: hongkong
TR: turkiye`

var countryByName = sync.OnceValue(func() map[string]string {
	byName := map[string]string{}
	languages := strings.Fields("es es-419 en pt pt-PT fr de it nl ca pl ro sv tr ru uk ar he hi zh ja ko")
	for code := range phonenumbers.GetSupportedRegions() {
		region := language.MustParseRegion(code)
		for _, tag := range languages {
			name := display.Regions(language.MustParse(tag)).Name(region)
			byName[Fold(name)] = code
			byName[Fold(strings.ReplaceAll(name, "&", "and"))] = code
		}
	}
	for code := range phonenumbers.GetSupportedRegions() {
		byName[strings.ToLower(code)] = code
		byName[Fold(language.MustParseRegion(code).ISO3())] = code
	}
	for line := range strings.Lines(otherCountryNames) {
		code, names, _ := strings.Cut(line, ":")
		for name := range strings.FieldsSeq(names) {
			byName[name] = code
		}
	}
	delete(byName, "")
	return byName
})

// CountryIn returns the code of the country that a text names, by an ISO code or in a common language, or "".
// Anything in brackets or after a comma, as in "Panamá (+507)", is tried by itself.
func CountryIn(text string) string {
	if len(text) > MaxNameBytes {
		return ""
	}
	parts := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("(),/+-", r) })
	for _, part := range append([]string{text}, parts...) {
		// Fold drops "de", which is also Germany's code.
		if code := countryByName()[cmp.Or(Fold(part), strings.ToLower(part))]; code != "" {
			return code
		}
	}
	return ""
}
