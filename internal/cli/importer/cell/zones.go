package cell

import (
	"cmp"
	"strconv"

	"github.com/nyaruka/phonenumbers"
)

// mainZones has, for the countries with several time zones, the one where most people live.
var mainZones = map[string]string{
	"AR": "America/Argentina/Buenos_Aires", "AU": "Australia/Sydney", "BR": "America/Sao_Paulo", "CA": "America/Toronto",
	"CD": "Africa/Kinshasa", "CL": "America/Santiago", "CN": "Asia/Shanghai", "EC": "America/Guayaquil",
	"ES": "Europe/Madrid", "GB": "Europe/London", "ID": "Asia/Jakarta", "IT": "Europe/Rome", "KZ": "Asia/Almaty",
	"MN": "Asia/Ulaanbaatar", "MX": "America/Mexico_City", "NO": "Europe/Oslo", "NZ": "Pacific/Auckland",
	"PT": "Europe/Lisbon", "RU": "Europe/Moscow", "US": "America/New_York",
}

// MainZone names a country's time zone, or is empty if there is no country.
func MainZone(country string) string {
	if country == "" || mainZones[country] != "" {
		return mainZones[country]
	}
	// Countries that share a calling code are told apart by the zone of one of their landlines.
	zones, _ := phonenumbers.GetTimezonesForNumber(phonenumbers.GetExampleNumber(country)) // its data is built in
	if len(zones) == 0 || zones[0] == phonenumbers.UNKNOWN_TIMEZONE {
		return ""
	}
	return cmp.Or(soleZone(country), zones[0])
}

// soleZone names the zone of a country whose calling code has just one.
func soleZone(country string) string {
	zones, _ := phonenumbers.GetTimezonesForPrefix(strconv.Itoa(phonenumbers.GetCountryCodeForRegion(country)))
	if len(zones) != 1 || zones[0] == phonenumbers.UNKNOWN_TIMEZONE {
		return ""
	}
	return zones[0]
}

// HasSeveralZones tells whether MainZone is only the likeliest.
func HasSeveralZones(country string) bool { return mainZones[country] != "" }
