package client

import (
	"net/http"
	"strconv"
	"time"

	"github.com/dunglas/httpsfv"
)

// A limitItem is one member of RateLimit-Policy (q and w) or of RateLimit (r and t).
type limitItem struct {
	name   string
	count  int
	period time.Duration
}

// parseLimits skips malformed items. That is safe, because the server enforces the limit anyway.
func parseLimits(h http.Header, header, countParam, secondsParam string) []limitItem {
	list, _ := httpsfv.UnmarshalList(h.Values(header))
	var items []limitItem
	for _, member := range list {
		item, ok := member.(httpsfv.Item)
		if !ok {
			continue
		}
		name, named := item.Value.(string)
		count := integer(item.Params, countParam)
		seconds := integer(item.Params, secondsParam)
		if named && count >= 0 && seconds >= 0 {
			items = append(items, limitItem{name, int(count), time.Duration(seconds) * time.Second})
		}
	}
	return items
}

func integer(params *httpsfv.Params, name string) int64 {
	value, _ := params.Get(name)
	if n, ok := value.(int64); ok {
		return n
	}
	return -1
}

// retryAfter reads seconds, as the API writes it, or a date, as a proxy may.
func retryAfter(h http.Header) time.Duration {
	value := h.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(value); err == nil {
		return max(time.Until(date), 0)
	}
	return 0
}
