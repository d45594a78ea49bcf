package sheet

import (
	"runtime"
	"strings"
	"testing"
)

// allocated stands in for time, which a test cannot measure reliably: a reader that scans a line again also splits
// it again.
func allocated(t *testing.T, name, content string) uint64 {
	path := save(t, name, content)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	if table, err := Open(path, Options{Score: scoreTel, IsRecord: hasDigitsLast}); err == nil {
		for range table.Rows() {
			continue
		}
		table.Close()
	}
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func FuzzWorkGrowsInLineWithTheFile(f *testing.F) {
	for _, seed := range [][2]string{
		{`Ana",88880001,"x` + "\n", `"`}, {`a,"1` + "\n", ""}, {`a",1,"1` + "\n", `b,1"`}, {"\"\n\n", ""}, {`{"tel":1}` + "\n", ""},
		{" folded\n", "END:VCARD"}, {"N;QUOTED-PRINTABLE:=\n", "END:VCARD"}, {"TEL;CELL:1\n", "END:VCARD"},
	} {
		f.Add(seed[0], seed[1])
	}
	f.Fuzz(func(t *testing.T, piece, end string) {
		if piece == "" || len(piece) > 200 {
			t.Skip()
		}
		for name, start := range map[string]string{"a.csv": "a,tel\n", "a.jsonl": "", "a.vcf": "BEGIN:VCARD\nFN:a\n"} {
			count := 4000 / len(piece)
			small := allocated(t, name, start+strings.Repeat(piece, count)+end)
			large := allocated(t, name, start+strings.Repeat(piece, 8*count)+end)
			if large > 24*small+1<<20 {
				t.Errorf("%s: 8 times the text took %d times the work", name, large/small)
			}
		}
	})
}
