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

// maxWorkbookBytes bounds a workbook once unzipped, since its cells are read into memory.
const maxWorkbookBytes = 256 << 20

// maxPartInMemory makes excelize read a larger part from a temporary file, which it deletes on closing. In memory,
// the shared texts take many times their size.
const maxPartInMemory = 1 << 20

// openWorkbook returns no table unless the whole workbook is sound.
func openWorkbook(file *io.SectionReader, opts Options) (*Table, error) {
	const notAWorkbook = "not an xlsx workbook without a password and under 256 MiB unzipped, or one that is damaged or cut short: %w"
	archive, err := zip.NewReader(file, file.Size())
	if err != nil {
		return nil, fmt.Errorf(notAWorkbook, err)
	}
	limits := excelize.Options{UnzipSizeLimit: maxWorkbookBytes, UnzipXMLSizeLimit: maxPartInMemory}
	book, err := excelize.OpenReader(file, limits)
	if err != nil {
		return nil, fmt.Errorf(notAWorkbook, err)
	}
	defer func() { _ = book.Close() }()
	damage := make(chan error, 1)
	go func() { damage <- findDamage(archive) }()
	table, err := chooseSheet(book, opts)
	if cause := <-damage; cause != nil {
		return nil, fmt.Errorf("the workbook is damaged, so nothing was loaded; export it again: %w", cause)
	}
	return table, err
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
		all, err := readSheet(book, name, numbers)
		if err != nil {
			return nil, fmt.Errorf("sheet %q: %w", name, err)
		}
		found, err := withHeader(fmt.Sprintf("xlsx, sheet %q", name), all, opts)
		if none, ok := errors.AsType[*NoHeaderError](err); !ok {
			table, candidates = found, append(candidates, name)
		} else if missing.First == nil {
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

// separator joins the cells of a row in memory, which takes far less than a slice of strings. XML cannot hold it.
const separator = "\x00"

// readSheet streams a sheet twice in step, for each cell's stored value and for what it shows. Asking excelize
// for a cell's style instead would load the sheet, with every empty cell up to the last formatted one.
func readSheet(book *excelize.File, name string, numbers numberReader) (rows, error) {
	stored, storedErr := book.Rows(name)
	shown, shownErr := book.Rows(name)
	if err := errors.Join(storedErr, shownErr); err != nil {
		return nil, err
	}
	var lines []string
	bareNumbers := map[int]map[int]string{}
	for stored.Next() && shown.Next() {
		cells, storedErr := stored.Columns(excelize.Options{RawCellValue: true})
		displays, shownErr := shown.Columns()
		if err := errors.Join(storedErr, shownErr); err != nil {
			return nil, fmt.Errorf("row %d is damaged: %w", len(lines)+1, err)
		}
		for len(cells) > 0 && strings.TrimSpace(cells[len(cells)-1]) == "" {
			cells = cells[:len(cells)-1]
		}
		if len(cells) > maxColumns {
			return nil, fmt.Errorf("row %d has a value in column %d, and a file may have %d columns",
				len(lines)+1, len(cells), maxColumns)
		}
		for i, value := range cells {
			display := ""
			if i < len(displays) {
				display = displays[i]
			}
			text, bare := numbers.text(value, display)
			if cells[i] = strings.ReplaceAll(text, separator, ""); bare != "" {
				if bareNumbers[len(lines)] == nil {
					bareNumbers[len(lines)] = map[int]string{}
				}
				bareNumbers[len(lines)][i] = bare
			}
		}
		lines = append(lines, strings.Join(cells, separator))
	}
	return func(yield func(Row, error) bool) {
		for i, text := range lines {
			if !yield(Row{Line: i + 1, Cells: strings.Split(text, separator), BareNumbers: bareNumbers[i]}, nil) {
				return
			}
		}
	}, errors.Join(stored.Close(), shown.Close())
}
