package importer

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// The two formats have the same lines. In the first, digests can come from the first release's mapping.
const (
	firstJournalFormat = 1
	journalFormat      = 2
)

// ErrAlreadyRunning means that a load did not start, because it would send the same rows as another.
var ErrAlreadyRunning = errors.New("another import of this source is running")

type journalHeader struct {
	Format int    `json:"letsrealty_import_journal"`
	Agency string `json:"agency"`
	Source string `json:"source"`
}

type rowState string

const (
	// sending is written before a row's request, and one of the others after its answer.
	sending rowState = "sending"
	loaded  rowState = "loaded"
	refused rowState = "refused"
)

type journalEntry struct {
	Key     digest   `json:"key"`
	Content digest   `json:"content"`
	State   rowState `json:"state"`
	// APIKey is the id of the key that a row is being sent with.
	APIKey string `json:"api_key,omitempty"`
}

// A journal is the append-only JSON Lines file that makes a load resumable. A row's
// last entry counts. It holds no personal data.
type journal struct {
	path    string
	header  journalHeader
	entries map[digest]journalEntry
	// whole is the size in bytes of the file's complete lines, without a last one that a crash cut off.
	whole int
	torn  bool
	file  *os.File
	lock  *flock.Flock
}

// journalPath is shared by every file of a source in one folder, such as an export and its corrected rejects.
func journalPath(file, agencyID, source string) string {
	id := digestOf(agencyID, source)
	name := []rune(strings.Join(append([]string{"letsrealty"}, words(source)...), "-"))
	return filepath.Join(filepath.Dir(file), fmt.Sprintf("%s-%x.journal", string(name[:min(len(name), 50)]), id[:4]))
}

// readJournal writes nothing. A missing file is an empty journal.
func readJournal(path, agencyID, source string) (*journal, error) {
	j := &journal{path: path, header: journalHeader{journalFormat, agencyID, source}, entries: map[digest]journalEntry{}}
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	// A last line without its end was cut off by a crash, before its write counted.
	j.whole = bytes.LastIndexByte(text, '\n') + 1
	j.torn = j.whole < len(text)
	for _, format := range []int{firstJournalFormat, journalFormat} {
		own, _ := json.Marshal(journalHeader{Format: format, Agency: agencyID, Source: source})
		if j.whole == 0 && bytes.HasPrefix(own, text) {
			return j, nil
		}
	}
	first, _, _ := bytes.Cut(text, []byte("\n"))
	var header journalHeader
	switch err := json.Unmarshal(first, &header); {
	case err != nil || header.Format == 0:
		return nil, fmt.Errorf("%s is not an import journal: choose another path with --journal", path)
	case header.Format > journalFormat:
		return nil, fmt.Errorf("%s was written by a newer letsrealty: use that one", path)
	case header.Agency != agencyID || header.Source != source:
		return nil, fmt.Errorf("%s is the journal of agency %s and source %q: choose another path with --journal",
			path, header.Agency, header.Source)
	}
	j.header = header
	number := 1
	for line := range bytes.Lines(text[len(first)+1 : j.whole]) {
		number++
		var entry journalEntry
		if json.Unmarshal(line, &entry) != nil || entry.State == "" {
			return nil, fmt.Errorf("line %d of the journal %s is damaged: delete that line, and its row may be sent again",
				number, path)
		}
		j.entries[entry.Key] = entry
	}
	return j, nil
}

func (j *journal) hasLoaded(r record) bool {
	entry := j.entries[r.key]
	return entry.State == loaded && entry.Content == r.content
}

// open locks the journal and makes it ready for writing. The system frees the lock when the process ends, however
// it ends.
func (j *journal) open() (err error) {
	lock := flock.New(j.path + ".lock")
	locked, err := lock.TryLock()
	if err != nil {
		return fmt.Errorf("%w: choose another path with --journal", err)
	}
	if !locked {
		return fmt.Errorf("%w, and has locked the journal %s: wait for it to end, or stop it", ErrAlreadyRunning, j.path)
	}
	// Another load may have ended since the journal was read.
	current, err := readJournal(j.path, j.header.Agency, j.header.Source)
	if err != nil {
		return errors.Join(err, lock.Unlock())
	}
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
	return nil
}

// close cannot lose anything, because every line has been synced.
func (j *journal) close() {
	_ = j.file.Close()
	if j.lock != nil {
		_ = j.lock.Unlock()
	}
}

func (j *journal) note(entry journalEntry) error {
	j.entries[entry.Key] = entry
	return j.write(entry)
}

// write syncs, so that the line survives a power cut as well as a kill.
func (j *journal) write(line any) error {
	if err := json.NewEncoder(j.file).Encode(line); err != nil {
		return err
	}
	return j.file.Sync()
}
