package sheet

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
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

// ReadAt refuses a file that was saved over: a load lasts hours, and would go on in the middle of another row.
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
	if named, err := htmlindex.Get(f.encoding); err == nil && named != unicode.UTF8 {
		decoder = named.NewDecoder()
	} else if err != nil && f.encoding != "" {
		return nil, fmt.Errorf("--encoding %q is not known: try windows-1252, macintosh or utf-16le", f.encoding)
	}
	return transform.NewReader(io.NewSectionReader(f, 0, math.MaxInt64), unicode.BOMOverride(decoder)), nil
}

func notUTF8(where string) error {
	return fmt.Errorf("%s is not UTF-8 text: name the file's encoding, such as --encoding "+
		"windows-1252 for Excel's plain CSV, or save it as CSV UTF-8", where)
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
		number, sawText := 1, false
		for ; scanner.Scan(); number++ {
			text := scanner.Text()
			// UTF-16 without its mark passes for UTF-8, but has NULs from the start. Later ones are padding.
			if !utf8.ValidString(text) || (!sawText && strings.ContainsRune(text, 0)) {
				yield(line{}, notUTF8(fmt.Sprint("line ", number)))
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
