package convert

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"letsrealty.io/api/internal/cli/importer/cell"
	"letsrealty.io/api/internal/cli/importer/columns"
	"letsrealty.io/api/internal/leads/contact"
	"letsrealty.io/api/pkg/client"
)

// readContacts returns a row's phones, mobiles first, and its emails. Either kind can be in the other's column.
func (d *draft) readContacts() (phones, emails []Contact) {
	for _, c := range append(d.Values(d.row, columns.Phone), d.Values(d.row, columns.Email)...) {
		if label := d.companion(c.Label); label != "" && columns.IsOthersLabel(label) {
			d.keep(c)
			continue
		}
		in := d.contactsIn(c)
		if in.Fault != nil {
			d.keepBad(c, in.Fault)
		} else if in.Annotated {
			d.keep(c)
		}
		for _, found := range in.Found {
			list := &phones
			if found.Kind == contact.Email {
				list = &emails
			}
			if len(*list) > client.MaxFurtherContacts {
				d.keepBad(c, fmt.Errorf("does not fit: an event has at most %d", client.MaxFurtherContacts+1))
				break
			}
			if !slices.ContainsFunc(*list, func(other Contact) bool { return other.Value == found.Value }) {
				*list = append(*list, Contact{Contact: found, Column: c.Column})
			}
		}
	}
	if len(emails) == 0 {
		emails = d.emailsBesideName
	}
	return d.mobilesFirst(phones), emails
}

func (d *draft) mobilesFirst(all []Contact) []Contact {
	if len(all) < 2 {
		return all
	}
	var mobiles, others []Contact
	for i, phone := range all {
		// Asking the numbering plan is slow, and the last phone stays last if all before it are mobiles.
		staysLast := i == len(all)-1 && others == nil
		isLabelledMobile := phone.Column.Mobile || columns.IsMobileLabel(d.companion(phone.Column.Label))
		if staysLast || isLabelledMobile || contact.IsMobile(phone.Value) {
			mobiles = append(mobiles, phone)
		} else {
			others = append(others, phone)
		}
	}
	return append(mobiles, others...)
}

func firstAndFurther(contacts []Contact) (string, []string) {
	var texts []string
	for _, c := range contacts {
		texts = append(texts, c.Text)
	}
	if len(texts) == 0 {
		return "", nil
	}
	return texts[0], texts[1:]
}

// companion returns the text of a column that completes another. Positions count from 1, and 0 means no column.
func (d *draft) companion(position int) string {
	if position == 0 || position > len(d.row) {
		return ""
	}
	return d.Clean(d.row[position-1])
}

// contactsIn reads a cell, whose phones can have their calling code and area code in other columns.
func (d *draft) contactsIn(c columns.Value) cell.Contacts {
	reader := columns.ContactReader(d.Country)
	if c.Field == columns.Email {
		return reader.Read(c.Text, contact.Email)
	}
	reader.AreaCode = columns.CodeIn(d.companion(c.AreaCode))
	if country := contact.CountryOfCallingCode(columns.CodeIn(d.companion(c.CallingCode))); country != "" {
		return d.phonesFrom(country, reader, c.Text)
	}
	country := d.countryOf(c)
	in := d.phonesFrom(country, reader, c.Text)
	// Someone who lives abroad can have a phone of the agency's country.
	if country != d.Country && !areAssigned(in) {
		if atHome := d.phonesFrom(d.Country, reader, c.Text); areAssigned(atHome) {
			return atHome
		}
	}
	return in
}

var errNoCountry = errors.New("is not a country's name or ISO code, so the row's phones are read in the agency's")

func (d *draft) countryOf(phone columns.Value) string {
	text := d.companion(phone.Country)
	if text == "" || cell.IsPlaceholder(text) {
		return d.Country
	}
	country := cmp.Or(contact.CountryOfCallingCode(columns.CodeIn(text)), cell.CountryIn(text))
	column := &d.Columns[phone.Country-1]
	isReported := slices.ContainsFunc(d.BadCells, func(bad BadCell) bool { return bad.Column == column })
	if country == "" && !isReported {
		d.keepBad(columns.Value{Column: column, Text: text}, errNoCountry)
	}
	return cmp.Or(country, d.Country)
}

func areAssigned(in cell.Contacts) bool {
	isUnassigned := func(c cell.Contact) bool { return c.Kind == contact.Phone && !contact.IsAssigned(c.Value) }
	return in.Fault == nil && !slices.ContainsFunc(in.Found, isUnassigned)
}

func (d *draft) phonesFrom(country string, reader cell.ContactReader, text string) cell.Contacts {
	reader.Country = country
	in := reader.Read(text, contact.Phone)
	if reader.Country != d.Country {
		// The API would read the text in the agency's country.
		for i, phone := range in.Found {
			if phone.Kind == contact.Phone {
				in.Found[i].Text = phone.Value
			}
		}
	}
	return in
}
