package cell

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A DateOrder says whether 01/02/2024 is in February or January.
type DateOrder string

// The possible orders of day and month.
const (
	UnknownOrder DateOrder = ""
	DayFirst     DateOrder = "dmy"
	MonthFirst   DateOrder = "mdy"
)

// hoursWord can follow a time. The longest spelling comes first, or the rest of it would be read as a time zone.
const hoursWord = `(?:horas?|hours?|hrs?|hs?|min)`

var (
	errNotATime = errors.New("is not a time of day such as 14:30 or 2:30 pm")
	errNotADate = errors.New("is not a date such as 2024-03-15, 15/03/2024 14:30 or 15 de marzo de 2024")
	// ErrAmbiguous is returned for a date such as 01/02/2024 when the order of day and month is unknown.
	ErrAmbiguous = errors.New("can be read day first or month first")

	timeOfDay = regexp.MustCompile(
		`[t ,]+(?:- )?(\d{1,2})[:h](\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)? ?(?:([ap])\.? ?m\.?|` + hoursWord + `\.?)? ?` +
			`(?:(?:utc|gmt)? ?([+-]\d\d?(?::?\d\d)?)(?: [a-z]{3,4})?|([a-z]{1,4}))?$`,
	)
	// looseTime is an hour alone, as in 3pm and 15 h, or one whose minutes follow a dot.
	looseTime = regexp.MustCompile(
		`(\d,? (?:\D+ )?\d\d?)(?:( ?(?:[ap]\.? ?m|` + hoursWord + `)\b)|\.(\d\d)(?:\.(\d\d))?)`,
	)
	// zoneComment follows an offset in JavaScript's and in mail's dates.
	zoneComment  = regexp.MustCompile(`(\d) \([^()]*\)$`)
	zoneBrackets = regexp.MustCompile(`\(((?:utc|gmt)[^()]*)\)$`)
	ordinal      = regexp.MustCompile(`^(\d\d?)(?:st|nd|rd|th|º)$`)
	serial       = regexp.MustCompile(`^[2-7]\d{4}([.,]\d+)?$`)
	compact      = regexp.MustCompile(`^((?:19|20)\d\d)(\d\d)(\d\d)$`)
	unixTime     = regexp.MustCompile(`^1\d{9}(\d{3})?$`)
)

var monthNames = []string{
	"enero january janeiro", "febrero february fevereiro", "marzo march marco", "abril april", "mayo may maio",
	"junio june junho", "julio july julho", "agosto august", "septiembre setiembre september setembro",
	"octubre october outubro", "noviembre november novembro", "diciembre december dezembro",
}

// zoneHours has the offsets of the abbreviations that exports in the Americas and Iberia use. CST and AST are read
// as the American zones.
var zoneHours = map[string]int{
	"z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "cet": 1, "cest": 2, "art": -3, "brt": -3, "clst": -3, "uyt": -3,
	"ast": -4, "bot": -4, "clt": -4, "vet": -4, "edt": -4, "est": -5, "cdt": -5, "cot": -5, "ect": -5, "pet": -5,
	"cst": -6, "mdt": -6, "mst": -7, "pdt": -7, "pst": -8,
}

var (
	dateFillers = NewWordSet("at a la las as of the do")
	weekdays    = NewWordSet(`mon tue tues wed thu thur thurs fri sat sun monday tuesday wednesday thursday friday saturday
		sunday lun mie jue vie sab dom lunes martes miercoles jueves viernes sabado domingo
		seg ter qua qui sex segunda terca quarta quinta sexta feira`)
)

// dayWords returns the words of a date without its weekday and its linking words.
func dayWords(text string) []string {
	parts := slices.DeleteFunc(Words(text), func(word string) bool { return dateFillers[word] || weekdays[word] })
	// "mar" is March, but also Tuesday in Spanish.
	if len(parts) == 4 && parts[0] == "mar" {
		parts = parts[1:]
	}
	for i, part := range parts {
		if len(part) > 2 && part[0] <= '9' && part[len(part)-1] > '9' {
			parts[i] = ordinal.ReplaceAllString(part, "$1")
		}
	}
	return parts
}

// A Moment is a date and time as it was written, held in UTC if it named no zone.
type Moment struct {
	time.Time
	zoned bool
	// day is the calendar day as it was written. It is zero if a time other than midnight was written too.
	day time.Time
}

// IsLocal reports whether the moment is set and was written without a time zone.
func (m Moment) IsLocal() bool { return !m.zoned && !m.IsZero() }

