// Package page cuts lists into pages, and makes their cursors.
package page

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"iter"

	"letsrealty.io/api/internal/platform/ids"
)

// ErrBadCursor means that a cursor did not come from the list that it was sent to.
var ErrBadCursor = errors.New("the cursor is not one of this list's")

// A Page is part of a list.
type Page[T any] struct {
	Items []T
	// Next is the cursor of the following page. It is empty on the last page.
	Next string
	// CursorAt returns the cursor of a page that starts with the item.
	CursorAt func(T) string
}

// CursorAfter returns the cursor for a caller who takes only the first n items of the page.
func (p Page[T]) CursorAfter(n int) string {
	if n < len(p.Items) {
		return p.CursorAt(p.Items[n])
	}
	return p.Next
}

// A List is the items of an agency whose sort keys have the prefix. The rest of a sort key is the item's position.
type List struct {
	AgencyID string
	Prefix   string
	// Kind is set if the positions are ids.
	Kind ids.Kind
}

const cursorTagSize = 6

// Cursor returns the cursor of the page that starts at the position. A tag in the cursor distinguishes it from the
// cursors of other lists. The tag needs no secret, because a forged position can only select within the list.
func (l List) Cursor(position string) string {
	tag := sha256.Sum256([]byte(l.AgencyID + "/" + l.Prefix + position))
	return base64.RawURLEncoding.EncodeToString(append(tag[:cursorTagSize], position...))
}

// Position returns the position in a cursor of this list. It fails with [ErrBadCursor].
func (l List) Position(cursor string) (string, error) {
	raw, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || len(raw) < cursorTagSize {
		return "", ErrBadCursor
	}
	position := string(raw[cursorTagSize:])
	if l.Cursor(position) != cursor {
		return "", ErrBadCursor
	}
	return position, nil
}

// FirstPosition returns the position at which a page of a descending list starts. For an empty cursor, that position
// sorts after every item.
func (l List) FirstPosition(cursor string) (string, error) {
	if cursor == "" {
		return string(l.Kind) + "~", nil
	}
	return l.Position(cursor)
}

// FirstID is [List.FirstPosition] for a list of ids. It also refuses a cursor whose position is not an id of the kind.
func (l List) FirstID(cursor string) (string, error) {
	id, err := l.FirstPosition(cursor)
	if err != nil || (cursor != "" && !l.Kind.Valid(id)) {
		return "", ErrBadCursor
	}
	return id, nil
}

// New returns a page with up to limit of the items. next is the position of the first item that was not read, or empty
// if the list has been read to its end.
func New[T any](l List, items []T, limit int, next string, positionOf func(T) string) Page[T] {
	page := Page[T]{Items: items, CursorAt: func(item T) string { return l.Cursor(positionOf(item)) }}
	if len(items) > limit {
		page.Items = items[:limit]
		next = positionOf(items[limit])
	}
	if next != "" {
		page.Next = l.Cursor(next)
	}
	return page
}

// All yields the items of every page that read returns, following the cursors. An error ends the sequence.
func All[T any](read func(cursor string) (Page[T], error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		cursor := ""
		for {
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
			if page.Next == "" {
				return
			}
			cursor = page.Next
		}
	}
}
