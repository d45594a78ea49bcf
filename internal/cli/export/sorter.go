package export

import (
	"bufio"
	"cmp"
	"encoding/gob"
	"errors"
	"io"
	"iter"
	"os"
	"slices"
)

// batchBytes is how much JSON a sorter holds in memory.
const batchBytes = 2 << 20

// An entry is a record, and the round in which it was read.
type entry struct {
	Record
	Round int
}

// compareEntries puts the newest lead first, and each lead before its activities, which are also newest first.
func compareEntries(a, b entry) int {
	switch {
	case a.LeadID != b.LeadID:
		return cmp.Compare(b.LeadID, a.LeadID)
	case a.IsLead() || b.IsLead():
		return cmp.Compare(a.ActivityID, b.ActivityID)
	default:
		return cmp.Compare(b.ActivityID, a.ActivityID)
	}
}

// A sorter is an external merge sort. It writes entries to a temporary file in sorted batches, and merges the batches
// as it reads them back.
type sorter struct {
	file     *os.File
	maxBytes int
	// batch holds the entries that are not in the file yet, and bytes is the size of their JSON.
	batch []entry
	bytes int
	// batchEnds are the offsets at which the batches in the file end.
	batchEnds []int64
}

func newSorter(maxBytes int) (*sorter, error) {
	file, err := os.CreateTemp("", "letsrealty-export-")
	if err != nil {
		return nil, err
	}
	// Unix lets an open file be removed, so even a killed export leaves no personal data behind. Windows waits for close.
	_ = os.Remove(file.Name())
	return &sorter{file: file, maxBytes: maxBytes}, nil
}

func (s *sorter) close() {
	_ = s.file.Close()
	_ = os.Remove(s.file.Name())
}

func (s *sorter) add(e entry) error {
	s.batch = append(s.batch, e)
	s.bytes += len(e.JSON)
	if s.bytes < s.maxBytes {
		return nil
	}
	return s.writeBatch()
}

func (s *sorter) writeBatch() error {
	slices.SortFunc(s.batch, compareEntries)
	out := bufio.NewWriter(s.file)
	encoder := gob.NewEncoder(out)
	for _, e := range s.batch {
		if err := encoder.Encode(e); err != nil {
			return err
		}
	}
	if err := out.Flush(); err != nil {
		return err
	}
	end, err := s.file.Seek(0, io.SeekCurrent)
	s.batchEnds = append(s.batchEnds, end)
	s.batch = nil
	s.bytes = 0
	return err
}

// sorted yields all the entries in order. An error ends the sequence.
func (s *sorter) sorted() iter.Seq2[entry, error] {
	return func(yield func(entry, error) bool) {
		queue, err := s.openBatches()
		for err == nil && len(queue) > 0 {
			first := queue[0]
			if !yield(first.head, nil) {
				return
			}
			queue, err = enqueue(slices.Delete(queue, 0, 1), first.decoder)
		}
		if err != nil {
			yield(entry{}, err)
		}
	}
}

// A batchReader is a batch in the file, and the first of its entries that has not been yielded.
type batchReader struct {
	head    entry
	decoder *gob.Decoder
}

// openBatches returns a reader for each batch, ordered by their first entries.
func (s *sorter) openBatches() (queue []batchReader, err error) {
	if err := s.writeBatch(); err != nil {
		return nil, err
	}
	var start int64
	for _, end := range s.batchEnds {
		queue, err = enqueue(queue, gob.NewDecoder(io.NewSectionReader(s.file, start, end-start)))
		if err != nil {
			return nil, err
		}
		start = end
	}
	return queue, nil
}

// enqueue reads a batch's next entry, and inserts the batch at that entry's place. A finished batch is left out.
func enqueue(queue []batchReader, decoder *gob.Decoder) ([]batchReader, error) {
	var head entry
	err := decoder.Decode(&head)
	if errors.Is(err, io.EOF) {
		return queue, nil
	}
	if err != nil {
		return nil, err
	}
	place, _ := slices.BinarySearchFunc(queue, head, func(r batchReader, e entry) int { return compareEntries(r.head, e) })
	return slices.Insert(queue, place, batchReader{head: head, decoder: decoder}), nil
}
