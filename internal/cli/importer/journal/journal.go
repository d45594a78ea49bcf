// Package journal remembers which rows have been loaded, and decides what makes a row the same row.
package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/gofrs/flock"

	"letsrealty.io/api/internal/cli/importer/cell"
)

const currentFormat = 3

// ErrAlreadyRunning means that a load did not start, because it would send the same rows as another.
var ErrAlreadyRunning = errors.New("another import of this source is running")

type header struct {
	Format int    `json:"letsrealty_import_journal"`
	Agency string `json:"agency"`
	Source string `json:"source"`
}

// A line is an entry, or else the mapping of the rows after it.
type line struct {
	Entry
	Columns layout `json:"columns,omitempty"`
}

// A Journal is the append-only JSON Lines file that makes a load resumable. A row's
// last entry counts. It holds no personal data.
type Journal struct {
	path    string
	header  header
	entries map[Digest]Entry
	// keys finds an entry by its Row or its Content.
	keys    map[Digest]Digest
	layouts []layout
	// released has what earlier releases did with the rows of the file being loaded, by line.
	released           map[int]releasedRow
	hasReleasedEntries bool
	// whole is the size in bytes of the file's complete lines, without a last one that a crash cut off.
	whole int
	torn  bool
	file  *os.File
	lock  *flock.Flock
}

// PathFor is shared by every file of a source in one folder, such as an export and its corrected rejects.
func PathFor(file, agencyID, source string) string {
	id := digestOf(agencyID, source)
	name := []rune(strings.Join(append([]string{"letsrealty"}, cell.Words(source)...), "-"))
	return filepath.Join(filepath.Dir(file), fmt.Sprintf("%s-%x.journal", string(name[:min(len(name), 50)]), id[:4]))
}

// Read writes nothing. A missing file is an empty journal.
func Read(path, agencyID, source string) (*Journal, error) {
	j := &Journal{
		path:    path,
		header:  header{currentFormat, agencyID, source},
		entries: map[Digest]Entry{},
		keys:    map[Digest]Digest{},
	}
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	// A last line without its end was cut off by a crash, before its write counted.
	j.whole = bytes.LastIndexByte(text, '\n') + 1
	j.torn = j.whole < len(text)
	for _, format := range []int{1, 2, currentFormat} {
		own, _ := json.Marshal(header{Format: format, Agency: agencyID, Source: source})
		if j.whole == 0 && bytes.HasPrefix(own, text) {
			return j, nil
		}
	}
	first, _, _ := bytes.Cut(text, []byte("\n"))
	var found header
	switch err := json.Unmarshal(first, &found); {
	case err != nil || found.Format == 0:
		return nil, fmt.Errorf("%s is not an import journal: choose another path with --journal", path)
	case found.Format > currentFormat:
		return nil, fmt.Errorf("%s was written by a newer letsrealty: use that one", path)
	case found.Agency != agencyID || found.Source != source:
		return nil, fmt.Errorf("%s is the journal of agency %s and source %q: choose another path with --journal",
			path, found.Agency, found.Source)
	}
	j.header = found
	number := 1
	for raw := range bytes.Lines(text[len(first)+1 : j.whole]) {
		number++
		var l line
		if json.Unmarshal(raw, &l) != nil || (l.State == "" && l.Columns == nil) {
			return nil, fmt.Errorf("line %d of the journal %s is damaged: delete that line, and its row may be sent again",
				number, path)
		}
		if l.Columns != nil {
			j.layouts = append(j.layouts, l.Columns)
		} else {
			j.take(l.Entry)
		}
	}
	return j, nil
}

// Path is empty for the zero Journal, which has no entries.
func (j *Journal) Path() string { return j.path }

// Open locks the journal and makes it ready for writing. The system frees the lock when the process ends, however
// it ends.
func (j *Journal) Open() (err error) {
	lock := flock.New(j.path + ".lock")
	locked, err := lock.TryLock()
	if err != nil {
		return fmt.Errorf("%w: choose another path with --journal", err)
	}
	if !locked {
		return fmt.Errorf("%w, and has locked the journal %s: wait for it to end, or stop it", ErrAlreadyRunning, j.path)
	}
	// Another load may have ended since the journal was read.
	current, err := Read(j.path, j.header.Agency, j.header.Source)
	if err != nil {
		return errors.Join(err, lock.Unlock())
	}
	if current.header.Format < currentFormat && current.whole != j.whole {
		return errors.Join(
			fmt.Errorf("%w, or has just written to the journal %s: run the command again", ErrAlreadyRunning, j.path),
			lock.Unlock(),
		)
	}
	current.released = j.released
	*j, j.lock = *current, lock
	if j.file, err = os.OpenFile(j.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err != nil {
		return fmt.Errorf("%w: choose another path with --journal", err)
	}
	if j.torn {
		if err := os.Truncate(j.path, int64(j.whole)); err != nil {
			return err
		}
	}
	if j.whole == 0 {
		return j.write(j.header)
	}
	if j.header.Format < currentFormat {
		return j.raiseFormat()
	}
	return nil
}

// raiseFormat makes earlier releases refuse the journal, since they would not know the rows that this one adds. It
// changes one digit in place, which a crash cannot leave half done.
func (j *Journal) raiseFormat() error {
	text, err := os.ReadFile(j.path)
	if err != nil {
		return err
	}
	at := formatDigit.FindIndex(text)
	if at == nil {
		return fmt.Errorf("the first line of the journal %s is damaged", j.path)
	}
	file, err := os.OpenFile(j.path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteAt([]byte(strconv.Itoa(currentFormat)), int64(at[1]-1))
	return errors.Join(err, file.Sync(), file.Close())
}

var formatDigit = regexp.MustCompile(`"letsrealty_import_journal"\s*:\s*\d`)

// Close cannot lose anything, because every line has been synced.
func (j *Journal) Close() {
	_ = j.file.Close()
	if j.lock != nil {
		_ = j.lock.Unlock()
	}
}

// write syncs, so that the line survives a power cut as well as a kill.
func (j *Journal) write(value any) error {
	if err := json.NewEncoder(j.file).Encode(value); err != nil {
		return err
	}
	return j.file.Sync()
}
