package importer

import (
	"context"
	"fmt"
	"sync"

	"letsrealty.io/api/internal/cli/importer/columns"
	"letsrealty.io/api/internal/cli/importer/convert"
	"letsrealty.io/api/internal/cli/importer/earlier"
	"letsrealty.io/api/internal/cli/importer/identity"
	"letsrealty.io/api/internal/cli/importer/sheet"
)

// A record is a row of the file, the event that it becomes, and its identity.
type record struct {
	sheet.Row
	convert.Record
	// externalID is empty if the row is too damaged to give an event.
	externalID string
	// cellsIDs returns the result of [Import.cellsIDsOf], which many rows never need.
	cellsIDs func() []string
	content  identity.Digest
}

func (im *Import) recordOf(row sheet.Row) record {
	r := record{Row: row, Record: im.Convert(row)}
	if r.Event.Source != "" {
		r.cellsIDs = sync.OnceValue(func() []string { return im.cellsIDsOf(row) })
		if r.ID != "" {
			r.externalID = identity.OfID(r.ID)
		} else {
			r.externalID = r.cellsIDs()[0]
		}
		r.content = identity.OfRecord(r.Record).Content()
	}
	return r
}

// A verdict is what an import does with a row.
type verdict uint8

const (
	toSend verdict = iota
	alreadyLoaded
	erased
	repeated
	refused
)

// walk reads the file, counts the rows that need no request, and passes each other row to refuse or to send.
func (im *Import) walk(ctx context.Context, counts *Counts, refuse, send func(record) error) error {
	j := judge{Import: im, seen: map[identity.Digest]firstUse{}}
	for row, err := range im.table.Rows(ctx) {
		if err != nil {
			return err
		}
		r := im.recordOf(row)
		v := j.decide(&r)
		switch v {
		case alreadyLoaded:
			counts.AlreadyLoaded++
		case erased:
			counts.Erased++
		case repeated:
			counts.Repeated++
		case refused:
			counts.Refused++
			err = refuse(r)
		case toSend:
			refusedBefore := counts.Refused
			err = send(r)
			if counts.Refused > refusedBefore { // as it was being sent
				v = refused
			}
		}
		if err != nil {
			return err
		}
		j.remember(r, v)
	}
	return nil
}

// A judge decides about the rows of one pass through the file, in order.
type judge struct {
	*Import
	// seen has the rows so far that were not refused, by their record.key.
	seen map[identity.Digest]firstUse
	// lastWithID is the line of the latest row that had an id, and isLastErased is true if its person was erased.
	lastWithID   int
	isLastErased bool
}

type firstUse struct {
	content identity.Digest
	line    int32
	verdict verdict
}

// key is the same for rows that have the same id, or that have no id and the same content.
func (r record) key() identity.Digest {
	if r.ID != "" {
		return identity.DigestOf(r.ID)
	}
	return r.content ^ identity.DigestOf(r.Event.Source)
}

func (j *judge) remember(r record, v verdict) {
	if r.ID != "" {
		j.lastWithID = r.Line
		j.isLastErased = v == erased
	}
	key := r.key()
	if _, isSeen := j.seen[key]; !isSeen && v != refused && r.Refusal == "" {
		j.seen[key] = firstUse{content: r.content, line: int32(r.Line), verdict: v}
	}
}

// decide sets the Refusal of a row that it refuses, and the externalID of a row to be sent as an update.
func (j *judge) decide(r *record) verdict {
	first, isSeen := j.seen[r.key()]
	if isSeen && first.content == r.content && r.Refusal == "" {
		if first.verdict == toSend {
			return repeated
		}
		return first.verdict
	}
	// The history comes before any refusal. A row that an earlier release imported may not pass today's checks, and
	// correcting it from the rejects file would import it twice.
	if v := j.lookUp(*r); v != toSend {
		return v
	}
	if j.isLastErased && j.continuesRowAbove(*r) {
		return erased
	}
	isChanged := j.hasImportedID(*r)
	switch doubt := j.history.erasures[r.Line].doubt; {
	case r.Refusal != "":
	case doubt != "":
		r.Refusal = doubt
	case isSeen:
		r.Refusal = fmt.Sprintf("id: line %d has the same id with other content%s; give this row an id of its own, or none",
			first.line, j.describeID(*r))
	case j.continuesRowAbove(*r):
		r.Refusal = fmt.Sprintf("the row has no id and no name, so it seems to continue line %d: give it that row's "+
			"name and one of its phones or emails, or else an id of its own", j.lastWithID)
	case isChanged && !j.update:
		r.Refusal = j.changedSinceImported(*r)
	case isChanged:
		r.externalID = identity.UpdateID(r.externalID, r.content)
	}
	if r.Refusal != "" {
		return refused
	}
	return toSend
}

// lookUp returns alreadyLoaded or erased if the history has the row, and otherwise toSend.
func (im *Import) lookUp(r record) verdict {
	h := &im.history
	hasContent := len(h.contents) > 0 && r.Refusal == "" && h.contents[contentKey(r.Event.Source, r.content)]
	if hasContent || h.withoutIDs[r.Line] == earlier.Imported {
		return alreadyLoaded
	}
	if row := im.findImported(r); row != nil {
		// A refused row can have been corrected in the rejects file, and undoing that import would only lose it.
		if id := row.importID.Value(); id != "" && r.Refusal == "" {
			im.readDifferently[id] = true
		}
		return alreadyLoaded
	}
	if h.erasures[r.Line].isCertain || h.withoutIDs[r.Line] == earlier.Erased || im.isErasedByContent(r) {
		return erased
	}
	return toSend
}

func (im *Import) hasImportedID(r record) bool {
	h := &im.history
	return h.withoutIDs[r.Line] == earlier.Changed ||
		(len(h.byID) > 0 && h.byID[idKey(r.Event.Source, r.externalID)] != nil)
}

// continuesRowAbove recognises how some CRMs export a person's second phone or email: on a row of its own, with the
// other cells blank. A nameless lead that someone added by hand looks the same, so the user must say which it is.
func (j *judge) continuesRowAbove(r record) bool {
	hasNames := j.Has(columns.Name) || j.Has(columns.LastName)
	return j.lastWithID > 0 && r.ID == "" && r.Event.Person.Name == "" && hasNames && j.table.IsGrid()
}

func (im *Import) changedSinceImported(r record) string {
	return "id: this source already has a record with this id and other content" + im.describeID(r) +
		"; to add this row as a further event, pass --update"
}

func (im *Import) describeID(r record) string {
	ids := im.Values(r.Cells, columns.ID)
	if len(ids) == 0 {
		return ""
	}
	return " (" + ids[0].Describe() + ")"
}
