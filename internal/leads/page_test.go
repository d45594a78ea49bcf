package leads

import (
	"testing"

	"letsrealty.io/api/internal/platform/ids"
)

func FuzzCursor(f *testing.F) {
	own := list{agencyID: "agency_1", kind: ids.Lead}
	foreign := list{agencyID: "agency_2", kind: ids.Lead}
	const id = "lead_01ARZ3NDEKTSV4RRFFQ69G5FAV"
	for _, seed := range []string{own.cursor(id), foreign.cursor(id), own.cursor("email#"), own.cursor(id) + "\n", id, "", "AAAA", "%"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, err := own.parseCursor(text); err == nil && text != "" && (len(got) != len(id) || own.cursor(got) != text) {
			t.Errorf("%q was taken for the position %q", text, got)
		}
		// Anyone can forge a cursor's checksum, so the position in it must still be checked to be an id.
		if got, err := own.parseCursor(own.cursor(text)); (err == nil) != ids.Lead.Valid(text) ||
			(err == nil && got != text) {
			t.Errorf("the position %q came back as %q (%v)", text, got, err)
		}
		if _, err := own.parseCursor(foreign.cursor(text)); err == nil {
			t.Errorf("another agency's cursor at %q was accepted", text)
		}
	})
}
