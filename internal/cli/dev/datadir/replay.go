package datadir

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"letsrealty.io/api/internal/leads"
	"letsrealty.io/api/internal/platform/dynamo"
	"letsrealty.io/api/pkg/idempotency"
	"letsrealty.io/api/pkg/limits"
)

// A replay applies a log to an engine.
type replay struct {
	engine http.Handler
	// tables has the write that created each table.
	tables map[string]write
}

func newReplay(engine http.Handler) *replay {
	return &replay{engine: engine, tables: map[string]write{}}
}

func (r *replay) apply(w write) error {
	var request struct {
		TableName     string
		TransactItems []map[string]json.RawMessage
	}
	if err := json.Unmarshal(w.Body, &request); err != nil {
		return err
	}
	switch w.Operation {
	case "CreateTable":
		r.tables[request.TableName] = w
	case "DeleteTable":
		delete(r.tables, request.TableName)
	case "TransactWriteItems":
		return r.applySingly(request.TransactItems)
	}
	_, err := r.send(w)
	return err
}

// applySingly applies a transaction's actions one by one, because the engine copies its tables for each
// transaction. The result is the same: each action is on an item of its own, and all are known to succeed.
func (r *replay) applySingly(actions []map[string]json.RawMessage) error {
	for _, action := range actions {
		for kind, body := range action {
			if kind == "ConditionCheck" {
				continue
			}
			if _, err := r.send(write{Operation: kind + "Item", Body: body}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *replay) send(w write) ([]byte, error) {
	reply := send(r.engine, w)
	if reply.Code != http.StatusOK {
		return nil, fmt.Errorf("%s: %.200s", w.Operation, reply.Body)
	}
	return reply.Body.Bytes(), nil
}

type item = map[string]json.RawMessage

// compact deletes the expired items, as DynamoDB's time to live would, and returns the writes that make the rest.
func (r *replay) compact(now time.Time) ([]write, error) {
	var writes []write
	for _, table := range slices.Sorted(maps.Keys(r.tables)) {
		writes = append(writes, r.tables[table])
		// The engine has no limit on a page, so one scan returns the whole table.
		reply, err := r.send(writeOf("Scan", table, nil))
		var scan struct{ Items []item }
		if err := cmp.Or(err, json.Unmarshal(reply, &scan)); err != nil {
			return nil, err
		}
		for _, stored := range scan.Items {
			if !hasExpired(table, stored, now) {
				writes = append(writes, writeOf("PutItem", table, map[string]any{"Item": stored}))
				continue
			}
			maps.DeleteFunc(stored, func(name string, _ json.RawMessage) bool { return name != "pk" && name != "sk" })
			if _, err := r.send(writeOf("DeleteItem", table, map[string]any{"Key": stored})); err != nil {
				return nil, err
			}
		}
	}
	return writes, nil
}

func writeOf(operation, table string, members map[string]any) write {
	request := map[string]any{"TableName": table}
	maps.Copy(request, members)
	body, _ := json.Marshal(request) // text, and JSON that has just been parsed
	return write{Operation: operation, Body: body}
}

var ttlAttributes = map[string]string{
	dynamo.LocalTables().Leads:       leads.TTLAttribute,
	dynamo.LocalTables().Limits:      limits.TTLAttribute,
	dynamo.LocalTables().Idempotency: idempotency.TTLAttribute,
}

func hasExpired(table string, stored item, now time.Time) bool {
	var expiry struct {
		N int64 `json:",string"`
	}
	return json.Unmarshal(stored[ttlAttributes[table]], &expiry) == nil && expiry.N > 0 && expiry.N <= now.Unix()
}
