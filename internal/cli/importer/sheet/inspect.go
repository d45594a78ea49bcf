package sheet

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
	"golang.org/x/net/html/charset"
)

// inspect reads every needed part of a workbook to its end, before excelize does. That library treats broken XML as
// the end of a sheet and a missing text as an empty cell, so a damaged workbook would load only in part. It also
// takes whatever memory a workbook asks for.
func inspect(archive *zip.Reader) (*formulas, error) {
	if err := checkSizes(archive); err != nil {
		return nil, err
	}
	in := &inspection{formulas: newFormulas()}
	for _, kind := range []partKind{otherPart, sharedTextsPart, sheetPart} {
		for _, part := range archive.File {
			if kindOf(part) != kind {
				continue
			}
			if err := in.read(part, kind); err != nil {
				return nil, in.explain(part, err)
			}
		}
	}
	return in.formulas, nil
}

func (in *inspection) explain(part *zip.File, err error) error {
	where := ""
	if in.row != "" {
		where = fmt.Sprintf(" at or after row %.10s", in.row)
	}
	if errors.Is(err, errTooLong) {
		return pastLimit("a cell of %.60s%s %v", part.Name, where, err)
	}
	if _, isLimit := errors.AsType[*limitError](err); isLimit {
		return err
	}
	return fmt.Errorf("%.60s is broken%s: %.200w", part.Name, where, err)
}

// An inspection is what the parts that have been read add up to.
type inspection struct {
	formulas *formulas
	// sharedLengths has the length of each shared text.
	sharedLengths []int32
	otherElements int
	// cellBytes counts a shared text at each use, and an empty cell before a value as one byte.
	cellBytes int

	// row is the number of the last row that began, as written.
	row                   string
	column, lastWithValue int
	element               string
	inCell, refersToText  bool
	textBytes             int
}

func (in *inspection) read(part *zip.File, kind partKind) error {
	reader, err := part.Open()
	if err != nil {
		return err
	}
	defer func() { _ = reader.Close() }()
	meter := &meteredReader{Reader: reader}
	decoder := xml.NewDecoder(meter)
	decoder.CharsetReader = charset.NewReaderLabel
	in.row = ""
	in.inCell = false
	in.formulas.beginPart(nameOf(part))
	for empty, depth := true, 0; ; {
		if !in.inCell && depth < maxDepth {
			meter.reset()
		}
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) && !empty {
			return nil
		}
		if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.StartElement:
			empty = false
			depth++
			err = in.start(token, kind)
		case xml.EndElement:
			depth--
			err = in.end(token, kind)
		case xml.CharData:
			err = in.text(token)
		}
		if err != nil {
			return err
		}
		in.formulas.see(token, in.column)
	}
}

// maxDepth is deeper than any part's elements go. What is below it counts as one cell.
const maxDepth = 32

func (in *inspection) start(element xml.StartElement, kind partKind) (err error) {
	in.element = element.Name.Local
	switch {
	case kind == otherPart:
		in.otherElements++
		if in.otherElements > maxOtherElements {
			return pastLimit("its styles and settings have more than %d elements", maxOtherElements)
		}
	case in.element == "si":
		in.inCell = true
		in.refersToText = false
		in.textBytes = 0
	case in.element == "row":
		in.row = attribute(element, "r")
		in.column = 0
		in.lastWithValue = 0
	case in.element == "c":
		in.inCell = true
		in.refersToText = attribute(element, "t") == "s"
		in.textBytes = 0
		in.column++
		if name := attribute(element, "r"); name != "" {
			in.column, _, err = excelize.CellNameToCoordinates(name)
		}
	case in.element == "f":
		in.textBytes++ // excelize keeps a cell with a formula, even if it has no value
	}
	return err
}

func (in *inspection) text(text []byte) error {
	if in.element != "v" || !in.refersToText {
		in.textBytes += len(text)
		return nil
	}
	index, err := strconv.ParseUint(strings.TrimSpace(string(text)), 10, 31)
	if err != nil {
		return errors.New("a cell refers to a shared text by something other than a number")
	}
	if int(index) >= len(in.sharedLengths) {
		return fmt.Errorf("its cells refer to %d shared texts, and it has %d", index+1, len(in.sharedLengths))
	}
	in.textBytes += int(in.sharedLengths[index])
	return nil
}

func (in *inspection) end(element xml.EndElement, kind partKind) error {
	in.element = ""
	switch {
	case kind == sharedTextsPart && element.Name.Local == "si":
		in.inCell = false
		in.sharedLengths = append(in.sharedLengths, int32(in.textBytes))
		if len(in.sharedLengths) > maxSharedTexts {
			return pastLimit("it has more than %d different texts", maxSharedTexts)
		}
	case kind == sheetPart && element.Name.Local == "c":
		in.inCell = false
		if in.textBytes == 0 {
			return nil
		}
		in.cellBytes += in.textBytes + max(in.column-in.lastWithValue, 1)
		in.lastWithValue = in.column
		if in.column > maxColumns {
			return pastLimit("row %.10s has a value in column %d, and a file may have %d columns", in.row, in.column, maxColumns)
		}
		if in.cellBytes > maxWorkbookBytes {
			return pastLimit("by row %.10s its cells have more than %s of text", in.row, mebibytes(maxWorkbookBytes))
		}
	}
	return nil
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}
