package client

import "encoding/json"

// Contacts is a list of phones or of emails. It is not a slice, so that a [Lead] and a [Person] can be compared
// with == and used as map keys. The zero value is the empty list.
type Contacts struct{ encoded string }

// IDs is a list of ids that can be compared with == in the same way.
type IDs = Contacts

// NewContacts returns the list of the values.
func NewContacts(values ...string) Contacts {
	if len(values) == 0 {
		return Contacts{}
	}
	encoded, _ := json.Marshal(values) // strings always encode
	return Contacts{encoded: string(encoded)}
}

// Values returns the list as a new slice.
func (c Contacts) Values() []string {
	var values []string
	_ = json.Unmarshal([]byte(c.encoded), &values) // fails only for the empty list
	return values
}

// Equal is ==, for go-cmp and similar packages.
func (c Contacts) Equal(other Contacts) bool { return c == other }

// String returns the list as JSON.
func (c Contacts) String() string {
	if c.encoded == "" {
		return "[]"
	}
	return c.encoded
}

// MarshalJSON implements json.Marshaler.
func (c Contacts) MarshalJSON() ([]byte, error) { return []byte(c.String()), nil }

// UnmarshalJSON implements json.Unmarshaler.
func (c *Contacts) UnmarshalJSON(text []byte) error {
	var values []string
	err := json.Unmarshal(text, &values)
	*c = NewContacts(values...)
	return err
}

// GobEncode implements gob.GobEncoder, without which gob would refuse a [Lead].
func (c Contacts) GobEncode() ([]byte, error) { return c.MarshalJSON() }

// GobDecode implements gob.GobDecoder.
func (c *Contacts) GobDecode(text []byte) error { return c.UnmarshalJSON(text) }
