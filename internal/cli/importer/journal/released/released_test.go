package released

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// The second release wrote this journal while it loaded files of testdata. It must never be regenerated.
func TestEveryRowOfAReleasedJournalIsReadAsItWasThen(t *testing.T) {
	read := map[string]bool{}
	files, _ := filepath.Glob("../../testdata/*/*")
	for _, file := range files {
		err := Read(t.Context(), Flags{File: file, Source: "crm", Country: "CR"}, func(_ int, r Reading) {
			read[fmt.Sprintf("%x %x", r.Key, r.Content)] = true
		})
		if err != nil {
			t.Errorf("%s: %v", file, err)
		}
	}
	journal, err := os.ReadFile("../../testdata/journal-v2/journal.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	loaded := 0
	for line := range bytes.Lines(journal) {
		var entry struct{ Key, Content, State string }
		if err := json.Unmarshal(line, &entry); err != nil {
			t.Fatal(err)
		}
		if entry.State != "loaded" {
			continue
		}
		if loaded++; !read[entry.Key+" "+entry.Content] {
			t.Errorf("no row gives %s", line)
		}
	}
	if loaded != 38 {
		t.Errorf("the journal has %d loaded rows, want 38", loaded)
	}
}
