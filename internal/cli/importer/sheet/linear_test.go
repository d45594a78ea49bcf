package sheet

import (
	"errors"
	"runtime"
	"strings"
	"testing"
	"unicode/utf8"
)

// allocated reads a whole file, and returns the bytes that this allocated. They stand in for time, which a test cannot
// measure reliably: a reader that scans a line again also splits it again.
func allocated(t *testing.T, name, content string) (uint64, error) {
	path := save(t, name, content)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	table, err := Open(path, Options{Score: scoreTel, IsRecord: hasDigitsLast})
	if err != nil {
		return 0, err
	}
	defer table.Close()
	for _, err := range table.Rows(t.Context()) {
		if err != nil {
			return 0, err
		}
	}
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc, nil
}

// soundStarts begin a file of each kind with a good record, so that the file opens whatever follows.
var soundStarts = map[string]string{
	"a.csv":   "a,tel\n",
	"a.jsonl": `{"tel":1}` + "\n" + `{"tel":2}` + "\n",
	"a.vcf":   "BEGIN:VCARD\nFN:a\nEND:VCARD\nBEGIN:VCARD\nFN:a\n",
}

func FuzzWorkGrowsInLineWithTheFile(f *testing.F) {
	for _, seed := range [][2]string{
		{`Ana",88880001,"x` + "\n", `"`}, {`a,"1` + "\n", ""}, {`a",1,"1` + "\n", `b,1"`}, {"\"\n\n", ""}, {`{"tel":1}` + "\n", ""},
		{" folded\n", "END:VCARD"}, {"N;QUOTED-PRINTABLE:=\n", "END:VCARD"}, {"TEL;CELL:1\n", "END:VCARD"},
	} {
		f.Add(seed[0], seed[1])
	}
	f.Fuzz(func(t *testing.T, piece, end string) {
		if piece == "" || len(piece) > 200 || !utf8.ValidString(piece) || !utf8.ValidString(end) {
			t.Skip()
		}
		count := 4000 / len(piece)
		for name, start := range soundStarts {
			small, smallErr := allocated(t, name, start+strings.Repeat(piece, count)+end)
			large, largeErr := allocated(t, name, start+strings.Repeat(piece, 8*count)+end)
			err := errors.Join(smallErr, largeErr)
			if _, isPastLimit := errors.AsType[*limitError](err); isPastLimit {
				t.Skip(err)
			}
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			if large > 24*small+1<<20 {
				t.Errorf("%s: 8 times the text took %d times the work", name, large/small)
			}
		}
	})
}
