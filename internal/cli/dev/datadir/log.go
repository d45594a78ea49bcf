package datadir

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// The log is JSON Lines: a header, and then one write on each line.
const format = 1

type header struct {
	Format int `json:"letsrealty_dev_data"`
}

// A write is one request of DynamoDB's protocol.
type write struct {
	Operation string          `json:"op"`
	Body      json.RawMessage `json:"body"`
}

// readLog passes each write to apply. A missing log is an empty one.
func readLog(path string, apply func(write) error) error {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	lines := bufio.NewReader(file)
	first, _ := lines.ReadBytes('\n')
	var h header
	switch err := json.Unmarshal(first, &h); {
	case err != nil || h.Format == 0:
		return fmt.Errorf("%s is not the data of `letsrealty dev`: choose another folder", path)
	case h.Format > format:
		return fmt.Errorf("%s has format %d, from a newer letsrealty: use that one", path, h.Format)
	}
	for number := 2; ; number++ {
		line, err := lines.ReadBytes('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		var w write
		isWhole := err == nil && json.Unmarshal(line, &w) == nil
		// A crash can tear the last line. Its write was never confirmed, so it is dropped.
		if _, next := lines.Peek(1); !isWhole && errors.Is(next, io.EOF) {
			return nil
		}
		if !isWhole {
			return fmt.Errorf("line %d of %s is damaged: cut the file before that line to keep the earlier data", number, path)
		}
		if err := apply(w); err != nil {
			return fmt.Errorf("line %d of %s cannot be replayed: %w", number, path, err)
		}
	}
}

// writeLog replaces the log in one step, so that a crash leaves the old one or the new one.
func writeLog(path string, writes []write) error {
	file, err := os.OpenFile(path+".partial", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	buffer := bufio.NewWriter(file)
	encoder := json.NewEncoder(buffer)
	err = encoder.Encode(header{Format: format})
	for i := 0; i < len(writes) && err == nil; i++ {
		err = encoder.Encode(writes[i])
	}
	if err := errors.Join(err, buffer.Flush(), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

func appendLine(log *os.File, w write) error {
	if err := json.NewEncoder(log).Encode(w); err != nil {
		return err
	}
	return log.Sync()
}
