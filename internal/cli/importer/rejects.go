package importer

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"letsrealty.io/api/internal/cli/importer/cell"
	"letsrealty.io/api/internal/cli/importer/columns"
	"letsrealty.io/api/internal/cli/importer/sheet"
)

// rejects collects refused rows in a temporary file until the import ends.
type rejects struct {
	mapping columns.Mapping
	path    string
	file    *os.File
	writer  *csv.Writer
}

func rejectsPath(file string) string {
	return strings.TrimSuffix(file, filepath.Ext(file)) + ".rejects.csv"
}

func createRejects(path string, header sheet.Row, m columns.Mapping) (*rejects, error) {
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.partial")
	if err != nil {
		return nil, fmt.Errorf("%w: choose another path with --rejects", err)
	}
	// Where an open file can lose its name, not even a kill leaves it behind.
	_ = os.Remove(file.Name())
	r := &rejects{mapping: m, path: path, file: file, writer: csv.NewWriter(file)}
	// Excel reads a CSV file as UTF-8 only if it starts with a byte-order mark.
	_, err = file.WriteString("\uFEFF")
	return r, errors.Join(err, r.write(columns.RejectLineHeader, columns.RejectReasonHeader, header.Cells))
}

func (r *rejects) add(row record) error {
	return r.write(strconv.Itoa(row.Line), row.Refusal, row.Cells)
}

func (r *rejects) write(line, reason string, cells []string) error {
	texts := []string{line, cell.Escape(reason)}
	missing := make([]string, max(len(r.mapping.Columns)-len(cells), 0))
	for i, text := range slices.Concat(cells, missing) {
		if i < len(r.mapping.Columns) && columns.IsRejectColumn(r.mapping.Columns[i].Name) {
			continue
		}
		texts = append(texts, cell.Escape(r.mapping.Clean(text)))
	}
	return r.writer.Write(texts)
}

// publish gives the rejects file its name. It never overwrites a different file, which may hold the user's corrections.
func (r *rejects) publish() (path string, err error) {
	r.writer.Flush()
	written, err := io.ReadAll(io.NewSectionReader(r.file, 0, math.MaxInt64))
	if err = errors.Join(r.writer.Error(), err); err != nil {
		return "", err
	}
	extension := filepath.Ext(r.path)
	for n, path := 2, r.path; ; n++ {
		existing, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) || (err == nil && bytes.Equal(existing, written)) {
			return path, os.WriteFile(path, written, 0o600)
		}
		path = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(r.path, extension), n, extension)
	}
}

// discard removes the partial file, if it is still there.
func (r *rejects) discard() {
	_ = r.file.Close()
	_ = os.Remove(r.file.Name())
}
