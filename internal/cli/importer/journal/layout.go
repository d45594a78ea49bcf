package journal

import (
	"maps"
	"slices"

	"letsrealty.io/api/internal/cli/importer/columns"
)

// A layout is what a load took each column for, by a digest of the column's name.
type layout map[Digest]columns.Use

func layoutOf(m columns.Mapping) layout {
	l := layout{}
	for _, c := range m.Columns {
		if !columns.IsRejectColumn(c.Header) {
			l[digestOf(c.Name)] = c.Use()
		}
	}
	return l
}

// latestWithin returns the last layout whose columns the file has too. It can have more, as JSON does when it grows.
func (j *Journal) latestWithin(file layout) layout {
	for _, earlier := range slices.Backward(j.layouts) {
		isWithin := true
		for name := range earlier {
			_, has := file[name]
			isWithin = isWithin && has
		}
		if isWithin {
			return earlier
		}
	}
	return nil
}

// EarlierUses returns what the last load of a file with these columns took each of them for.
func (j *Journal) EarlierUses(m columns.Mapping) func(columns.Column) columns.Use {
	earlier := j.latestWithin(layoutOf(m))
	return func(c columns.Column) columns.Use { return earlier[digestOf(c.Name)] }
}

// NoteMapping records how rows are about to be read, unless the journal says so already.
func (j *Journal) NoteMapping(m columns.Mapping) error {
	current := layoutOf(m)
	earlier := j.latestWithin(current)
	// A rejects file has no values in some columns, and must not make the journal forget them.
	for name, use := range earlier {
		if current[name].Field == "" {
			current[name] = use
		}
	}
	if maps.Equal(earlier, current) {
		return nil
	}
	j.layouts = append(j.layouts, current)
	return j.write(line{Columns: current})
}
