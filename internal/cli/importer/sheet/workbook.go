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

// A workbook is open twice, for each cell's stored value and for what it shows, so that both can be read at once.
// Asking excelize for a cell's style instead would load the sheet, with every empty cell up to the last formatted one.
type workbook struct {
	stored, shown *excelize.File
	*formulas
}

// openWorkbook returns no table unless the whole workbook is sound.
func openWorkbook(file *io.SectionReader, opts Options) (*Table, error) {
	archive, err := zip.NewReader(file, file.Size())
	if err != nil {
		return nil, fmt.Errorf(notAWorkbook, err)
	}
	var book workbook
	book.formulas, err = inspect(archive)
	if _, isLimit := errors.AsType[*limitError](err); isLimit {
		return nil, fmt.Errorf("the workbook is too large: %w; save the sheet as CSV UTF-8", err)
	}
	if err != nil {
		return nil, fmt.Errorf("the workbook is damaged, so nothing was loaded; export it again: %w", err)
	}
	if book.stored, err = openNeededParts(archive, false); err != nil {
		return nil, err
	}
	defer func() { _ = book.stored.Close() }()
	if book.shown, err = openNeededParts(archive, true); err != nil {
		return nil, err
	}
	defer func() { _ = book.shown.Close() }()
	table, err := chooseSheet(book, opts)
	if err != nil {
		return nil, err
	}
	table.rows, table.spool, err = spool(table.rows)
	return table, err
}

func openNeededParts(archive *zip.Reader, withStyles bool) (*excelize.File, error) {
	scratch, err := newScratchFile()
	if err != nil {
		return nil, err
	}
	defer func() { _ = scratch.Close() }()
	if err := copyNeededParts(scratch, archive, withStyles); err != nil {
		return nil, err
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
func chooseSheet(book workbook, opts Options) (*Table, error) {
	names := book.shown.GetSheetList()
	if opts.Sheet != "" && !slices.Contains(names, opts.Sheet) {
		return nil, fmt.Errorf("--sheet %q is not one of the sheets %q", opts.Sheet, names)
	}
	numbers, err := newNumberReader(book.shown)
	if err != nil {
		return nil, fmt.Errorf("the workbook's styles are damaged: %w", err)
	}
	var table *Table
	var candidates []string
	missing := &NoHeaderError{}
	for _, name := range names {
		if visible, _ := book.shown.GetSheetVisible(name); name != opts.Sheet && (opts.Sheet != "" || !visible) {
			continue
		}
		format := fmt.Sprintf("xlsx, sheet %q", name)
		all := book.rows(name, numbers)
		found, err := withHeader(format, all, opts)
		found, err = orSplit(found, err, format, all, opts)
		none, hasNoHeader := errors.AsType[*NoHeaderError](err)
		switch {
		case err == nil:
			table = found
			candidates = append(candidates, name)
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

func (w workbook) rows(sheet string, numbers numberReader) rows {
	return func(yield func(Row, error) bool) {
		done := make(chan struct{})
		stored := streamCells(w.stored, sheet, excelize.Options{RawCellValue: true}, done)
		shown := streamCells(w.shown, sheet, excelize.Options{}, done)
		defer func() {
			close(done)
			for _, stream := range []<-chan cellsOfRow{stored, shown} {
				for range stream {
					continue // until its goroutine has let go of the file
				}
			}
		}()
		number := 0
		uncalculated := w.ofSheet(sheet)
		for values := range stored {
			number++
			displays := <-shown
			if err := errors.Join(values.err, displays.err); err != nil {
				yield(Row{}, fmt.Errorf("row %d is damaged: %w", number, err))
				return
			}
			if !yield(numbers.row(number, withoutEmptyEnd(values.cells), displays.cells).with(uncalculated[number]), nil) {
				return
			}
		}
	}
}

type cellsOfRow struct {
	cells []string
	err   error
}

// streamCells reads a sheet in a goroutine, until its end or until done is closed.
func streamCells(book *excelize.File, sheet string, opts excelize.Options, done <-chan struct{}) <-chan cellsOfRow {
	const rowsAhead = 32
	stream := make(chan cellsOfRow, rowsAhead)
	go func() {
		defer close(stream)
		all, err := book.Rows(sheet)
		if err != nil {
			stream <- cellsOfRow{err: err}
			return
		}
		defer func() { _ = all.Close() }()
		for all.Next() {
			cells, err := all.Columns(opts)
			select {
			case stream <- cellsOfRow{cells, err}:
			case <-done:
				return
			}
		}
	}()
	return stream
}

func (n numberReader) row(number int, values, displays []string) Row {
	row := Row{Line: number, Cells: values}
	for i, value := range values {
		display := ""
		if i < len(displays) {
			display = displays[i]
		}
		row.Cells[i] = strings.ReplaceAll(n.text(value, display), "\x00", "")
	}
	return row
}
