package leads

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"iter"
	"strings"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"

	"letsrealty.io/api/internal/platform/ids"
)

// A Page is part of a list. Next is empty on the last page.
type Page[T any] struct {
	Items    []T
	Next     string
	cursorAt func(T) string
}

// CursorAfter returns the cursor for a caller who takes only the first n items of the page.
func (p Page[T]) CursorAfter(n int) string {
	if n < len(p.Items) {
		return p.cursorAt(p.Items[n])
	}
	return p.Next
}

// A list is the items of an agency whose sort key is the prefix and an id of the kind.
type list struct {
	agencyID string
	prefix   string
	kind     ids.Kind
}

const cursorTagSize = 6

// cursor holds the position at which a page starts, after a tag that tells this list's cursors from those of
// other lists. It needs no secret, because a position can only select within the list.
func (l list) cursor(position string) string {
	tag := sha256.Sum256([]byte(l.agencyID + "/" + l.prefix + position))
	return base64.RawURLEncoding.EncodeToString(append(tag[:cursorTagSize], position...))
}

func (l list) position(cursor string) (string, error) {
	raw, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || len(raw) < cursorTagSize || l.cursor(string(raw[cursorTagSize:])) != cursor {
		return "", ErrBadCursor
	}
	return string(raw[cursorTagSize:]), nil
}

// parseCursor returns the id at which a page starts.
func (l list) parseCursor(cursor string) (id string, err error) {
	if cursor == "" {
		return string(l.kind) + "~", nil
	}
	if id, err = l.position(cursor); err != nil || !l.kind.Valid(id) {
		return "", ErrBadCursor
	}
	return id, nil
}

// newPage cuts items to the limit. next is the id of the first item that was not read, if there is one.
func newPage[T any](l list, items []T, limit int, next string, idOf func(T) string) Page[T] {
	page := Page[T]{Items: items, cursorAt: func(item T) string { return l.cursor(idOf(item)) }}
	if len(items) > limit {
		page.Items, next = items[:limit], idOf(items[limit])
	}
	if next != "" {
		page.Next = l.cursor(next)
	}
	return page
}

// readNewest returns up to limit items of a list, from the id newest down to oldest, and the id that follows them.
func readNewest[T any](ctx context.Context, b Agency, l list, oldest, newest string, limit int) ([]T, string, error) {
	// The extra item starts the next page, and proves that there is one.
	raw, more, err := b.query(ctx, keyRange{low: l.prefix + oldest, high: l.prefix + newest, descending: true}, limit+1)
	if err != nil {
		return nil, "", err
	}
	next := ""
	if last := len(raw) - 1; more && last > 0 {
		raw, next = raw[:last], strings.TrimPrefix(sortKeyOf(raw[last]), l.prefix)
	}
	var items []T
	err = attributevalue.UnmarshalListOfMaps(raw, &items)
	return items, next, err
}

const wholeListPageSize = 100

func all[T any](read func(cursor string) (Page[T], error)) iter.Seq2[T, error] {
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
