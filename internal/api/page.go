package api

import (
	"encoding/json"

	"letsrealty.io/api/internal/leads/page"
)

// maxPageBytes keeps a page inside the 6 MB that Lambda can return, with room for the rest of the response.
const maxPageBytes = 5_000_000

// A List is one page of a list response.
type List[T any] struct {
	Data       []T     `json:"data" nullable:"false"`
	NextCursor *string `json:"next_cursor" doc:"Send this as cursor to get the next page. It is null on the last page. Earlier pages can be short, or empty."`
}

// Paging holds the query parameters that every list takes.
type Paging struct {
	Limit  int    `query:"limit" default:"25" minimum:"1" maximum:"100" doc:"The most items to return."`
	Cursor string `query:"cursor" doc:"The next_cursor of the previous page. Leave it out for the first page."`
}

// fitPage converts items to their wire type, and stops before the first one that would make the page too large.
func fitPage[T, Wire any](items []T, toWire func(T) Wire) []Wire {
	data := []Wire{}
	size := 0
	for _, item := range items {
		wire := toWire(item)
		// Lambda counts the body after it has been escaped a second time, as a string inside the response's JSON.
		encoded, _ := json.Marshal(wire) // our wire types always encode
		escaped, _ := json.Marshal(string(encoded))
		size += len(escaped)
		if size > maxPageBytes && len(data) > 0 {
			break
		}
		data = append(data, wire)
	}
	return data
}

func listReply[T, Wire any](found page.Page[T], toWire func(T) Wire) *reply[List[Wire]] {
	list := List[Wire]{Data: fitPage(found.Items, toWire)}
	if next := found.CursorAfter(len(list.Data)); next != "" {
		list.NextCursor = &next
	}
	return &reply[List[Wire]]{Body: list}
}
