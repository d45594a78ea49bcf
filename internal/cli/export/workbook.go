package export

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"

	"letsrealty.io/api/internal/api"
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

// A Workbook turns an export's lines into a sheet of leads and one of activities.
type Workbook struct {
	// MaxRows is the most that a sheet has, after which another goes on. The default is Excel's limit.
	MaxRows int
}

// Write gives w the workbook of the lines that export writes. Rows wait in temporary files, and only the compressed
// workbook is ever in memory.
func (b Workbook) Write(w io.Writer, export func(io.Writer) error) error {
	lines, writer := io.Pipe()
	defer func() { _ = lines.Close() }()
	go func() { writer.CloseWithError(export(writer)) }()

	file := excelize.NewFile()
	defer func() { _ = file.Close() }()
	const textFormat = 49
	text, textErr := file.NewStyle(&excelize.Style{NumFmt: textFormat})
	date, dateErr := file.NewStyle(&excelize.Style{CustomNumFmt: new("yyyy-mm-dd hh:mm:ss")})
	newSheets := func(name string, columns []string) *sheets {
		return &sheets{
			file:      file,
			name:      name,
			columns:   columns,
			textStyle: text,
			dateStyle: date,
			maxRows:   cmp.Or(b.MaxRows, excelize.TotalRows),
		}
	}
	leads, activities := newSheets("Leads", leadColumns), newSheets("Activities", activityColumns)
	err := errors.Join(textErr, dateErr, file.SetSheetName("Sheet1", leads.name), leads.begin(), activities.begin())
	for decoder := json.NewDecoder(lines); err == nil; {
		var l struct {
			api.Lead
			Activities []api.Activity
		}
		if err = decoder.Decode(&l); err == nil {
			err = leads.add(leadRow(l.Lead))
		}
		for _, a := range l.Activities {
			err = cmp.Or(err, activities.add(activityRow(a)))
		}
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	if err := errors.Join(leads.end(), activities.end()); err != nil {
		return err
	}
	return file.Write(w)
}

func joined(texts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return text == "" }), ", ")
}

func leadRow(l api.Lead) []any {
	return []any{
		l.ID,
		*cmp.Or(l.Name, new("")),
		*cmp.Or(l.Phone, new("")),
		*cmp.Or(l.Email, new("")),
		joined(l.Phones...),
		joined(l.Emails...),
		joined(l.SharedContacts...),
		l.Source,
		l.FirstSeenAt,
		l.CreatedAt,
		l.UpdatedAt,
		joined(l.MergedIDs...),
	}
}

func activityRow(a api.Activity) []any {
	p := cmp.Or(a.Person, &api.Person{})
	var metadata []string
	for _, name := range slices.Sorted(maps.Keys(a.Metadata)) {
		metadata = append(metadata, name+": "+a.Metadata[name])
	}
	return []any{
		a.ID, a.LeadID, p.Name, joined(p.Phone, joined(p.Phones...)), joined(p.Email, joined(p.Emails...)), a.Type, a.Source,
		a.OccurredAt, a.CreatedAt, a.Message + a.Text, strings.Join(metadata, "\n"), a.ExternalID, a.ImportID, a.KeyID,
	}
}

// sheets are as many as the rows of one kind need.
type sheets struct {
	file                 *excelize.File
	name                 string
	columns              []string
	textStyle, dateStyle int
	maxRows              int

	stream      *excelize.StreamWriter
	count, rows int
}

func (s *sheets) begin() (err error) {
	name := s.name
	if s.count, s.rows = s.count+1, 0; s.count > 1 {
		name = fmt.Sprint(name, " ", s.count)
	}
	if _, err = s.file.NewSheet(name); err == nil {
		s.stream, err = s.file.NewStreamWriter(name)
	}
	if err != nil {
		return err
	}
	header := make([]any, len(s.columns))
	for i, column := range s.columns {
		header[i] = column
	}
	const width = 22
	return errors.Join(
		s.stream.SetColWidth(1, len(header), width),
		s.stream.SetPanes(
			&excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"},
		),
		s.add(header),
	)
}

// add stores every text as text, which is never a formula. What a cell has no room for goes on after the last column.
func (s *sheets) add(values []any) error {
	if s.rows == s.maxRows {
		if err := errors.Join(s.end(), s.begin()); err != nil {
			return err
		}
	}
	var cells, overflow []any
	for _, value := range values {
		text, isText := value.(string)
		if !isText {
			cells = append(cells, excelize.Cell{StyleID: s.dateStyle, Value: value.(time.Time).UTC().Truncate(time.Second)})
			continue
		}
		parts := cellTexts(text)
		cells = append(cells, excelize.Cell{StyleID: s.textStyle, Value: parts[0]})
		for _, part := range parts[1:] {
			overflow = append(overflow, excelize.Cell{StyleID: s.textStyle, Value: part})
		}
	}
	s.rows++
	return s.stream.SetRow(fmt.Sprint("A", s.rows), append(cells, overflow...))
}

func cellTexts(text string) (parts []string) {
	start, units := 0, 0
	for i, r := range text {
		if units += utf16.RuneLen(r); units > excelize.TotalCellChars {
			parts, start, units = append(parts, text[start:i]), i, utf16.RuneLen(r)
		}
	}
	return append(parts, text[start:])
}

// end makes the sheet a table, which gives its headers their filters.
func (s *sheets) end() error {
	corner, err := excelize.CoordinatesToCellName(len(s.columns), max(s.rows, 2))
	return errors.Join(
		err,
		s.stream.AddTable(&excelize.Table{Range: "A1:" + corner, StyleName: "TableStyleLight1"}),
		s.stream.Flush(),
	)
}
