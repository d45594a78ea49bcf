package datadir

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"

	"letsrealty.io/api/pkg/dynamotest/engine"
)

// load gives the log to the engine, and leaves it open for more entries.
func (d *Dir) load(ctx context.Context) (err error) {
	if d.log, err = os.OpenFile(d.logPath, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600); err != nil {
		return err
	}
	length, err := d.readEntries(ctx, bufio.NewReaderSize(d.log, 1<<20))
	switch {
	case err != nil:
	case d.CutEntry > 0:
		err = d.log.Truncate(length)
	case length == 0:
		err = appendLine(d.log, header{Format: format})
	}
	if err != nil {
		return errors.Join(err, d.log.Close())
	}
	return nil
}

// readEntries returns the length of the whole lines.
func (d *Dir) readEntries(ctx context.Context, lines *bufio.Reader) (length int64, err error) {
	first, err := lines.ReadBytes('\n')
	if len(first) == 0 && errors.Is(err, io.EOF) {
		return 0, nil
	}
	var h header
	switch {
	case err != nil || json.Unmarshal(first, &h) != nil || h.Format == 0:
		return 0, fmt.Errorf("%s is not the data of `letsrealty dev`: choose another folder", d.logPath)
	case h.Format > format:
		return 0, fmt.Errorf("%s has format %d, from a newer letsrealty: use that one", d.logPath, h.Format)
	}
	length = int64(len(first))
	for number := 2; ctx.Err() == nil; number++ {
		line, err := lines.ReadBytes('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return 0, err
		}
		if len(line) == 0 {
			return length, nil
		}
		var e entry[plainWrite]
		if err != nil || json.Unmarshal(line, &e) != nil {
			// A crash can cut the last line. Its write was never confirmed.
			if _, next := lines.Peek(1); errors.Is(next, io.EOF) {
				d.CutEntry = number
				return length, nil
			}
			return 0, fmt.Errorf(
				"line %d of %s is damaged: cut the file before that line to keep the earlier data",
				number,
				d.logPath,
			)
		}
		if err := d.replay(e, line); err != nil {
			return 0, fmt.Errorf("line %d of %s cannot be replayed: %w", number, d.logPath, err)
		}
		length += int64(len(line))
	}
	return 0, ctx.Err()
}

// replay ignores the conditions of puts and deletes, which are known to have held.
func (d *Dir) replay(e entry[plainWrite], line []byte) error {
	actions := e.Body.TransactItems
	switch e.Operation {
	case "PutItem":
		actions = []action{{Put: &e.Body}}
	case "DeleteItem":
		actions = []action{{Delete: &e.Body}}
	case "TransactWriteItems":
	default:
		var request entry[json.RawMessage]
		_ = json.Unmarshal(line, &request) // it has just been read
		d.needsCompaction = d.needsCompaction || e.Operation != "CreateTable"
		return d.interpret(e.Operation, request.Body)
	}
	for _, a := range actions {
		var err error
		switch {
		case a.Put != nil:
			err = d.engine.Apply(engine.Change{Table: a.Put.TableName, Key: a.Put.Item, Item: a.Put.Item})
		case a.Delete != nil:
			deletion := engine.Change{Table: a.Delete.TableName, Key: a.Delete.Key}
			d.noteDeletion(deletion)
			err = d.engine.Apply(deletion)
		case a.Update != nil:
			err = d.interpret("UpdateItem", a.Update)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *Dir) interpret(operation string, body []byte) error {
	if reply := d.send(operation, body); reply.Code != http.StatusOK {
		return fmt.Errorf("%s: %.200s", operation, reply.Body)
	}
	return nil
}
