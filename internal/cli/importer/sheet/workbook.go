package sheet

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

// maxPartInMemory makes excelize read a larger part from a temporary file, which it deletes on closing. In memory,
// the shared texts take many times their size.
const maxPartInMemory = 1 << 20

const notAWorkbook = "not an xlsx workbook without a password, or one that is damaged or cut short: %w"

// openWorkbook returns no table unless the whole workbook is sound.
func openWorkbook(file *io.SectionReader, opts Options) (*Table, error) {
	archive, err := zip.NewReader(file, file.Size())
	if err != nil {
		return nil, fmt.Errorf(notAWorkbook, err)
	}
	err = inspect(archive)
	if _, isLimit := errors.AsType[*limitError](err); isLimit {
		return nil, fmt.Errorf("the workbook is too large: %w; save the sheet as CSV UTF-8", err)
	}
	if err != nil {
		return nil, fmt.Errorf("the workbook is damaged, so nothing was loaded; export it again: %w", err)
	}
	book, err := openNeededParts(archive)
	if err != nil {
		return nil, err
	}
	defer func() { _ = book.Close() }()
	table, err := chooseSheet(book, opts)
	if err != nil {
		return nil, err
	}
	table.rows, table.spool, err = spool(table.rows)
	return table, err
}

func openNeededParts(archive *zip.Reader) (*excelize.File, error) {
	scratch, err := newScratchFile()
	if err != nil {
		return nil, err
	}
	defer func() { _ = scratch.Close() }()
	if err := copyNeededParts(scratch, archive); err != nil {
		return nil, unavailable(err)
	}
	book, err := excelize.OpenFile(scratch.Name(), excelize.Options{UnzipXMLSizeLimit: maxPartInMemory})
	if err != nil {
		if book != nil {
			_ = book.Close() // deletes its temporary files
		}
		return nil, fmt.Errorf(notAWorkbook, err)
	}
	return book, nil
}

// chooseSheet takes the named sheet, or else the one visible sheet that has a header.
func chooseSheet(book *excelize.File, opts Options) (*Table, error) {
	names := book.GetSheetList()
	if opts.Sheet != "" && !slices.Contains(names, opts.Sheet) {
		return nil, fmt.Errorf("--sheet %q is not one of the sheets %q", opts.Sheet, names)
	}
	numbers, err := newNumberReader(book)
	if err != nil {
		return nil, fmt.Errorf("the workbook's styles are damaged: %w", err)
	}
	var table *Table
	var candidates []string
	missing := &NoHeaderError{}
	for _, name := range names {
		if visible, _ := book.GetSheetVisible(name); name != opts.Sheet && (opts.Sheet != "" || !visible) {
			continue
		}
		found, err := withHeader(fmt.Sprintf("xlsx, sheet %q", name), rowsOf(book, name, numbers), opts)
		none, hasNoHeader := errors.AsType[*NoHeaderError](err)
		switch {
		case err == nil:
			table, candidates = found, append(candidates, name)
		case !hasNoHeader:
			return nil, fmt.Errorf("sheet %q: %w", name, err)
		case missing.First == nil:
			missing = none
		}
	}
	switch len(candidates) {
	case 0:
		return nil, missing
	case 1:
		return table, nil
	}
	return nil, fmt.Errorf("the sheets %q all have contacts: choose one with --sheet", candidates)
}

// rowsOf streams a sheet twice in step, for each cell's stored value and for what it shows. Asking excelize
// for a cell's style instead would load the sheet, with every empty cell up to the last formatted one.
func rowsOf(book *excelize.File, name string, numbers numberReader) rows {
	return func(yield func(Row, error) bool) {
		stored, storedErr := book.Rows(name)
		shown, shownErr := book.Rows(name)
		if err := errors.Join(storedErr, shownErr); err != nil {
			yield(Row{}, err)
			return
		}
		defer func() { _, _ = stored.Close(), shown.Close() }()
		for number := 1; stored.Next() && shown.Next(); number++ {
			values, storedErr := stored.Columns(excelize.Options{RawCellValue: true})
			displays, shownErr := shown.Columns()
			if err := errors.Join(storedErr, shownErr); err != nil {
				yield(Row{}, fmt.Errorf("row %d is damaged: %w", number, err))
				return
			}
			if !yield(numbers.row(number, withoutEmptyEnd(values), displays), nil) {
				return
			}
		}
	}
}

func (n numberReader) row(number int, values, displays []string) Row {
	row := Row{Line: number, Cells: values}
	for i, value := range values {
		display := ""
		if i < len(displays) {
			display = displays[i]
		}
		text, bare := n.text(value, display)
		if row.Cells[i] = strings.ReplaceAll(text, "\x00", ""); bare != "" {
			if row.BareNumbers == nil {
				row.BareNumbers = map[int]string{}
			}
			row.BareNumbers[i] = bare
		}
	}
	return row
}
