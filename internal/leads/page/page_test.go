package page

import (
	"testing"

	"letsrealty.io/api/internal/platform/ids"
)

func FuzzCursor(f *testing.F) {
	own := List{AgencyID: "agency_1", Kind: ids.Lead}
	foreign := List{AgencyID: "agency_2", Kind: ids.Lead}
	const id = "lead_01ARZ3NDEKTSV4RRFFQ69G5FAV"
	for _, seed := range []string{own.Cursor(id), foreign.Cursor(id), own.Cursor("email#"), own.Cursor(id) + "\n", id, "", "AAAA", "%"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, err := own.FirstID(text); err == nil && text != "" && (len(got) != len(id) || own.Cursor(got) != text) {
			t.Errorf("%q was taken for the position %q", text, got)
		}
		// Anyone can forge a cursor's checksum, so the position in it must still be checked to be an id.
		got, err := own.FirstID(own.Cursor(text))
		if (err == nil) != ids.Lead.Valid(text) ||
			(err == nil && got != text) {
			t.Errorf("the position %q came back as %q (%v)", text, got, err)
		}
		if _, err := own.FirstID(foreign.Cursor(text)); err == nil {
			t.Errorf("another agency's cursor at %q was accepted", text)
		}
	})
}
