package convert

import (
	"fmt"
	"slices"

	"letsrealty.io/api/internal/cli/importer/cell"
	"letsrealty.io/api/internal/cli/importer/columns"
	"letsrealty.io/api/internal/leads/contact"
	"letsrealty.io/api/pkg/client"
)

// readContacts returns a row's phones, mobiles first, or its emails.
func (d *draft) readContacts(f columns.Field) (all []Contact) {
	for _, c := range d.Values(d.row, f) {
		if slices.Contains(cell.Words(d.companion(c.Label)), "fax") {
			d.keep(c)
			continue
		}
		var in cell.Contacts
		if f == columns.Phone {
			in = d.phonesWithCodes(c)
		} else {
			in = cell.Emails(c.Text, columns.IsEmailLabel)
		}
		if in.Fault != nil {
			d.keepBad(c, in.Fault)
		} else if in.Annotated {
			d.keep(c)
		}
		for _, found := range in.Found {
			if len(all) > client.MaxFurtherContacts {
				d.keepBad(c, fmt.Errorf("does not fit: an event has at most %d", client.MaxFurtherContacts+1))
				break
			}
			if !slices.ContainsFunc(all, func(other Contact) bool { return other.Value == found.Value }) {
				all = append(all, Contact{Contact: found, Column: c.Column})
			}
		}
	}
	if f == columns.Email || len(all) < 2 {
		return all
	}
	var mobiles, others []Contact
	for _, phone := range all {
		if phone.Column.Mobile || columns.IsMobileLabel(d.companion(phone.Column.Label)) ||
			contact.IsMobile(phone.Value) {
			mobiles = append(mobiles, phone)
		} else {
			others = append(others, phone)
		}
	}
	return append(mobiles, others...)
}

func firstAndFurther(contacts []Contact) (string, client.Contacts) {
	var texts []string
	for _, c := range contacts {
		texts = append(texts, c.Text)
	}
	if len(texts) == 0 {
		return "", client.Contacts{}
	}
	return texts[0], client.NewContacts(texts[1:]...)
}

// companion returns the row's text at a position from 1.
func (d *draft) companion(position int) string {
	if position == 0 || position > len(d.row) {
		return ""
	}
	return d.Clean(d.row[position-1])
}

// phonesWithCodes finds the phones of a cell, which can have their calling code and area code in other columns.
func (d *draft) phonesWithCodes(c columns.Value) cell.Contacts {
	country := d.Country
	if named := contact.CountryOfCallingCode(columns.CodeIn(d.companion(c.CallingCode))); named != "" {
		country = named
	}
	in := cell.Phones(c.Text, country)
	if area := columns.CodeIn(d.companion(c.AreaCode)); area != "" && len(in.Found) == 0 {
		if number, err := cell.RestoreDigits(c.Text); err == nil {
			in = cell.Phones(area+" "+number, country)
		}
	}
	if country != d.Country {
		// The API would read the text in the agency's country.
		for i, phone := range in.Found {
			in.Found[i].Text = phone.Value
		}
	}
	return in
}
