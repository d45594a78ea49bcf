package earlier

import (
	"bytes"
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

// A journal is the JSON Lines file that such a load left beside its export. It is only ever read.
type journal struct {
	// keys and rows have the digests of the loaded rows. Only the third format has rows.
	keys, rows map[string]bool
	// withoutCells counts the loaded rows that have no digest of their cells.
	withoutCells int
	// isCutShort tells that it ends with a row that had no answer.
	isCutShort bool
}

func digestOf(texts ...string) string {
	encoded, _ := json.Marshal(texts) // texts always encode
	return fmt.Sprintf("%.16x", sha256.Sum256(encoded))
}

// JournalBeside is where the journal of a file's load is, unless --journal said otherwise.
func JournalBeside(file, agencyID, source string) string {
	name := []rune(strings.Join(append([]string{"letsrealty"}, cell.Words(source)...), "-"))
	return filepath.Join(filepath.Dir(file), fmt.Sprintf("%.50s-%.8s.journal", string(name), digestOf(agencyID, source)))
}

// readJournal takes a missing file, or one of another agency or source, for an empty one.
func readJournal(path, agencyID, source string) (journal, error) {
	j := journal{keys: map[string]bool{}, rows: map[string]bool{}}
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return j, nil
	}
	isOurs := false
	for raw := range bytes.Lines(text) {
		var line struct{ Agency, Source, Key, Row, State string }
		_ = json.Unmarshal(raw, &line) // a crash can have cut the last line, whose row the server knows
		j.isCutShort = line.State == "sending" && line.Row == ""
		if isOurs = isOurs ||
			(line.Agency == agencyID && line.Source == source); !isOurs || line.State != "loaded" ||
			j.keys[line.Key] {
			continue
		}
		if j.keys[line.Key], j.rows[line.Row] = true, true; line.Row == "" {
			j.withoutCells++
		}
	}
	return j, err
}

// rowDigest is the third format's. It drops the separators of every long number, so two different rows can share one.
func rowDigest(source string, m columns.Mapping, cells []string) string {
	return fmt.Sprintf(
		"%.16x",
		identity.Sum("row"+source+"\x00", identity.Cells(m, cells, func(_ *columns.Column, text string) string {
			if text = identity.Plain(text); len(text) < 7 || !identity.MayBeNumeric(text) {
				return text
			}
			if date, isDate := identity.PlainDate(text); isDate {
				return date
			}
			digits, _ := identity.DigitsOf(text)
			return digits
		})),
	)
}
