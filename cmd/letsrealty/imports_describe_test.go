package main

import (
	"strings"
	"testing"
	"time"

	"letsrealty.io/api/internal/cli/imports"
)

func TestAnUndosPromptHasALineForEachKindOfLaterWork(t *testing.T) {
	t.Parallel()
	since := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		work      imports.LaterWork
		want, not []string
	}{
		{want: []string{"9 rows from 8 leads.", "No notes, corrections"}, not: []string{"People", "30 days"}},
		{
			work: imports.LaterWork{Leads: 7, Noted: 1, Corrected: 2, Merged: 3, Split: 4},
			want: []string{"on 7 of these leads", "1 with notes", "2 corrected", "3 merged", "4 split"},
		},
		{
			work: imports.LaterWork{Leads: 1, Noted: 1, KnownSince: since},
			want: []string{"before 2026-03-01 are not counted"},
			not:  []string{"corrected:", "No notes"},
		},
	} {
		var out strings.Builder
		describeUndo(&out, &imports.Undo{Rows: 9, Leads: 8}, c.work)
		for _, text := range c.want {
			if !strings.Contains(out.String(), text) {
				t.Errorf("%q is not in:\n%s", text, &out)
			}
		}
		for _, text := range c.not {
			if strings.Contains(out.String(), text) {
				t.Errorf("%q is in:\n%s", text, &out)
			}
		}
	}
}
