package feed

import (
	"errors"
	"fmt"
	"hash/fnv"
	"time"

	"letsrealty.io/api/internal/leads/internal/item"
	"letsrealty.io/api/internal/leads/page"
)

// ErrCursorExpired means that changes after a cursor are no longer kept.
var ErrCursorExpired = errors.New("the changes after the cursor are gone")

// cursorLifetime has an extra hour, because a cursor's time is rounded down to the hour.
const cursorLifetime = item.ChangeRetention + time.Hour

// A position is the content of a cursor.
type position struct {
	// number is the number of the last change read.
	number int
	// checksum is the checksum of that change, or 0 if it is not known. A restored table gives the number to another
	// change, and only the checksum shows that.
	checksum uint32
	// unreadSince is the earliest time that an unread change can have. Pending changes can expire before they get a
	// number, so only this time can show that a reader has missed some.
	unreadSince time.Time
	// startedAt is where the head was when the reader began without a cursor. A gap below it is older than the reader, so
	// the reader passes over that gap.
	startedAt int
}

// checksumOf distinguishes a change from another change with the same number. It is never 0.
func checksumOf(c item.Change) uint32 {
	sum := fnv.New32a()
	fmt.Fprint(sum, c.Type, c.LeadID, c.ActivityID, c.At.UnixMilli())
	return sum.Sum32() | 1
}

// positionBefore returns the position of a reader whose next change is changes[i].
func positionBefore(changes []numberedChange, i int) position {
	p := position{number: changes[i].number - 1, unreadSince: changes[i].At}
	if i > 0 && changes[i-1].number == p.number {
		p.checksum = checksumOf(changes[i-1].Change)
	}
	return p
}

func (r Reader) list() page.List { return page.List{AgencyID: r.table.ID, Prefix: item.BatchPrefix} }

// Issued reports whether the cursor came from this agency's feed, even if it has expired. It makes no call.
func (r Reader) Issued(cursor string) bool {
	_, err := r.list().Position(cursor)
	return err == nil
}

func (r Reader) cursorOf(p position) string {
	text := fmt.Sprint(p.number, p.unreadSince.Unix()/3600, p.checksum)
	if p.startedAt > p.number {
		text += fmt.Sprint(" ", p.startedAt)
	}
	return r.list().Cursor(text)
}

func (r Reader) parseCursor(cursor string) (position, error) {
	text, err := r.list().Position(cursor)
	if err != nil {
		return position{}, err
	}
	// The last two fields are optional.
	var number, hour, checksum, startedAt uint32
	if read, _ := fmt.Sscan(text, &number, &hour, &checksum, &startedAt); read < 2 {
		return position{}, page.ErrBadCursor
	}
	unreadSince := time.Unix(int64(hour)*3600, 0)
	if r.table.Now().Sub(unreadSince) > cursorLifetime {
		return position{}, ErrCursorExpired
	}
	return position{number: int(number), checksum: checksum, startedAt: int(startedAt), unreadSince: unreadSince}, nil
}
