package convert

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"letsrealty.io/api/internal/cli/importer/cell"
	"letsrealty.io/api/internal/cli/importer/columns"
	"letsrealty.io/api/internal/leads/contact"
	"letsrealty.io/api/pkg/client"
)

var errLongName = fmt.Errorf("must have at most %d characters", client.MaxNameLength)

var errErrorValue = errors.New("is a spreadsheet's error value")

func (d *draft) readName() string {
	name, unused := joinName(d.nameParts(columns.Name), d.nameParts(columns.LastName))
	for _, c := range unused {
		d.Event.Metadata[c.Name] = d.Clean(d.row[c.Index])
	}
	if name == "" {
		return d.nameBesideContact()
	}
	suffix := d.companion(d.Suffix)
	if suffix != "" && len(suffix) < cell.MaxNameBytes && cell.AddsGeneration(name, suffix) {
		name += " " + suffix
	}
	return name
}

// nameParts returns the cells of a field, each as a plain name.
func (d *draft) nameParts(f columns.Field) (parts []columns.Value) {
	for _, c := range d.Values(d.row, f) {
		if inside, isStructured := cell.NameIn(c.Text); isStructured {
			d.keep(c)
			c.Text = inside
		}
		if len(c.Text) > cell.MaxNameBytes {
			d.reasons = append(d.reasons, reason(columns.Name, c, errLongName))
			return nil
		}
		if cell.IsErrorValue(c.Text) {
			d.keepBad(c, errErrorValue)
			continue
		}
		if name, email := cell.SplitAddress(c.Text); email != "" {
			d.keep(c)
			for _, found := range columns.ContactReader(d.Country).Read(email, contact.Email).Found {
				d.emailsBesideName = append(d.emailsBesideName, Contact{Contact: found, Column: c.Column})
			}
			c.Text = name
		}
		c.Text = cell.WithoutEntities(c.Text)
		if name := cell.WithoutPlaceholders(c.Text); name != c.Text && !d.keepsPlaceholders {
			d.Event.Metadata[c.Name] = d.Clean(d.row[c.Index])
			c.Text = name
		}
		if c.Text != "" {
			parts = append(parts, c)
		}
	}
	return parts
}

func (d *draft) nameBesideContact() string {
	for _, c := range append(d.Values(d.row, columns.Email), d.Values(d.row, columns.Phone)...) {
		name, _ := cell.SplitAddress(c.Text)
		if c.HasName && name == "" {
			name, _ = cell.NameIn(c.Text)
		}
		if name != "" && cell.CouldBeName(name) && !columns.IsLabel(name) && !columns.IsOthersLabel(d.companion(c.Label)) {
			return cell.WithoutPlaceholders(cell.WithoutEntities(name))
		}
	}
	return ""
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
		middle = cell.NotRepeating(name, middle)
		last = cell.NotRepeating(name, last)
	}
	name = strings.Join(strings.Fields(name+" "+middle+" "+last), " ")
	if len(names)+len(surnames) > 1 {
		isUsed := func(c columns.Value) bool { return cell.HasWordsOf(name, c.Text) }
		unused = slices.DeleteFunc(slices.Concat(names, surnames), isUsed)
	}
	return name, unused
}
