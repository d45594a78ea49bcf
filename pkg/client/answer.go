package client

// An answer is a type that can tell the API's response from any other server's JSON. Without the check, a wrong
// URL that answers 200 would lose leads in silence.
type answer interface{ isWhole() bool }

func (i Ingested) isWhole() bool   { return i.Activity.isWhole() }
func (l Lead) isWhole() bool       { return l.ID != "" }
func (a Activity) isWhole() bool   { return a.ID != "" }
func (w Webhook) isWhole() bool    { return w.ID != "" }
func (m Me) isWhole() bool         { return m.Agency.ID != "" }
func (p Page[T]) isWhole() bool    { return p.Data != nil }
func (p ChangePage) isWhole() bool { return p.Data != nil && p.NextCursor != "" }

type health struct {
	Status string `json:"status"`
}

func (h health) isWhole() bool { return h.Status == "ok" }

// noContent stands for a 204.
type noContent struct{}
