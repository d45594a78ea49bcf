package sheet

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
	"golang.org/x/net/html/charset"
)

// findDamage reads every sheet and the shared texts of a workbook to their end. excelize treats broken XML as
// the end of a sheet, and a missing text as an empty cell, so a damaged workbook would load only in part.
func findDamage(archive *zip.Reader) error {
	var whole partSummary
	for _, part := range archive.File {
		name := strings.ToLower(part.Name)
		holdsCells := strings.Contains(name, "worksheets/") || strings.Contains(name, "sharedstrings")
		if !holdsCells || path.Ext(name) != ".xml" {
			continue
		}
		summary, err := summarize(part)
		if err != nil && summary.row != "" {
			return fmt.Errorf("%s is broken at or after row %s: %w", part.Name, summary.row, err)
		}
		if err != nil {
			return fmt.Errorf("%s is broken: %w", part.Name, err)
		}
		whole.texts, whole.textsNeeded = whole.texts+summary.texts, max(whole.textsNeeded, summary.textsNeeded)
	}
	if whole.textsNeeded > whole.texts {
		return fmt.Errorf("its cells refer to %d shared texts, and it has %d", whole.textsNeeded, whole.texts)
	}
	return nil
}

type partSummary struct {
	// row is the number of the last row that began.
	row                string
	texts, textsNeeded int
}

func summarize(part *zip.File) (s partSummary, err error) {
	reader, err := part.Open()
	if err != nil {
		return s, err
	}
	defer func() { _ = reader.Close() }()
	decoder := xml.NewDecoder(reader)
	decoder.CharsetReader = charset.NewReaderLabel
	element, refersToText := "", false
	for empty := true; ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) && !empty {
			return s, nil
		}
		if err != nil {
			return s, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			switch element, empty = token.Name.Local, false; element {
			case "si":
				s.texts++
			case "row":
				s.row = attribute(token, "r")
			case "c":
				refersToText = attribute(token, "t") == "s"
				if cell := attribute(token, "r"); cell != "" {
					if _, _, err := excelize.CellNameToCoordinates(cell); err != nil {
						return s, err
					}
				}
			}
		case xml.EndElement:
			element = ""
		case xml.CharData:
			if element == "v" && refersToText {
				index, err := strconv.ParseUint(strings.TrimSpace(string(token)), 10, 31)
				if err != nil {
					return s, errors.New("a cell refers to a shared text by something other than a number")
				}
				s.textsNeeded = max(s.textsNeeded, int(index)+1)
			}
		}
	}
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}
