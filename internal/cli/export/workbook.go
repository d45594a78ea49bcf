package export

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"letsrealty.io/api/pkg/client"
)

var (
	leadColumns = []string{
		"id", "name", "phone", "email", "phones", "emails", "shared_contacts", "source",
		"first_seen_at (UTC)", "created_at (UTC)", "updated_at (UTC)", "merged_ids",
	}
	activityColumns = []string{
		"id", "lead_id", "name", "phones", "emails", "type", "source", "occurred_at (UTC)", "created_at (UTC)",
		"message", "metadata", "external_id", "import_id", "key_id",
	}
)

// XLSX is the [Format] of an Excel workbook, with a sheet of leads and a sheet of activities. Rows wait in temporary
// files, and only the compressed workbook is held in memory.
func XLSX(w io.Writer, records iter.Seq2[Record, error]) error {
	return writeWorkbook(w, records, excelize.TotalRows)
}

func writeWorkbook(w io.Writer, records iter.Seq2[Record, error], maxRows int) error {
	file := excelize.NewFile()
	defer func() { _ = file.Close() }()
	if err := file.SetSheetName("Sheet1", "Leads"); err != nil {
		return err
	}
	leads, err := newSheet(file, "Leads", leadColumns, maxRows)
	if err != nil {
		return err
	}
	activities, err := newSheet(file, "Activities", activityColumns, maxRows)
	if err != nil {
		return err
	}
	for record, err := range records {
		if err != nil {
			return err
		}
		if record.IsLead() {
			err = addRecord(leads, record, leadRow)
		} else {
			err = addRecord(activities, record, activityRow)
		}
		if err != nil {
			return err
		}
	}
	if err := errors.Join(leads.end(), activities.end()); err != nil {
		return err
	}
	return file.Write(w)
}

func addRecord[T any](s *sheet, record Record, toRow func(T) []any) error {
	var value T
	if err := json.Unmarshal(record.JSON, &value); err != nil {
		return err
	}
	return s.add(toRow(value))
}

// leadRow shows a shared phone or email if the lead owns none, because those columns are how a reader reaches the person.
func leadRow(l client.Lead) []any {
	var sharedPhone, sharedEmail string
	for _, contact := range l.SharedContacts {
		if strings.Contains(contact, "@") {
			sharedEmail = cmp.Or(sharedEmail, contact)
		} else {
			sharedPhone = cmp.Or(sharedPhone, contact)
		}
	}
	return []any{
		l.ID, l.Name, cmp.Or(l.Phone, sharedPhone), cmp.Or(l.Email, sharedEmail),
		joined(l.Phones...), joined(l.Emails...), joined(l.SharedContacts...), l.Source,
		l.FirstSeenAt, l.CreatedAt, l.UpdatedAt, joined(l.MergedIDs...),
	}
}

func activityRow(a client.Activity) []any {
	phones := joined(a.Person.Phone, joined(a.Person.Phones...))
	emails := joined(a.Person.Email, joined(a.Person.Emails...))
	var metadata []string
	for _, name := range slices.Sorted(maps.Keys(a.Metadata)) {
		metadata = append(metadata, name+": "+a.Metadata[name])
	}
	return []any{
		a.ID, a.LeadID, a.Person.Name, phones, emails, string(a.Type), a.Source, a.OccurredAt, a.CreatedAt,
		cmp.Or(a.Message, a.Text), strings.Join(metadata, "\n"), a.ExternalID, a.ImportID, a.KeyID,
	}
}

// joined lists the texts that are not empty, separated by commas.
func joined(texts ...string) string {
	isEmpty := func(text string) bool { return text == "" }
	return strings.Join(slices.DeleteFunc(slices.Clone(texts), isEmpty), ", ")
}
