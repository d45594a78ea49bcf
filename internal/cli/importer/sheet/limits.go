package sheet

import (
	"errors"
	"fmt"
	"io"
	"strings"
)

// The limits keep any file's reading short and small. Each is far above what a CRM exports.
const (
	maxColumns = 2000
	// maxRowBytes bounds a line of text, an item of a JSON list and a cell of a workbook.
	maxRowBytes = 1 << 20
	// maxCardBytes leaves room for a picture.
	maxCardBytes = 16 << 20

	// maxWorkbookBytes bounds the sheets and shared texts unzipped, and also the text of all cells.
	maxWorkbookBytes = 256 << 20
	maxSharedTexts   = 2_000_000
	// The other parts of a workbook, such as its styles, are held in memory.
	maxOtherPartBytes = 16 << 20
	maxOtherElements  = 600_000
	maxBytesInMemory  = 64 << 20
)

// A limitError says which limit a sound file has passed.
type limitError struct{ message string }

func (e *limitError) Error() string { return e.message }

func pastLimit(format string, args ...any) error { return &limitError{fmt.Sprintf(format, args...)} }

func mebibytes[N int | uint64](bytes N) string { return fmt.Sprintf("%d MiB", bytes>>20) }

var errTooLong = errors.New("is longer than " + mebibytes(maxRowBytes))

// A meteredReader fails when more than maxRowBytes are read between two calls of reset. A decoder holds each of its
// tokens whole, however long.
type meteredReader struct {
	io.Reader
	read int
}

func (m *meteredReader) reset() { m.read = 0 }

func (m *meteredReader) Read(p []byte) (int, error) {
	const readAhead = 32 << 10
	if m.read > maxRowBytes {
		return 0, errTooLong
	}
	n, err := m.Reader.Read(p[:min(len(p), readAhead)])
	m.read += n
	return n, err
}

// withoutEmptyEnd drops the empty cells that a spreadsheet writes up to its last formatted column.
func withoutEmptyEnd(cells []string) []string {
	for len(cells) > 0 && strings.TrimSpace(cells[len(cells)-1]) == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}