// At returns the instant in UTC. A moment that was written without a time zone is taken to be in the given zone.
func (m Moment) At(zone *time.Location) time.Time {
	if m.zoned || m.IsZero() {
		return m.UTC()
	}
	return time.Date(m.Year(), m.Month(), m.Day(), m.Hour(), m.Minute(), m.Second(), m.Nanosecond(), zone).UTC()
}

// ParseMoment reads a date, with or without a time. It also returns the order of day and month if the text proves
// it, as 25/12/2024 does.
func ParseMoment(text string, order DateOrder) (m Moment, proves DateOrder, err error) {
	text = strings.ToLower(strings.Join(strings.Fields(text), " "))
	if serial.MatchString(text) {
		days, _ := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
		const unixEpochSerial = 25569
		m.Time = time.Unix(int64(math.Round((days-unixEpochSerial)*86400)), 0).UTC()
		if days == math.Trunc(days) {
			m.day = m.Time
		}
		return m, UnknownOrder, nil
	}
	if unixTime.MatchString(text) {
		millis, _ := strconv.ParseInt((text + "000")[:13], 10, 64)
		return Moment{Time: time.UnixMilli(millis).UTC(), zoned: true}, UnknownOrder, nil
	}
	if strings.HasSuffix(text, ")") {
		text = zoneComment.ReplaceAllString(zoneBrackets.ReplaceAllString(text, "$1"), "$1")
	}
	var sinceMidnight time.Duration
	// No date is shorter than 1/2/24, and skipping that much shortens the search for its time.
	parts := timeOfDay.FindStringSubmatch(text[min(len(text), len("1/2/24")):])
	if parts == nil && strings.Contains(text, " ") {
		text = withPlainTime(text)
		parts = timeOfDay.FindStringSubmatch(text)
	}
	if parts != nil {
		text = strings.TrimSuffix(text, parts[0])
		m.zoned = parts[6]+parts[7] != ""
		if sinceMidnight, err = parseTimeOfDay(parts); err != nil {
			return Moment{}, UnknownOrder, err
		}
	}
	day, proves, err := parseDay(dayWords(compact.ReplaceAllString(text, "$1-$2-$3")), order)
	if err != nil {
		return Moment{}, proves, err
	}
	m.Time = day.Add(sinceMidnight)
	if sinceMidnight == 0 || strings.Trim(parts[1]+parts[2]+parts[3]+parts[5], "0") == "" {
		m.day = day
	}
	return m, proves, nil
}

var (
	noon = regexp.MustCompile(`(?i)\b(?:mediod[ií]a|meio[ -]dia|noon|12(?::00)? ?m\.?(?:d\.?)?)$`)
	// Twelve in the morning, or at night, can be either noon or midnight, and so is not matched.
	morning   = regexp.MustCompile(`( (?:0?[1-9]|1[01])(?:[:.h]\d\d)?) (?:de la mañana|da manhã)$`)
	afternoon = regexp.MustCompile(`(\d) (?:de la|da) tarde$|( (?:0?[6-9]|1[01])(?:[:.h]\d\d)?) (?:de la noche|da noite)$`)
)

// withPlainTime rewrites a time such as "noon", "3pm" or "2.30 de la tarde" in a form that timeOfDay matches.
func withPlainTime(text string) string {
	text = noon.ReplaceAllString(text, "12:00")
	text = morning.ReplaceAllString(text, "$1 am")
	text = afternoon.ReplaceAllString(text, "$1$2 pm")
	loose := looseTime.FindStringSubmatch(text)
	if loose == nil || timeOfDay.MatchString(text) {
		return text
	}
	plain := loose[1] + ":" + cmp.Or(loose[3], "00") + ":" + cmp.Or(loose[4], "00") + loose[2]
	return strings.Replace(text, loose[0], plain, 1)
}

var (
	// dayFraction is how a spreadsheet stores a time, and dummyDay is the date that it shows before a time alone.
	dayFraction = regexp.MustCompile(`^0[.,]\d+$`)
	dummyDay    = regexp.MustCompile(`^(?:1899|190[04]|1970)-\d\d-\d\d[ T]|^\d\d?/\d\d?/(?:1899|190[04]|1970) `)
	// bareTime is an hour, or an hour and its minutes with nothing between them, as in 1430.
	bareTime = regexp.MustCompile(`(?i)^(\d\d??)(\d\d)?( ?` + hoursWord + `\.?)?$`)
)

