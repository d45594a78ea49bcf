package sheet

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// maxWrappers is how many objects may be around a list, as in {"data": {"contacts": []}}.
	maxWrappers = 4
	maxLists    = 100
)

var (
	errSeveralLists = errors.New("choose one with --sheet")
	errStopped      = errors.New("the caller wants no more items")
)

// A list is a JSON file's records, or something that could be taken for them.
type list struct {
	names memberNames
	items int
	// isGrid tells that one of the first items is a header.
	isGrid bool
	// walk calls visit with each item of every list, and the list's path.
	walk func(visit visitor) error
}

type visitor func(path string, item json.RawMessage) error

// openDocument finds the records of a JSON file: its top-level list, a list that an API has wrapped, or else its
// top-level objects. Several documents may follow each other, as the pages of a dump do.
func openDocument(file textFile, opts Options) (*Table, error) {
	lists, err := listsOf(file.walker((*walker).lists), opts)
	if err != nil {
		return nil, err
	}
	var paths []string
	best := 0
	missing := &NoHeaderError{}
	for _, path := range slices.Sorted(maps.Keys(lists)) {
		header := lists[path].names.header()
		if score := opts.Score(header); (score > 0 || lists[path].isGrid) && (opts.Sheet == "" || opts.Sheet == path) {
			paths = append(paths, path)
			best = max(best, score)
		} else if len(header) > len(missing.First) {
			missing.First = header
		}
	}
	// A record can have a list of its own, such as its phones. A wrapper is too large to be one, or says less.
	own, err := listsOf(file.walker((*walker).whole), opts)
	if err == nil && lists[""] == nil && own[""] != nil && opts.Sheet == "" {
		header := own[""].names.header()
		if score := opts.Score(header); score > 0 && score >= best {
			return own[""].table(""), nil
		}
		if missing.First == nil {
			missing.First = header
		}
	}
	switch {
	case len(paths) > 1:
		return nil, fmt.Errorf("the lists %q all have contacts: %w", paths, errSeveralLists)
	case len(paths) == 1 && best == 0:
		return withHeader(describeList(paths[0]), lists[paths[0]].gridRows(paths[0]), opts)
	case len(paths) == 1:
		return lists[paths[0]].table(paths[0]), nil
	case opts.Sheet != "" && lists[opts.Sheet] == nil:
		return nil, fmt.Errorf("--sheet %q is not one of the lists %q", opts.Sheet, slices.Sorted(maps.Keys(lists)))
	}
	return nil, missing
}

func listsOf(walk func(visitor) error, opts Options) (map[string]*list, error) {
	lists := map[string]*list{}
	return lists, walk(func(path string, item json.RawMessage) error {
		if lists[path] == nil {
			if len(lists) == maxLists {
				return pastLimit("the file has more than %d lists: put its records in one", maxLists)
			}
			lists[path] = &list{names: memberNames{}, walk: walk}
		}
		l := lists[path]
		l.items++
		l.isGrid = l.isGrid || (l.items <= HeaderSearchRows && isGridHeader(item, opts))
		members, _ := flatten(string(item))
		return l.names.add(members, l.items)
	})
}

func (l *list) table(path string) *Table {
	header := l.names.header()
	rows := l.rows(path, func(number int, item json.RawMessage) (Row, error) {
		// Indenting a file does not change what it says.
		var compact bytes.Buffer
		_ = json.Compact(&compact, item) // valid, since it was decoded
		return objectRow(line{number, compact.String()}, header), nil
	})
	return &Table{Format: describeList(path), Header: Row{Cells: header}, rows: rows}
}

// rows yields a row for each item of the list, which is numbered from 1.
func (l *list) rows(path string, rowOf func(number int, item json.RawMessage) (Row, error)) rows {
	return func(yield func(Row, error) bool) {
		number := 0
		err := l.walk(func(at string, item json.RawMessage) error {
			if at != path {
				return nil
			}
			number++
			row, err := rowOf(number, item)
			if err == nil && !yield(row, nil) {
				return errStopped
			}
			return err
		})
		if err != nil && !errors.Is(err, errStopped) {
			yield(Row{}, err)
		}
	}
}

// A walker reads a JSON file one item at a time.
type walker struct {
	*json.Decoder
	meter *meteredReader
	visit visitor
	items int
}

// walker returns a function that calls step for each top-level value of the file.
func (f textFile) walker(step func(*walker) error) func(visitor) error {
	return func(visit visitor) error {
		text, err := f.decoded()
		if err != nil {
			return err
		}
		w := &walker{meter: &meteredReader{Reader: text}, visit: visit}
		w.Decoder = json.NewDecoder(w.meter)
		for err == nil && w.More() {
			err = step(w)
		}
		if err == nil {
			if _, err = w.Token(); errors.Is(err, io.EOF) {
				return nil
			}
		}
		_, isSyntax := errors.AsType[*json.SyntaxError](err)
		switch {
		case errors.Is(err, errTooLong):
			return pastLimit("the value after item %d %v", w.items, err)
		case isSyntax || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
			return fmt.Errorf("the JSON is damaged or cut short after item %d, so nothing was loaded: %w", w.items, err)
		}
		return err
	}
}

func (w *walker) whole() error { return w.item("") }

func (w *walker) lists() error { return w.value(nil) }

func (w *walker) item(path string) error {
	var item json.RawMessage
	w.meter.reset()
	if err := w.Decode(&item); err != nil {
		return err
	}
	w.items++
	if !utf8.Valid(item) {
		return notUTF8(fmt.Sprint("item ", w.items), string(item))
	}
	return w.visit(path, item)
}

// value visits the items of the next value if it is a list, and of the lists inside it if it is an object.
func (w *walker) value(path []string) error {
	w.meter.reset()
	opening, err := w.Token()
	if _, isNested := opening.(json.Delim); err != nil || !isNested {
		return err
	}
	for w.More() {
		if opening == json.Delim('[') {
			err = w.item(strings.Join(path, "."))
		} else {
			err = w.member(path)
		}
		if err != nil {
			return err
		}
	}
	_, err = w.Token()
	return err
}

func (w *walker) member(path []string) error {
	name, err := w.Token()
	if err != nil {
		return err
	}
	if len(path) == maxWrappers {
		return w.Decode(&json.RawMessage{})
	}
	return w.value(append(slices.Clip(path), fmt.Sprint(name)))
}
