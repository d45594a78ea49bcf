package sheet

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

var errNotAnObject = errors.New("the line is not one JSON object")

// memberNames collects the header of a list of objects: the names that any of them has.
type memberNames map[string]bool

func (n memberNames) add(members map[string]string, line int) error {
	for name := range members {
		n[name] = true
	}
	if len(n) > maxColumns {
		return pastLimit("by line %d the objects have more than %d different names", line, maxColumns)
	}
	return nil
}

func (n memberNames) header() []string { return slices.Sorted(maps.Keys(n)) }

func objectRow(l line, header []string) Row {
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

// flatten names the members of an inner object "outer.inner", and makes members of a form's list of answers.
// Numbers stay as written, and anything deeper stays JSON.
func flatten(text string) (map[string]string, error) {
	var object map[string]json.RawMessage
	if json.Unmarshal([]byte(text), &object) != nil || object == nil {
		return nil, errNotAnObject
	}
	flat := make(map[string]string, len(object))
	count := 0
	add := func(name string, value json.RawMessage) {
		flat[name] = cellOf(value)
		count++
	}
	for name, value := range object {
		inner := answersIn(value)
		if inner == nil && (!bytes.HasPrefix(value, []byte("{")) || json.Unmarshal(value, &inner) != nil) {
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

func cellOf(value json.RawMessage) (text string) {
	if value[0] != '"' && string(value) != "null" {
		return string(value)
	}
	_ = json.Unmarshal(value, &text) // valid, as part of its object
	return text
}

// answersIn returns the answers of a list such as [{"name": "email", "values": ["ana@example.com"]}] by their
// questions, or nil if the value is no such list or would lose something.
func answersIn(value json.RawMessage) map[string]json.RawMessage {
	var list []struct {
		Name, Question, Key   string
		Value, Values, Answer json.RawMessage
	}
	if !bytes.HasPrefix(value, []byte("[")) || json.Unmarshal(value, &list) != nil || len(list) == 0 {
		return nil
	}
	answers := map[string]json.RawMessage{}
	for _, item := range list {
		question := cmp.Or(item.Name, item.Question, item.Key)
		answer := slices.Concat(item.Value, item.Values, item.Answer)
		if question == "" || answers[question] != nil || !json.Valid(answer) {
			return nil
		}
		var several []json.RawMessage
		if json.Unmarshal(answer, &several) == nil && len(several) == 1 {
			answer = several[0]
		}
		answers[question] = answer
	}
	return answers
}

func openJSON(file textFile, opts Options) (*Table, error) {
	table, err := openLinesOrDocument(file, opts)
	if err == nil && areRecordsUnderKeys(table.Header.Cells, opts) {
		return nil, errors.New(
			"the records are under keys, and would be read as one: put them in a list, as `jq '[.[]]'` does",
		)
	}
	return table, err
}

// areRecordsUnderKeys tells a header such as "1.email", "2.email", which an object of records by their ids gives.
func areRecordsUnderKeys(header []string, opts Options) bool {
	inner := map[string][]string{}
	for _, name := range header {
		key, rest, _ := strings.Cut(name, ".")
		inner[key] = append(inner[key], rest)
	}
	for _, names := range inner {
		if opts.Score(names) == 0 {
			return false
		}
	}
	return len(inner) > 1
}

// openLinesOrDocument reads a file as JSON Lines or as a document with a list, whichever has the records.
func openLinesOrDocument(file textFile, opts Options) (*Table, error) {
	asLines, isPlainlyLines, linesErr := openJSONLines(file, opts)
	if isPlainlyLines && linesErr == nil {
		return asLines, nil
	}
	document, err := openDocument(file, opts)
	switch {
	case err == nil:
		return document, nil
	case errors.Is(linesErr, errNotLines):
		return nil, err
	case linesErr == nil && !errors.Is(err, errSeveralLists):
		return asLines, nil
	case isPlainlyLines:
		return nil, linesErr
	}
	return nil, err
}

var errNotLines = errors.New("not JSON Lines")

// openJSONLines reads the file once for its header. It also reports whether several lines are objects.
func openJSONLines(file textFile, opts Options) (table *Table, severalObjects bool, err error) {
	names := memberNames{}
	objects := 0
	for l, err := range file.lines() {
		if err != nil {
			return nil, objects > 1, err
		}
		if text := strings.TrimSpace(l.text); len(names) == 0 && startsDocument(text) {
			return nil, false, errNotLines
		}
		members, fault := flatten(l.text)
		if fault == nil {
			objects++
		}
		if err := names.add(members, l.number); err != nil {
			return nil, objects > 1, err
		}
	}
	header := names.header()
	if opts.Score(header) == 0 {
		return nil, objects > 1, &NoHeaderError{First: header}
	}
	return &Table{Format: "JSON Lines", Header: Row{Cells: header}, rows: func(yield func(Row, error) bool) {
		for l, err := range file.lines() {
			if !yield(objectRow(l, header), err) {
				return
			}
		}
	}}, objects > 1, nil
}

// startsDocument reports whether a first line opens a value that goes on below it.
func startsDocument(text string) bool {
	return strings.HasPrefix(text, "[") || text == "{" || strings.HasSuffix(text, "[")
}

func describeList(path string) string {
	if path == "" {
		return "JSON, whose items count as lines"
	}
	return fmt.Sprintf("JSON, the list %q, whose items count as lines", path)
}
