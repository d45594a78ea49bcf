package sheet

import (
	"encoding/json"
)

// A grid is a JSON list whose items are lists of cells, with the header among the first. Spreadsheets' APIs give those.

// gridCells returns the cells of an item, or nil if it is not a list.
func gridCells(item json.RawMessage) []string {
	var values []json.RawMessage
	if item[0] != '[' || json.Unmarshal(item, &values) != nil {
		return nil
	}
	cells := make([]string, len(values))
	for i, value := range values {
		cells[i] = cellOf(value)
	}
	return cells
}

func isGridHeader(item json.RawMessage, opts Options) bool {
	cells := gridCells(item)
	return cells != nil && len(cells) <= maxColumns && opts.Score(cells) > 0
}

func (l *list) gridRows(path string) rows {
	return l.rows(path, func(number int, item json.RawMessage) (Row, error) {
		cells := gridCells(item)
		switch {
		case cells == nil:
			return Row{Line: number, Cells: []string{string(item)}, Fault: "the item is not a list of cells"}, nil
		case len(cells) > maxColumns:
			return Row{}, pastLimit("item %d has %d columns, and a file may have %d", number, len(cells), maxColumns)
		}
		return Row{Line: number, Cells: cells}, nil
	})
}
