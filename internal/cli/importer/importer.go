// Package importer loads a CRM export through the API, once, however often it is interrupted.
package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"letsrealty.io/api/internal/cli/importer/sheet"
	"letsrealty.io/api/internal/leads/contact"
	"letsrealty.io/api/pkg/client"
)

// Options are the flags of `letsrealty import`.
type Options struct {
	File, Source        string
	Map                 []string
	Encoding, Sheet     string
	DateOrder, Timezone string
	// Country stands in for the agency's in a dry run without the API.
	Country          string
	Journal, Rejects string
}

// Counts are the outcomes of a file's rows.
type Counts struct {
	Created, Matched, AlreadyLoaded, Refused int
	// ToSend are the rows that a load has yet to send.
	ToSend int
}

// An Import is a file that has been understood and is ready to be planned or loaded.
type Import struct {
	converter
	table       *sheet.Table
	journal     *journal
	rejectsPath string
	apiKeyID    string
	perMinute   int
}

// Open reads the header and settles how to read the rows. Me is nil for a dry run without the API.
func Open(ctx context.Context, opts Options, me *client.Me) (*Import, error) {
	im := &Import{journal: &journal{}, rejectsPath: cmp.Or(opts.Rejects, rejectsPath(opts.File)), perMinute: 60}
	if err := im.configure(opts, me); err != nil {
		return nil, err
	}
	if err := im.openTable(ctx, opts); err != nil {
		return nil, fmt.Errorf("%s: %w", opts.File, err)
	}
	return im, nil
}

// Close releases the file.
func (im *Import) Close() { im.table.Close() }

func (im *Import) configure(opts Options, me *client.Me) (err error) {
	im.source, im.order = strings.TrimSpace(opts.Source), dateOrder(strings.ToLower(opts.DateOrder))
	if im.source == "" || !utf8.ValidString(im.source) || utf8.RuneCountInString(im.source) > client.MaxSourceLength {
		return fmt.Errorf("--source must have 1 to %d characters", client.MaxSourceLength)
	}
	if im.order != unknownOrder && im.order != dayFirst && im.order != monthFirst {
		return fmt.Errorf("--date-order must be %s or %s", dayFirst, monthFirst)
	}
	if opts.Country != "" {
		if im.country, err = contact.Country(opts.Country); err != nil {
			return err
		}
	}
	if me != nil {
		if im.country != "" && im.country != me.Agency.Country {
			return fmt.Errorf("--country is %s, but the API reads this agency's phones in %s", im.country, me.Agency.Country)
		}
		im.country, im.apiKeyID = me.Agency.Country, me.Key.ID
		for _, policy := range me.Policies {
			if policy.Budget == "ingest" && policy.WindowSeconds == 60 {
				im.perMinute = policy.Quota
			}
		}
		path := cmp.Or(opts.Journal, journalPath(opts.File, me.Agency.ID, im.source))
		if im.journal, err = readJournal(path, me.Agency.ID, im.source); err != nil {
			return err
		}
	}
	// Never the machine's own zone, so that a load resumed elsewhere sends the same times.
	if im.zone, err = time.LoadLocation(cmp.Or(opts.Timezone, contact.TimeZone(im.country), "UTC")); err != nil {
		return fmt.Errorf("--timezone must be a name such as America/Costa_Rica: %w", err)
	}
	return nil
}

func (im *Import) openTable(ctx context.Context, opts Options) error {
	overrides, err := parseOverrides(opts.Map)
	if err != nil {
		return err
	}
	im.table, err = sheet.Open(opts.File, sheet.Options{
		Encoding: opts.Encoding, Sheet: opts.Sheet, Score: func(cells []string) int { return score(cells, overrides) },
	})
	if missing, ok := errors.AsType[*sheet.NoHeaderError](err); ok {
		if len(missing.First) == 0 {
			return errors.New("the file has no rows that can be read")
		}
		return fmt.Errorf("no header with a phone or an email column in the first %d rows, which begin %.40q: name one with --map COLUMN=phone or --map COLUMN=email",
			sheet.HeaderSearchRows, missing.First[:min(len(missing.First), 20)])
	}
	if err != nil {
		return err
	}
	im.mapping = newMapping(im.table.Header.Cells, overrides)
	if err = im.check(im.table.Header.Cells, overrides); err == nil && im.order == unknownOrder && im.has(fieldDate) {
		err = im.findDateOrder(ctx)
	}
	if err != nil {
		im.Close()
	}
	return err
}

// findDateOrder takes the order that the file's own dates prove, and never guesses.
func (im *Import) findDateOrder(ctx context.Context) error {
	proven := map[dateOrder]bool{}
	var doubt error
	for row, err := range im.table.Rows() {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		values, _ := im.values(row.Cells)
		_, proves, err := parseMoment(values[fieldDate], unknownOrder)
		proven[proves] = true
		if doubt == nil && errors.Is(err, errAmbiguous) {
			doubt = fmt.Errorf("line %d: the date %q %w: pass --date-order %s or --date-order %s", row.Line, values[fieldDate], err, dayFirst, monthFirst)
		}
	}
	switch {
	case proven[dayFirst] == proven[monthFirst]:
		return doubt
	case proven[dayFirst]:
		im.order = dayFirst
	default:
		im.order = monthFirst
	}
	return nil
}

// walk counts the rows that need no request, and passes on the others.
func (im *Import) walk(ctx context.Context, counts *Counts, refuse func(sheet.Row, string) error, send func(sheet.Row, record) error) error {
	type firstUse struct {
		content digest
		line    int
	}
	seen := map[digest]firstUse{}
	for row, err := range im.table.Rows() {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		r, reason := im.convert(row)
		first, repeated := seen[r.key]
		earlier := im.journal.entries[r.key]
		switch {
		case reason != "":
		case earlier.State == loaded && earlier.Content == r.content:
			counts.AlreadyLoaded++
			continue
		case repeated && first.content != r.content:
			reason = fmt.Sprintf("id: line %d has the same id with other content; give this row an id of its own, or none", first.line)
		case earlier.State == loaded:
			reason = changedSinceLoaded
		case repeated && earlier.State != refused:
			counts.AlreadyLoaded++
			continue
		}
		if reason != "" {
			counts.Refused++
			err = refuse(row, reason)
		} else {
			seen[r.key] = firstUse{r.content, row.Line}
			err = send(row, r)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

const changedSinceLoaded = "id: this source already has a record with this id and other content; to add this row too, give it another id, or none"

// Plan reads the whole file and tells what a load would do. It writes the rows that
// would be refused to refusals, and nothing anywhere else.
func (im *Import) Plan(ctx context.Context, refusals io.Writer) (counts Counts, err error) {
	err = im.walk(ctx, &counts, func(row sheet.Row, reason string) error {
		fmt.Fprintf(refusals, "  line %d: %s\n", row.Line, reason)
		return nil
	}, func(sheet.Row, record) error {
		counts.ToSend++
		return nil
	})
	return counts, err
}
