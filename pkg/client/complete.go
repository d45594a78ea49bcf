package client

// A checkedResponse can tell the API's response from another server's JSON. Without this check, a wrong URL that
// answers 200 would lose leads without any error.
type checkedResponse interface{ isComplete() bool }

func (i Ingested) isComplete() bool   { return i.Activity.isComplete() }
func (l Lead) isComplete() bool       { return l.ID != "" }
func (a Activity) isComplete() bool   { return a.ID != "" }
func (w Webhook) isComplete() bool    { return w.ID != "" }
func (m Me) isComplete() bool         { return m.Agency.ID != "" }
func (p Page[T]) isComplete() bool    { return p.Data != nil }
func (p ChangePage) isComplete() bool { return p.Data != nil && p.NextCursor != "" }

type health struct {
	Status string `json:"status"`
}

func (h health) isComplete() bool { return h.Status == "ok" }

// noContent is the result type of a request that is answered 204.
type noContent struct{}
