package export

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
)

// A spool holds the lines in a temporary file until it is known which of them still count. Each is stored after the
// round in which it was read, and its lead's id.
type spool struct {
	*bufio.Writer
	file *os.File
	// lastRound has the leads that were read again, and the round in which they last were.
	lastRound map[string]int
}

func newSpool() (*spool, error) {
	file, err := os.CreateTemp("", "letsrealty-export-")
	if err != nil {
		return nil, err
	}
	// Where an open file can lose its name, not even a kill leaves personal data behind.
	_ = os.Remove(file.Name())
	return &spool{Writer: bufio.NewWriter(file), file: file, lastRound: map[string]int{}}, nil
}

func (s *spool) close() { _, _ = s.file.Close(), os.Remove(s.file.Name()) }

func (s *spool) beginLine(round int, leadID string) { fmt.Fprint(s, round, " ", leadID, " ") }

// copyTo writes the lines that no later round has replaced. It never holds a whole line, which can be of any length.
func (s *spool) copyTo(w io.Writer) error {
	err := s.Flush()
	if _, seekErr := s.file.Seek(0, io.SeekStart); err != nil || seekErr != nil {
		return errors.Join(err, seekErr)
	}
	in, out := bufio.NewReader(s.file), bufio.NewWriter(w)
	for {
		if _, err := in.Peek(1); errors.Is(err, io.EOF) {
			return out.Flush()
		}
		var round int
		var leadID string
		if _, err := fmt.Fscanf(in, "%d %s ", &round, &leadID); err != nil {
			return err
		}
		for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
			var part []byte
			if part, err = in.ReadSlice('\n'); round == s.lastRound[leadID] {
				_, _ = out.Write(part) // Flush reports it
			}
		}
		if err != nil {
			return err
		}
	}
}
