package datadir

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"letsrealty.io/api/internal/leads"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/internal/platform/ids"
	"letsrealty.io/api/pkg/dynamotest/engine"
	"letsrealty.io/api/pkg/idempotency"
	"letsrealty.io/api/pkg/limits"
)

var ttlAttributes = map[string]string{
	dynamo.LocalTables().Leads:       leads.TTLAttribute,
	dynamo.LocalTables().Limits:      limits.TTLAttribute,
	dynamo.LocalTables().Idempotency: idempotency.TTLAttribute,
}

// DropExpired deletes items as DynamoDB's time to live would.
func (d *Dir) DropExpired(now time.Time) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for table, attribute := range ttlAttributes {
		for item := range d.engine.Items(table) {
			if item[attribute] == nil {
				continue
			}
			expiry, _ := strconv.ParseInt(aws.ToString(item[attribute].N), 10, 64)
			if expiry <= 0 || expiry > now.Unix() {
				continue
			}
			if err := d.engine.Apply(engine.Change{Table: table, Key: item}); err == nil {
				d.needsCompaction = true
			}
		}
	}
}

// noteDeletion asks for a compaction if the change deletes an item that may hold personal data. Pending changes and the
// webhooks' slots and queue are deleted all the time, and hold only ids.
func (d *Dir) noteDeletion(c engine.Change) {
	if len(c.Item) > 0 || c.Table != dynamo.LocalTables().Leads || c.Key["pk"] == nil || c.Key["sk"] == nil {
		return
	}
	isPendingChange := strings.HasPrefix(aws.ToString(c.Key["sk"].S), string(ids.Pending))
	isWebhookJob := strings.HasPrefix(aws.ToString(c.Key["pk"].S), "webhook_")
	if !isPendingChange && !isWebhookJob {
		d.needsCompaction = true
	}
}

// Compact replaces the log with one entry for each item, if it holds anything that has been erased or has expired.
// Requests go on meanwhile, and a crash leaves the old log or the new one.
func (d *Dir) Compact() (err error) {
	d.compacting.Lock()
	defer d.compacting.Unlock()
	d.mu.Lock()
	if !d.needsCompaction || d.failure != nil {
		d.mu.Unlock()
		return nil
	}
	tables := maps.Clone(d.tables)
	items := map[string]iter.Seq[engine.Item]{}
	for table := range tables {
		items[table] = d.engine.Items(table)
	}
	covered, err := d.log.Seek(0, io.SeekEnd)
	d.needsCompaction = false
	d.mu.Unlock()

	var next *os.File
	if err == nil {
		next, err = writeSnapshot(d.logPath+".partial", tables, items)
	}

	d.mu.Lock()
	defer d.mu.Unlock()
	if err == nil {
		err = d.switchTo(next, covered)
	}
	d.needsCompaction = d.needsCompaction || err != nil
	return err
}

func writeSnapshot(
	path string,
	tables map[string]json.RawMessage,
	items map[string]iter.Seq[engine.Item],
) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	buffer := bufio.NewWriter(file)
	encoder := json.NewEncoder(buffer)
	err = encoder.Encode(header{Format: format})
	for _, table := range slices.Sorted(maps.Keys(tables)) {
		err = cmp.Or(err, encoder.Encode(entry[json.RawMessage]{Operation: "CreateTable", Body: tables[table]}))
		for item := range items[table] {
			err = cmp.Or(err, encoder.Encode(entryOf(engine.Change{Table: table, Item: item})))
		}
	}
	err = cmp.Or(err, buffer.Flush(), file.Sync())
	if err != nil {
		return nil, errors.Join(err, file.Close(), os.Remove(path))
	}
	return file, nil
}

// switchTo makes a snapshot the log, after adding the entries that it does not cover.
func (d *Dir) switchTo(next *os.File, covered int64) error {
	_, err := io.Copy(next, io.NewSectionReader(d.log, covered, math.MaxInt64-covered))
	err = cmp.Or(err, next.Sync())
	if err == nil {
		err = os.Rename(next.Name(), d.logPath)
	}
	if err != nil {
		return errors.Join(err, next.Close(), os.Remove(next.Name()))
	}
	previous := d.log
	d.log = next
	return previous.Close()
}
