package columns

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"letsrealty.io/api/internal/cli/importer/cell"
)

// An Override is one --map flag: the user's choice of a field for a column.
type Override struct {
	header string
	Field  Field
}

// ParseOverrides reads the values of --map.
func ParseOverrides(flags []string) ([]Override, error) {
	var overrides []Override
	for _, flag := range flags {
		at := strings.LastIndex(flag, "=")
		to := Field(strings.ToLower(strings.TrimSpace(flag[at+1:])))
		if at < 1 || !slices.Contains(fields, to) {
			return nil, fmt.Errorf("--map %q must be COLUMN=FIELD, with a field out of %v", flag, fields)
		}
		overrides = append(overrides, Override{header: flag[:at], Field: to})
	}
	return overrides, nil
}

func (o Override) matches(header string) bool {
	return strings.TrimSpace(o.header) == header || "column "+strings.TrimSpace(o.header) == header ||
		(cell.Fold(header) != "" && cell.Fold(o.header) == cell.Fold(header))
}

// overrideFor returns what --map says of a column. Its rank is the position of the flag.
func overrideFor(header string, overrides []Override) (g guess, found bool) {
	i := slices.IndexFunc(overrides, func(o Override) bool { return o.matches(header) })
	if i < 0 {
		return guess{}, false
	}
	return guess{Field: overrides[i].Field, Rank: i, settled: true, Mobile: headerOf(header).has(mobileWords)}, true
}

// FlagsToAdd returns the --map flags that add a column to a field. They also name the columns that the field has
// already, because a field that is mapped takes only the named columns.
func (m Mapping) FlagsToAdd(c Column, f Field) string {
	var flags []string
	for _, mapped := range m.ByField[f] {
		if !mapped.Chosen && f != Date {
			flags = append(flags, MapFlag(mapped, f))
		}
	}
	return strings.Join(append(flags, MapFlag(c, f)), " ")
}

// MapFlag returns the --map flag that gives a column to a field. It is quoted for a shell, because people paste it.
func MapFlag(c Column, f Field) string {
	value := strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, c.Header) + "=" + string(f)
	if strings.ContainsAny(value, "\"$`\\!") {
		return "--map '" + strings.ReplaceAll(value, "'", `'\''`) + "'"
	}
	return `--map "` + value + `"`
}
