// Package page cuts lists into pages, and makes their cursors.
package page

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"iter"

	"letsrealty.io/api/internal/platform/ids"
)

// ErrBadCursor means that a cursor did not come from this list.
var ErrBadCursor = errors.New("the cursor is not one of this list's")

// A Page is part of a list. Next is empty on the last page.
type Page[T any] struct {
	Items []T
	Next  string
	// CursorAt returns the cursor of a page that starts with an item.
	CursorAt func(T) string
}

// CursorAfter returns the cursor for a caller who takes only the first n items of the page.
func (p Page[T]) CursorAfter(n int) string {
	if n < len(p.Items) {
		return p.CursorAt(p.Items[n])
	}
	return p.Next
}

// A List is the items of an agency whose sort key is the prefix and an id of the kind.
type List struct {
	AgencyID string
	Prefix   string
	Kind     ids.Kind
}

const cursorTagSize = 6

// Cursor holds the position at which a page starts, after a tag that tells this list's cursors from those of
// other lists. It needs no secret, because a position can only select within the list.
func (l List) Cursor(position string) string {
	tag := sha256.Sum256([]byte(l.AgencyID + "/" + l.Prefix + position))
	return base64.RawURLEncoding.EncodeToString(append(tag[:cursorTagSize], position...))
}

// Position returns what a cursor of this list holds, or ErrBadCursor.
func (l List) Position(cursor string) (string, error) {
	raw, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || len(raw) < cursorTagSize || l.Cursor(string(raw[cursorTagSize:])) != cursor {
		return "", ErrBadCursor
	}
	return string(raw[cursorTagSize:]), nil
}

// FirstID returns the id at which a page starts.
func (l List) FirstID(cursor string) (id string, err error) {
	if cursor == "" {
		return string(l.Kind) + "~", nil
	}
	if id, err = l.Position(cursor); err != nil || !l.Kind.Valid(id) {
		return "", ErrBadCursor
	}
	return id, nil
}

// New cuts items to the limit. next is the id of the first item that was not read, if there is one.
func New[T any](l List, items []T, limit int, next string, idOf func(T) string) Page[T] {
	page := Page[T]{Items: items, CursorAt: func(item T) string { return l.Cursor(idOf(item)) }}
	if len(items) > limit {
		page.Items, next = items[:limit], idOf(items[limit])
	}
	if next != "" {
		page.Next = l.Cursor(next)
	}
	return page
}

// All yields the items of every page. An error ends the sequence.
func All[T any](read func(cursor string) (Page[T], error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for cursor, first := "", true; first || cursor != ""; first = false {
			page, err := read(cursor)
			if err != nil {
				yield(*new(T), err)
				return
			}
			for _, item := range page.Items {
				if !yield(item, nil) {
					return
				}
			}
			cursor = page.Next
		}
	}
}
