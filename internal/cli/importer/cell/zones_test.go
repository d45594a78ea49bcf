package cell

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nyaruka/phonenumbers"
)

// testdata/zone.tab is that of the IANA time zone database, 2025b, which is in the public domain.
func TestEveryCountryHasAZone(t *testing.T) {
	table, err := os.ReadFile("testdata/zone.tab")
	if err != nil {
		t.Fatal(err)
	}
	// These three have calling codes, and no ISO code of their own.
	zonesOf := map[string][]string{"AC": {"Atlantic/St_Helena"}, "TA": {"Atlantic/St_Helena"}, "XK": {"Europe/Belgrade"}}
	for line := range strings.Lines(string(table)) {
		if fields := strings.Fields(line); line[0] != '#' {
			zonesOf[fields[0]] = append(zonesOf[fields[0]], fields[2])
		}
	}
	mostPeople := strings.Fields(`Australia/Sydney America/Sao_Paulo America/Toronto America/Santiago
		Asia/Shanghai America/Guayaquil Europe/Madrid Pacific/Chuuk America/Nuuk Asia/Jakarta Pacific/Tarawa Asia/Almaty
		Asia/Ulaanbaatar America/Mexico_City Pacific/Auckland Pacific/Tahiti Pacific/Port_Moresby Europe/Lisbon
		Europe/Moscow`)
	for country := range phonenumbers.GetSupportedRegions() {
		zone, isOneOfSeveral := MainZone(country)
		if country == "US" || country == "CD" {
			if zone != "" || !isOneOfSeveral {
				t.Errorf("%s has %q, though no zone serves most of it", country, zone)
			}
			continue
		}
		if _, err := time.LoadLocation(zone); err != nil || !slices.Contains(zonesOf[country], zone) {
			t.Errorf("%s has %q (%v), want one of %q", country, zone, err, zonesOf[country])
		}
		if isOneOfSeveral != slices.Contains(mostPeople, zone) {
			t.Errorf("%s has %q, as one of several: %t", country, zone, isOneOfSeveral)
		}
	}
}