// WithTime returns the moment at a time of day that was written in a cell of its own. A moment that already has a
// time other than midnight keeps it.
func (m Moment) WithTime(text string) (Moment, error) {
	if m.day.IsZero() {
		return m, nil
	}
	if dayFraction.MatchString(text) {
		fraction, _ := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
		return Moment{Time: m.day.Add(time.Duration(math.Round(fraction*86400)) * time.Second)}, nil
	}
	if parts := bareTime.FindStringSubmatch(text); parts != nil {
		text = parts[1] + ":" + cmp.Or(parts[2], "00")
	}
	timed, _, err := ParseMoment(m.day.Format(time.DateOnly)+" "+dummyDay.ReplaceAllString(text, ""), UnknownOrder)
	hasTime := strings.ContainsAny(text, "0123456789") || noon.MatchString(text)
	if err != nil || !hasTime {
		return m, errNotATime
	}
	return timed, nil
}

// parseTimeOfDay returns the time since midnight, in UTC if the text has an offset.
func parseTimeOfDay(parts []string) (time.Duration, error) {
	number := func(digits string) time.Duration { n, _ := strconv.Atoi(digits); return time.Duration(n) }
	hour, minute, second, half, zone := number(parts[1]), number(parts[2]), number(parts[3]), parts[5], parts[6]
	if hour > 23 || minute > 59 || second > 59 || (half != "" && hour > 12) {
		return 0, errNotADate
	}
	if half != "" {
		hour %= 12
	}
	if half == "p" {
		hour += 12
	}
	total := hour*time.Hour + minute*time.Minute + second*time.Second + number((parts[4] + "000000000")[:9])
	if name := parts[7]; name != "" {
		hours, known := zoneHours[name]
		if !known {
			return 0, errNotADate
		}
		return total - time.Duration(hours)*time.Hour, nil
	}
	if zone != "" {
		digits := strings.ReplaceAll(zone[1:], ":", "")
		digits = strings.Repeat("0", len(digits)%2) + digits + "00"
		total -= number(zone[:1]+digits[:2])*time.Hour + number(zone[:1]+digits[2:4])*time.Minute
	}
	return total, nil
}

func parseDay(parts []string, order DateOrder) (day time.Time, proves DateOrder, err error) {
	if len(parts) != 3 {
		return day, UnknownOrder, errNotADate
	}
	if len(parts[0]) == 4 && monthNamed(parts[0]) == 0 {
		day, err = calendarDay(parts[0], parts[1], parts[2])
		return day, UnknownOrder, err
	}
	dmy, dmyErr := calendarDay(parts[2], parts[1], parts[0])
	mdy, mdyErr := calendarDay(parts[2], parts[0], parts[1])
	named := monthNamed(parts[0])+monthNamed(parts[1]) > 0
	switch {
	case dmyErr != nil && mdyErr != nil:
		return day, UnknownOrder, errNotADate
	case named || dmy.Equal(mdy):
		return cmp.Or(dmy, mdy), UnknownOrder, nil
	case mdyErr != nil:
		proves = DayFirst
	case dmyErr != nil:
		proves = MonthFirst
	}
	switch {
	case proves != UnknownOrder && order != UnknownOrder && proves != order:
		return day, proves, fmt.Errorf("is not a date in the order %s", order)
	case cmp.Or(proves, order) == DayFirst:
		return dmy, proves, nil
	case cmp.Or(proves, order) == MonthFirst:
		return mdy, proves, nil
	}
	return day, UnknownOrder, ErrAmbiguous
}

func calendarDay(year, month, day string) (time.Time, error) {
	if n := monthNamed(month); n > 0 {
		month = strconv.Itoa(n)
	}
	layout := "2006 1 2"
	if len(year) == 2 {
		layout = "06 1 2"
	}
	parsed, err := time.Parse(layout, year+" "+month+" "+day)
	if err != nil || parsed.Year() < 1900 || parsed.Year() > 2999 {
		return time.Time{}, errNotADate
	}
	return parsed, nil
}

// monthNamed returns 1 to 12 for a month's name or abbreviation, and otherwise 0.
func monthNamed(word string) int {
	if len(word) < 3 || word[0] <= '9' {
		return 0
	}
	return 1 + slices.IndexFunc(monthNames, func(names string) bool { return strings.Contains(" "+names, " "+word) })
}

// IsDate reports whether a text is a date in either order.
func IsDate(text string) bool {
	_, _, err := ParseMoment(text, UnknownOrder)
	return err == nil || errors.Is(err, ErrAmbiguous)
}

// IsWrittenDate is like [IsDate], but is false for spreadsheet serials and Unix times, which look like any number.
func IsWrittenDate(text string) bool { return strings.ContainsAny(text, "/- ") && IsDate(text) }
