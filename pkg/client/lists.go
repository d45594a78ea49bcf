package client

import (
	"iter"
	"net/url"
	"strconv"
	"time"
)

func (o PageOptions) query() url.Values {
	query := url.Values{}
	if o.Limit != 0 {
		query.Set("limit", strconv.Itoa(o.Limit))
	}
	if o.Cursor != "" {
		query.Set("cursor", o.Cursor)
	}
	return query
}

func setTexts(query url.Values, texts map[string]string) {
	for name, text := range texts {
		if text != "" {
			query.Set(name, text)
		}
	}
}

func setTimes(query url.Values, bounds map[string]time.Time) {
	for name, bound := range bounds {
		if !bound.IsZero() {
			query.Set(name, bound.UTC().Format(time.RFC3339Nano))
		}
	}
}

func all[T any](read func(PageOptions) (Page[T], error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for options := (PageOptions{Limit: maxPageSize}); ; {
			page, err := read(options)
			if err != nil {
				yield(*new(T), err)
				return
			}
			for _, item := range page.Data {
				if !yield(item, nil) {
					return
				}
			}
			if options.Cursor = page.NextCursor; options.Cursor == "" {
				return
			}
		}
	}
}
