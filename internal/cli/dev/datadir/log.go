package datadir

import (
	"encoding/json"
	"os"

	"letsrealty.io/api/pkg/dynamotest/engine"
)

// The log is JSON Lines: a header, and then one entry on each line.
const format = 1

type header struct {
	Format int `json:"letsrealty_dev_data"`
}

// An entry is one request of DynamoDB's protocol. Those that are written here are plain puts and deletes, which load
// without the engine having to interpret them. A folder can hold any other write too.
type entry[Body any] struct {
	Operation string `json:"op"`
	Body      Body   `json:"body"`
}

type plainWrite struct {
	TableName     string      `json:",omitempty"`
	Key           engine.Item `json:",omitempty"`
	Item          engine.Item `json:",omitempty"`
	TransactItems []action    `json:",omitempty"`
}

type action struct {
	Put    *plainWrite     `json:",omitempty"`
	Delete *plainWrite     `json:",omitempty"`
	Update json.RawMessage `json:",omitempty"`
}

// entryOf puts the changes of one request on one line, so that a crash keeps all of them or none.
func entryOf(changes ...engine.Change) entry[plainWrite] {
	actions := make([]action, len(changes))
	for i, c := range changes {
		if len(c.Item) > 0 {
			actions[i].Put = &plainWrite{TableName: c.Table, Item: c.Item}
		} else {
			actions[i].Delete = &plainWrite{TableName: c.Table, Key: c.Key}
		}
	}
	if len(actions) == 1 && actions[0].Put != nil {
		return entry[plainWrite]{Operation: "PutItem", Body: *actions[0].Put}
	}
	return entry[plainWrite]{Operation: "TransactWriteItems", Body: plainWrite{TransactItems: actions}}
}

func appendLine(log *os.File, line any) error {
	if err := json.NewEncoder(log).Encode(line); err != nil {
		return err
	}
	return log.Sync()
}
