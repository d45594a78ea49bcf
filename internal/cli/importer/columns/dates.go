package columns

import (
	"fmt"
	"slices"
	"time"
)

// chooseDates settles the date columns whose headers have words that are not known, such as "Fecha de gestión".
// They can be of something that was planned, so one is used only if the file has nothing better. Among several, the
// lead came before anything was done about it.
func (m *Mapping) chooseDates() {
	var doubtful []*Column
	hasBetter := false
	for c := range m.where(Date) {
		if c.Rank == rankOtherDate && !c.Chosen && len(c.sample) > 0 {
			doubtful = append(doubtful, c)
		}
		hasBetter = hasBetter || (c.Rank < rankOtherDate && len(c.sample) > 0)
	}
	slices.SortStableFunc(doubtful, func(a, b *Column) int { return medianDate(a.sample).Compare(medianDate(b.sample)) })
	for i, c := range doubtful {
		if hasBetter || i > 0 {
			c.leaveOut()
			continue
		}
		c.note = fmt.Sprintf(
			"the column %q is taken for when each lead came. If it is another date, pass %s",
			c.Name,
			MapFlag(*c, Metadata),
		)
	}
}

func medianDate(s Sample) time.Time {
	dates := make([]time.Time, len(s))
	for i, c := range s {
		dates[i] = earliestReading(c.text)
	}
	slices.SortFunc(dates, time.Time.Compare)
	return dates[len(dates)/2]
}

// IsFirstContactBeside reports whether c has the date of the first contact, and best has the date on which the record
// was created. A record can be created long after the person came, so a row takes the earlier of the two.
func (c *Column) IsFirstContactBeside(best *Column) bool {
	return !c.Chosen && c.Rank == rankFirstContact && best.Rank == rankCreated
}
