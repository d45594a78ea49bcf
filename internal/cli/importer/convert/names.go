package convert

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"letsrealty.io/api/internal/cli/importer/cell"
	"letsrealty.io/api/internal/cli/importer/columns"
	"letsrealty.io/api/pkg/client"
)

var errLongName = fmt.Errorf("must have at most %d characters", client.MaxNameLength)

func (d *draft) readName() string {
	names, surnames := d.Values(d.row, columns.Name), d.Values(d.row, columns.LastName)
	for _, parts := range [][]columns.Value{names, surnames} {
		for i, c := range parts {
			if inside, isStructured := cell.NameIn(c.Text); isStructured {
				d.keep(c)
				parts[i].Text = inside
			}
			if len(parts[i].Text) > cell.MaxNameBytes {
				d.refuse(columns.Name, errLongName)
				return ""
			}
		}
	}
	name, unused := joinName(names, surnames)
	for _, c := range unused {
		d.Event.Metadata[c.Name] = d.Clean(d.row[c.Index])
	}
	if name != "" {
		return name
	}
	for _, c := range append(d.Values(d.row, columns.Phone), d.Values(d.row, columns.Email)...) {
		if c.HasName {
			name, _ = cell.NameIn(c.Text)
		}
	}
	if !cell.CouldBeName(name) {
		return ""
	}
	return name
}

// joinName builds a name from the cells of a row's name columns and surname columns, each in order of rank.
// It also returns the cells that the name leaves out.
func joinName(names, surnames []columns.Value) (name string, unused []columns.Value) {
	var given, whole, title, middle, last string
	for _, c := range names {
		switch {
		case c.Chosen:
			given = strings.TrimSpace(given + " " + c.Text)
		case c.Rank <= columns.RankBareName && given == "":
			given = c.Text
		case c.Rank <= columns.RankPerson:
			whole = cmp.Or(whole, c.Text)
		case c.Rank == columns.RankLeadTitle:
			title = cmp.Or(title, c.Text)
		default:
			middle = cmp.Or(middle, c.Text)
		}
	}
	for i, c := range surnames {
		if i == 0 || c.Chosen || c.Rank != surnames[i-1].Rank {
			last = strings.TrimSpace(last + " " + c.Text)
		}
	}
	switch {
	case given != "" && last != "":
		name = given
	case whole != "" && cell.HasWordsOf(whole, given):
		name = whole
	case given == "" && cell.HasWordsOf(title, last):
		name = title
	default:
		name = given
	}
	// A first name of one word has no surname in it, so that Martín Martín keeps both.
	if name != given || len(strings.Fields(name)) > 1 {
		middle, last = cell.NotRepeating(name, middle), cell.NotRepeating(name, last)
	}
	name = strings.Join(strings.Fields(name+" "+middle+" "+last), " ")
	if len(names)+len(surnames) > 1 {
		isUsed := func(c columns.Value) bool { return cell.HasWordsOf(name, c.Text) }
		unused = slices.DeleteFunc(slices.Concat(names, surnames), isUsed)
	}
	return name, unused
}
