package sheet

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// openJSONLines reads the file once for its header: the names that any line has.
func openJSONLines(file textFile, opts Options) (*Table, error) {
	names := map[string]bool{}
	for l, err := range file.lines() {
		if err != nil {
			return nil, err
		}
		if text := strings.TrimSpace(l.text); len(names) == 0 && (strings.HasPrefix(text, "[") || text == "{") {
			return nil, errors.New("not JSON Lines: put one whole object on each line, as `jq -c '.[]'` does for an array")
		}
		members, _ := flatten(l.text)
		for name := range members {
			names[name] = true
		}
		if len(names) > maxColumns {
			return nil, fmt.Errorf("by line %d the objects have more than %d different names", l.number, maxColumns)
		}
	}
	header := slices.Sorted(maps.Keys(names))
	if opts.Score(header) == 0 {
		return nil, &NoHeaderError{First: header}
	}
	return &Table{Format: "JSON Lines", Header: Row{Cells: header}, rows: func(yield func(Row, error) bool) {
		for l, err := range file.lines() {
			if !yield(jsonRow(l, header), err) {
				return
			}
		}
	}}, nil
}

func jsonRow(l line, header []string) Row {
	members, err := flatten(l.text)
	if err != nil {
		return Row{Line: l.number, Cells: []string{l.text}, Fault: err.Error()}
	}
	row := Row{Line: l.number, Cells: make([]string, len(header))}
	for i, name := range header {
		row.Cells[i] = members[name]
	}
	return row
}

// flatten names the members of an inner object "outer.inner". Numbers stay as written,
// and anything deeper stays JSON.
func flatten(text string) (map[string]string, error) {
	var object map[string]json.RawMessage
	if json.Unmarshal([]byte(text), &object) != nil || object == nil {
		return nil, errors.New("the line is not one JSON object")
	}
	flat := make(map[string]string, len(object))
	count := 0
	add := func(name string, value json.RawMessage) {
		cell := string(value)
		if value[0] == '"' || cell == "null" {
			cell = ""
			_ = json.Unmarshal(value, &cell) // valid, as part of the line
		}
		flat[name] = cell
		count++
	}
	for name, value := range object {
		var inner map[string]json.RawMessage
		if !bytes.HasPrefix(value, []byte("{")) || json.Unmarshal(value, &inner) != nil {
			add(name, value)
		}
		for innerName, innerValue := range inner {
			add(name+"."+innerName, innerValue)
		}
	}
	if count > len(flat) {
		return nil, errors.New(`the line has both "a.b" and "b" inside "a" for some name`)
	}
	return flat, nil
}
