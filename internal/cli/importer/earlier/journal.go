package earlier

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"letsrealty.io/api/internal/cli/importer/cell"
	"letsrealty.io/api/internal/cli/importer/columns"
	"letsrealty.io/api/internal/cli/importer/identity"
)

// A journal is the JSON Lines file that an import without external ids left beside its export. It is only ever read.
type journal struct {
	// keys has a digest of each imported row's id or content. rows has a digest of its cells, which only the third
	// format of journal records.
	keys, rows map[string]bool
	// withoutCells counts the imported rows that have no digest of their cells.
	withoutCells int
	// isCutShort is true if the journal ends with a row that was sent and never answered.
	isCutShort bool
}

func digestOf(texts ...string) string {
	encoded, _ := json.Marshal(texts) // texts always encode
	return fmt.Sprintf("%.16x", sha256.Sum256(encoded))
}

// journalBeside returns the path at which an import left its journal, unless --journal said otherwise.
func journalBeside(file, agencyID, source string) string {
	name := []rune(strings.Join(append([]string{"letsrealty"}, cell.Words(source)...), "-"))
	return filepath.Join(filepath.Dir(file), fmt.Sprintf("%.50s-%.8s.journal", string(name), digestOf(agencyID, source)))
}

// readJournal returns an empty journal if there is none of this agency and source beside the file. For a journal that
// the user has named, that is an error.
func readJournal(opts Options) (journal, error) {
	j := journal{keys: map[string]bool{}, rows: map[string]bool{}}
	text, err := os.ReadFile(cmp.Or(opts.Journal, journalBeside(opts.File, opts.AgencyID, opts.Source)))
	if errors.Is(err, fs.ErrNotExist) && opts.Journal == "" {
		return j, nil
	}
	if err != nil {
		return j, err
	}
	isOurs := false
	for raw := range bytes.Lines(text) {
		var line struct{ Agency, Source, Key, Row, State string }
		_ = json.Unmarshal(raw, &line) // a crash can have cut the last line, whose row the server knows
		j.isCutShort = line.State == "sending" && line.Row == ""
		isOurs = isOurs || (line.Agency == opts.AgencyID && line.Source == opts.Source)
		if !isOurs || line.State != "loaded" || j.keys[line.Key] {
			continue
		}
		j.keys[line.Key] = true
		j.rows[line.Row] = true
		if line.Row == "" {
			j.withoutCells++
		}
	}
	if !isOurs && opts.Journal != "" {
		return j, fmt.Errorf("--journal %s is not the journal of an import into this agency with the source %q",
			opts.Journal, opts.Source)
	}
	return j, nil
}

// rowDigest returns the digest of a row's cells in the third format of journal.
// It drops the separators of every long number, so two different rows can share one.
func rowDigest(source string, m columns.Mapping, cells []string) string {
	texts := identity.Cells(m, cells, func(_ *columns.Column, text string) string {
		text = identity.Plain(text)
		if len(text) < 7 || !identity.MayBeNumeric(text) {
			return text
		}
		if date, isDate := identity.PlainDate(text); isDate {
			return date
		}
		digits, _ := identity.DigitsOf(text)
		return digits
	})
	return fmt.Sprintf("%.16x", identity.Sum("row"+source+"\x00", texts))
}
