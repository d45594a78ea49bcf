package journal

import (
	"context"

	"letsrealty.io/api/internal/cli/importer/journal/released"
	"letsrealty.io/api/pkg/client"
)

// A State is how far a row has got.
type State string

// Sending is written before a row's request, and one of the others after its answer.
const (
	Sending State = "sending"
	Loaded  State = "loaded"
	Refused State = "refused"
)

// An Entry is one line about a row. Those of formats 1 and 2 have no Row.
type Entry struct {
	Key     Digest `json:"key,omitzero"`
	Row     Digest `json:"row,omitzero"`
	Content Digest `json:"content,omitzero"`
	State   State  `json:"state,omitempty"`
	// APIKey is the id of the key that a row is being sent with.
	APIKey string `json:"api_key,omitempty"`
}

// Note appends an entry. It needs the API key's id only for Sending.
func (j *Journal) Note(id Identity, state State, apiKeyID string) error {
	entry := Entry{Key: id.Key, Row: id.Row, Content: id.Content, State: state, APIKey: apiKeyID}
	j.take(entry)
	return j.write(entry)
}

func (j *Journal) take(entry Entry) {
	j.entries[entry.Key] = entry
	if entry.Row == (Digest{}) {
		j.hasReleasedEntries = true
		return
	}
	j.keys[entry.Row], j.keys[entry.Content] = entry.Key, entry.Key
}

// Last returns the entry that counts for a key.
func (j *Journal) Last(key Digest) Entry { return j.entries[key] }

// find returns a row's entry in a state, whichever key the row had then.
func (j *Journal) find(id Identity, state State) (Entry, bool) {
	for _, digest := range []Digest{id.Row, id.Content} {
		key, isKnown := j.keys[digest]
		if entry := j.entries[key]; isKnown && entry.State == state && (entry.Row == digest || entry.Content == digest) {
			return entry, true
		}
	}
	return Entry{}, false
}

// Knows tells whether this release has sent the row.
func (j *Journal) Knows(id Identity) bool {
	_, isKnown := j.keys[id.Row]
	return isKnown
}

// HasLoaded tells whether the row on a line has been loaded.
func (j *Journal) HasLoaded(line int, id Identity) bool {
	_, isLoaded := j.find(id, Loaded)
	return isLoaded || j.released[line].State == Loaded
}

// InFlight returns the entry of a row whose request had no answer, and what an earlier release may have sent for it.
func (j *Journal) InFlight(line int, id Identity) (entry Entry, sent []client.Event, found bool) {
	if row := j.released[line]; row.State == Sending {
		return row.Entry, row.events, true
	}
	if entry, found = j.find(id, Sending); found {
		return entry, nil, true
	}
	return j.entries[id.Key], nil, j.entries[id.Key].State == Sending
}

// Flags are those of the command that the released mappings depend on.
type Flags = released.Flags

// A releasedRow is a row that an earlier release loaded, or had in flight.
type releasedRow struct {
	Entry
	events []client.Event
}

// Recognize finds the rows of a file that an earlier release has noted under its own mapping.
func (j *Journal) Recognize(ctx context.Context, flags Flags) error {
	if !j.hasReleasedEntries {
		return nil
	}
	j.released = map[int]releasedRow{}
	return released.Read(ctx, flags, func(line int, r released.Reading) {
		entry, known := j.entries[r.Key], j.released[line]
		switch {
		case entry.Content != r.Content || known.State == Loaded:
		case entry.State == Loaded:
			j.released[line] = releasedRow{Entry: entry}
		case entry.State == Sending:
			j.released[line] = releasedRow{Entry: entry, events: append(known.events, r.Event)}
		}
	})
}
