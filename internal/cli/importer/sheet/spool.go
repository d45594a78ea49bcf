package sheet

import (
	"bufio"
	"encoding/gob"
	"errors"
	"io"
	"math"
	"os"
)

// A scratchFile is a temporary file that is deleted when it is closed.
type scratchFile struct{ *os.File }

func newScratchFile() (scratchFile, error) {
	file, err := os.CreateTemp("", "letsrealty-")
	return scratchFile{file}, err
}

func (f scratchFile) Close() error {
	err := f.File.Close()
	_ = os.Remove(f.Name()) // it may be gone already
	return err
}

// spool keeps rows on disk. A workbook's take long to read, and are needed several times.
func spool(all rows) (spooled rows, file io.Closer, err error) {
	scratch, err := newScratchFile()
	if err != nil {
		return nil, nil, err
	}
	// Where the system allows it, not even a killed process leaves the rows behind.
	_ = os.Remove(scratch.Name())
	buffer := bufio.NewWriter(scratch)
	encoder := gob.NewEncoder(buffer)
	for row, rowErr := range all {
		err = rowErr
		if err == nil {
			err = encoder.Encode(row)
		}
		if err != nil {
			break
		}
	}
	if err = errors.Join(err, buffer.Flush()); err != nil {
		return nil, nil, errors.Join(err, scratch.Close())
	}
	return func(yield func(Row, error) bool) {
		decoder := gob.NewDecoder(io.NewSectionReader(scratch, 0, math.MaxInt64))
		for {
			var row Row
			if err := decoder.Decode(&row); errors.Is(err, io.EOF) || !yield(row, err) || err != nil {
				return
			}
		}
	}, scratch, nil
}
