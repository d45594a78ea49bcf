package importer

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"letsrealty.io/api/internal/cli/importer/sheet"
)

// The columns that a rejects file has before the original ones. Importing it ignores them.
const (
	rejectLineHeader   = "import_line"
	rejectReasonHeader = "import_reason"
)

func isRejectColumn(header string) bool {
	return header == rejectLineHeader || header == rejectReasonHeader
}

// A spreadsheet runs a cell that starts with one of =+-@ as a formula. If it is set to another separator, it also
// starts a new cell after a semicolon, a tab or a line break.
var (
	formulaStart = regexp.MustCompile(`(^|[;\t\r\n])([' "]*[=+\-@])`)
	escapedStart = regexp.MustCompile(`(^|[;\t\r\n])'([' "]*[=+\-@])`)
)

// escapeCell drops the white space at the cell's ends, which importing would drop too.
func escapeCell(cell string) string {
	return formulaStart.ReplaceAllString(strings.TrimSpace(cell), "$1'$2")
}

func unescapeCell(cell string) string { return escapedStart.ReplaceAllString(cell, "$1$2") }

// rejects collects refused rows in a partial file, which gets its name when the load ends.
type rejects struct {
	mapping mapping
	path    string
	file    *os.File
	writer  *csv.Writer
}

func rejectsPath(file string) string {
	return strings.TrimSuffix(file, filepath.Ext(file)) + ".rejects.csv"
}

func createRejects(path string, header sheet.Row, m mapping) (*rejects, error) {
	file, err := os.OpenFile(path+".partial", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, fmt.Errorf("%w: choose another path with --rejects", err)
	}
	r := &rejects{mapping: m, path: path, file: file, writer: csv.NewWriter(file)}
	// Excel reads a CSV file as UTF-8 only if it starts with a byte-order mark.
	_, err = file.WriteString("\uFEFF")
	return r, errors.Join(err, r.write(rejectLineHeader, rejectReasonHeader, header.Cells))
}

func (r *rejects) add(row sheet.Row, reason string) error {
	return r.write(strconv.Itoa(row.Line), reason, row.Cells)
}

func (r *rejects) write(line, reason string, cells []string) error {
	record := []string{line, escapeCell(reason)}
	missing := make([]string, max(len(r.mapping.columns)-len(cells), 0))
	for i, cell := range slices.Concat(cells, missing) {
		if i < len(r.mapping.columns) && isRejectColumn(r.mapping.columns[i].name) {
			continue
		}
		record = append(record, escapeCell(r.mapping.clean(cell)))
	}
	return r.writer.Write(record)
}

// publish never overwrites: an earlier rejects file may hold the user's corrections.
func (r *rejects) publish() (path string, err error) {
	r.writer.Flush()
	if err := errors.Join(r.writer.Error(), r.file.Close()); err != nil {
		return "", err
	}
	written, err := os.ReadFile(r.file.Name())
	if err != nil {
		return "", err
	}
	extension := filepath.Ext(r.path)
	for n, path := 2, r.path; ; n++ {
		existing, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) || (err == nil && bytes.Equal(existing, written)) {
			return path, os.Rename(r.file.Name(), path)
		}
		path = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(r.path, extension), n, extension)
	}
}

// discard removes the partial file, if it is still there.
func (r *rejects) discard() {
	_ = r.file.Close()
	_ = os.Remove(r.file.Name())
}
