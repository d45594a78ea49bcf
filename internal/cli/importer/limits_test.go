package importer

import (
	"strings"
	"testing"

	"letsrealty.io/api/internal/testkit/oversized"
)

// BenchmarkOversizedFiles in test/bench runs the command on all of these files, and also limits its memory.
func TestOversizedFilesAreReadOrRefusedByName(t *testing.T) {
	tooSlowToWrite := map[string]bool{"200-MB-cell.xlsx": true, "picture.xlsx": true, "3-million-styles.xlsx": true}
	for _, file := range oversized.Files() {
		if tooSlowToWrite[file.Name] {
			continue
		}
		t.Run(file.Name, func(t *testing.T) {
			t.Parallel()
			var out strings.Builder
			im, err := Open(t.Context(), Options{File: file.Write(t), Source: "crm", Country: "CR"}, nil)
			if err == nil {
				defer im.Close()
				var plan Plan
				plan, err = im.Plan(t.Context(), &out)
				plan.WriteSummary(&out)
			}
			if err != nil {
				out.WriteString(err.Error())
			}
			if !strings.Contains(out.String(), file.Want) || out.Len() > 600 {
				t.Errorf("got %.1000s, want a short message with %q", &out, file.Want)
			}
		})
	}
}
