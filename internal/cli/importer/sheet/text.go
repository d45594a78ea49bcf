package sheet

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

type textFile struct {
	file     *os.File
	opened   os.FileInfo
	encoding string
}

type line struct {
	number int
	text   string
}

// ReadAt fails if the file has changed. An import lasts hours, and would otherwise go on in the middle of another row.
func (f textFile) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.file.ReadAt(p, offset)
	if now, statErr := f.file.Stat(); statErr == nil &&
		(now.Size() != f.opened.Size() || !now.ModTime().Equal(f.opened.ModTime())) {
		return 0, errors.New("the file changed while it was being read")
	}
	return n, err
}

// decoded reads the file from its start, as UTF-8 that may be invalid.
func (f textFile) decoded() (io.Reader, error) {
	decoder := transform.Transformer(transform.Nop)
	// A UTF-8 decoder would replace bad bytes, which must be refused.
	if named := encodingNamed(f.encoding); named != nil && named != unicode.UTF8 {
		decoder = named.NewDecoder()
	} else if named == nil && f.encoding != "" {
		return nil, fmt.Errorf("--encoding %q is not known: use a name such as windows-1252, cp850 or utf-16le", f.encoding)
	}
	return transform.NewReader(io.NewSectionReader(f, 0, math.MaxInt64), unicode.BOMOverride(decoder)), nil
}

// encodingNamed knows the names of the web and those of IANA. It returns nil for any other.
func encodingNamed(name string) encoding.Encoding {
	ofWeb, _ := htmlindex.Get(name)
	ofIANA, _ := ianaindex.IANA.Encoding(name)
	return cmp.Or(ofWeb, ofIANA)
}

// garbled is a word that is unlikely to be read rightly.
var garbled = regexp.MustCompile(`\p{Ll}\p{Lu}|[^\pL\x00-\x7f¿¡’€°]`)

// notUTF8 shows how the first bad word of a text reads in the usual encodings, and leaves the choice to the user.
func notUTF8(where, text string) error {
	problem := where + " is not UTF-8 text: save it as CSV UTF-8"
	switch at := strings.IndexByte(text, 0); {
	case at == 0 || at == 1:
		return fmt.Errorf("%s, or pass --encoding %s", problem, []string{"utf-16be", "utf-16le"}[at])
	case at > 0:
		return errors.New(problem + ", or if it is a workbook, end its name in .xlsx")
	}
	words := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" ,;\t|\"", r) })
	word := words[slices.IndexFunc(words, func(word string) bool { return !utf8.ValidString(word) })]
	var readings []string
	for _, name := range []string{"windows-1252", "cp850", "macintosh"} {
		if read, _ := encodingNamed(name).NewDecoder().String(word); !garbled.MatchString(read) {
			readings = append(readings, fmt.Sprintf("--encoding %s if it says %.40q", name, read))
		}
	}
	if readings == nil {
		return errors.New(problem + ", or name its encoding, such as windows-1252, with --encoding")
	}
	return fmt.Errorf("%s, or pass %s", problem, strings.Join(readings, ", or "))
}

func (f textFile) lines() iter.Seq2[line, error] {
	return func(yield func(line, error) bool) {
		text, err := f.decoded()
		if err != nil {
			yield(line{}, err)
			return
		}
		source := &errorKeeper{Reader: text}
		scanner := bufio.NewScanner(source)
		scanner.Buffer(nil, maxRowBytes)
		// After a failed read, what is left is part of a line and must not pass for a whole one.
		scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
			return scanLine(data, atEOF && errors.Is(source.last, io.EOF))
		})
		number := 1
		sawText := false
		for ; scanner.Scan(); number++ {
			text := scanner.Text()
			// UTF-16 without its mark passes for UTF-8, but has NULs from the start. Later ones are padding.
			if !utf8.ValidString(text) || (!sawText && strings.ContainsRune(text, 0)) {
				yield(line{}, notUTF8(fmt.Sprint("line ", number), text))
				return
			}
			sawText = sawText || text != ""
			if !yield(line{number, text}, nil) {
				return
			}
		}
		if err := scanner.Err(); errors.Is(err, bufio.ErrTooLong) {
			yield(line{}, fmt.Errorf("line %d %w", number, errTooLong))
		} else if err != nil {
			yield(line{}, err)
		}
	}
}

type errorKeeper struct {
	io.Reader
	last error
}

func (k *errorKeeper) Read(p []byte) (n int, err error) {
	n, k.last = k.Reader.Read(p)
	return n, k.last
}

// scanLine is bufio.ScanLines, and also ends a line at the lone CR of Excel for Mac.
func scanLine(data []byte, atEOF bool) (advance int, token []byte, err error) {
	end := bytes.IndexAny(data, "\r\n")
	if end >= 0 && end+1 < len(data) && data[end] == '\r' && data[end+1] != '\n' {
		return end + 1, data[:end], nil
	}
	return bufio.ScanLines(data, atEOF)
}
