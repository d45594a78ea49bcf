package sheet

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
)

// shownAsDate is what every cell with a date format shows once newNumberReader has changed the styles.
const shownAsDate = "is a date"

// A numberReader gives a workbook's numbers in full and its dates in ISO order. Their display formats would round
// a phone, and leave a day and a month in doubt.
type numberReader struct{ from1904 bool }

// newNumberReader changes the workbook's date styles in memory, so that what a cell shows tells if it is a date.
func newNumberReader(book *excelize.File) (numberReader, error) {
	properties, err := book.GetWorkbookProps()
	if err != nil {
		return numberReader{}, err
	}
	marker, err := book.NewStyle(&excelize.Style{CustomNumFmt: new(`"` + shownAsDate + `"`)})
	if err != nil {
		return numberReader{}, err
	}
	styles := book.Styles.CellXfs.Xf
	for id := range styles {
		if style, err := book.GetStyle(id); err == nil && hasDateFormat(style) {
			styles[id].NumFmtID = styles[marker].NumFmtID
		}
	}
	return numberReader{from1904: properties.Date1904 != nil && *properties.Date1904}, nil
}

var (
	// literals are the parts of a number format that are not placeholders.
	literals = regexp.MustCompile(`"[^"]*"|\[[^\]]*\]|[\\_*].`)
	// phoneDisplay is a number that its format shows with a plus sign, or with a calling code in brackets.
	phoneDisplay = regexp.MustCompile(`^\(?\+[\d ()-]+$|^\(\d{1,3}\)[\d ()-]+$|^\d{1,3}[ -][\d ()-]+$`)
)

func hasDateFormat(style *excelize.Style) bool {
	if style.CustomNumFmt != nil {
		return strings.ContainsAny(strings.ToLower(literals.ReplaceAllString(*style.CustomNumFmt, "")), "ymdh")
	}
	// The built-in date and time formats of ECMA-376.
	return (style.NumFmt >= 14 && style.NumFmt <= 22) || (style.NumFmt >= 45 && style.NumFmt <= 47)
}

// text returns a cell's text.
func (n numberReader) text(value, display string) string {
	number, err := strconv.ParseFloat(value, 64)
	if err != nil || display == value {
		return value
	}
	if when, err := excelize.ExcelDateToTime(number, n.from1904); display == shownAsDate && err == nil {
		when = when.Round(time.Second)
		switch {
		case number < 1:
			return when.Format(time.TimeOnly)
		case number == math.Trunc(number):
			return when.Format(time.DateOnly)
		}
		return when.Format(time.DateTime)
	}
	// A spreadsheet keeps 15 digits. Those past them are noise from binary.
	number, _ = strconv.ParseFloat(strconv.FormatFloat(number, 'g', 15, 64), 64)
	plain := strconv.FormatFloat(number, 'f', -1, 64)
	// In these cases the display is the data: a truth value, or the zeros or calling code that a format adds.
	if display == "TRUE" || display == "FALSE" || strings.TrimLeft(display, "+0") == plain {
		return display
	}
	digits := strings.Join(strings.FieldsFunc(display, func(r rune) bool { return r < '0' || r > '9' }), "")
	if phoneDisplay.MatchString(display) && strings.HasSuffix(digits, plain) &&
		(digits != plain || strings.Contains(display, "+")) {
		return display
	}
	return plain
}
