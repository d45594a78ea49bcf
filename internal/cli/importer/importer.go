// Package importer loads a CRM export through the API, once, however often it is interrupted.
package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
	// Rate is the most rows to send in a minute. 0 means as many as the limit allows.
	Rate int
}

// An Import is a file that has been understood and is ready to be planned or loaded.
type Import struct {
	converter
	table       *sheet.Table
	journal     *journal
	rejectsPath string
	apiKeyID    string
	perMinute   int
	// spacing is the least time between two rows, from --rate.
	spacing time.Duration
	// zoneIsGuessed tells that the zone is the main one of a country that has several.
	zoneIsGuessed bool
	// firstMapping and firstZone are how the first release read the file. They are used only with its journals.
	firstMapping *firstMapping
	firstZone    *time.Location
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
	if opts.Rate > 0 {
		im.perMinute, im.spacing = min(im.perMinute, opts.Rate), time.Minute/time.Duration(opts.Rate)
	}
	// The machine's own zone is never used, so that a load resumed elsewhere sends the same times.
	if im.zone, err = time.LoadLocation(cmp.Or(opts.Timezone, mainZone(im.country), "UTC")); err != nil {
		return fmt.Errorf("--timezone must be a name such as America/Costa_Rica: %w", err)
	}
	im.zoneIsGuessed = opts.Timezone == "" && mainZones[im.country] != ""
	im.firstZone, err = time.LoadLocation(cmp.Or(opts.Timezone, soleZone(im.country), "UTC"))
	return err
}

func (im *Import) openTable(ctx context.Context, opts Options) error {
	overrides, err := parseOverrides(opts.Map)
	if err != nil {
		return err
	}
	im.table, err = sheet.Open(opts.File, sheet.Options{
		Encoding: opts.Encoding, Sheet: opts.Sheet,
		Score:    func(cells []string) int { return scoreHeader(cells, overrides) },
		IsRecord: func(header []string) func([]string) bool { return isRecordUnder(header, overrides) },
	})
	if missing, ok := errors.AsType[*sheet.NoHeaderError](err); ok {
		if len(missing.First) == 0 {
			return errors.New("the file has no rows that can be read")
		}
		return fmt.Errorf("no header with a phone or an email column in the first %d rows, which begin %.40q: "+
			"name one with --map COLUMN=phone or --map COLUMN=email",
			sheet.HeaderSearchRows, missing.First[:min(len(missing.First), 20)])
	}
	if err != nil {
		return err
	}
	if err = im.mapColumns(ctx, overrides); err != nil {
		im.Close()
	}
	return err
}

func (im *Import) mapColumns(ctx context.Context, overrides []override) error {
	samples, err := sampleColumns(ctx, im.table)
	if err != nil {
		return err
	}
	if im.mapping, err = newMapping(im.table.Header.Cells, samples, overrides, im.country); err != nil {
		return err
	}
	if im.journal.header.Format == firstJournalFormat {
		top := im.table.Top
		if len(top) == 0 {
			top = []sheet.Row{im.table.Header}
		}
		im.firstMapping = newFirstMapping(top, overrides)
		// If the order was in doubt, the first release asked for it, or loaded no row whose date needed it.
		if im.firstMapping.order = im.order; im.order == unknownOrder {
			im.firstMapping.order, _ = im.findDateOrder(ctx, im.firstMapping.dateCell)
		}
	}
	if im.order != unknownOrder || !im.has(fieldDate) {
		return nil
	}
	im.order, err = im.findDateOrder(ctx, func(row sheet.Row) string {
		if dates := im.cells(row.Cells, fieldDate); len(dates) > 0 {
			return dates[0].text
		}
		return ""
	})
	return err
}

// findDateOrder returns the order that the file's own dates prove. It never guesses.
func (im *Import) findDateOrder(ctx context.Context, dateOf func(sheet.Row) string) (dateOrder, error) {
	proven := map[dateOrder]bool{}
	var doubt error
	for row, err := range im.table.Rows() {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return unknownOrder, err
		}
		_, proves, err := parseMoment(dateOf(row), unknownOrder)
		proven[proves] = true
		if doubt == nil && errors.Is(err, errAmbiguous) {
			doubt = fmt.Errorf("line %d: the date %q %w: pass --date-order %s or --date-order %s",
				row.Line, dateOf(row), err, dayFirst, monthFirst)
		}
	}
	switch {
	case proven[dayFirst] == proven[monthFirst]:
		return unknownOrder, doubt
	case proven[dayFirst]:
		return dayFirst, nil
	}
	return monthFirst, nil
}
